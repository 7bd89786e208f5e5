"""plugate's answers, held against programs that share no code with it."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from compare_claude import compare
from harness import tools
from harness.cli import cli
from harness.commands import run
from harness.files import REVIEW_KIT, File, json_file, read_folder, review_kit, write_folder
from harness.paths import ROOT, plugate
from harness.tools import pypi
from harness.upstream.archives import zipped
from harness.upstream.web_server import WebServer

FIXTURES = sorted((ROOT / "tests/fixtures/plugins").iterdir())

FILES_DIGEST = """
import hashlib, json, sys, rfc8785
digest = lambda data: "sha256:" + hashlib.sha256(data).hexdigest()
rows = [[path, mode, digest(bytes.fromhex(data))] for path, mode, data in json.load(sys.stdin)]
print(digest(rfc8785.dumps(sorted(rows, key=lambda row: row[0].encode()))))
"""


@pytest.fixture
def mirror(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The flag that finds the one bundle which a fixture names by URL. It holds no server."""
    with WebServer(tmp_path_factory.mktemp("downloads")) as server:
        server.put("/notes.mcpb", zipped({"README.md": File(b"Notes")}))
        yield f"--mirror=https://downloads.example/={server.url}"


def with_rfc8785(script: str, stdin: str) -> str:
    env = {"PYTHONPATH": str(pypi.packages("rfc8785", ["rfc8785==0.1.4"]))}
    return run(sys.executable, "-c", script, env=env, stdin=stdin).stdout.strip()


def test_claude_code_finds_the_same_parts_in_the_fixtures_and_their_artifacts(mirror: str) -> None:
    outcomes = compare(plugate(), tools.claude_code(), [ROOT / "tests/fixtures"], [mirror])
    assert {each.plugin: each.differences for each in outcomes} == {it: [] for it in FIXTURES}


def test_the_manuals_script_recomputes_the_digest(mirror: str, tmp_path: Path) -> None:
    manual = (ROOT / "docs/inventory.md").read_text()
    (script,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    # Where RFC 8785 differs from sorted JSON: numbers, escapes, and keys in UTF-16 order.
    odd = {"\U0001f600": 1e21, "\ufb33": 1.0, "big": 2**53 + 1, "text": "é\u202e\x7f\n"}
    files = {
        **review_kit(),
        ".mcp.json": json_file({"mcpServers": {"odd": {"command": "odd", "extra": odd}}}),
        "bin/é": File(b"#!/bin/sh\n", executable=True),
    }
    for plugin in (*FIXTURES, REVIEW_KIT, write_folder(tmp_path, files)):
        preview = cli("preview", plugin, "-o", "json", mirror).stdout
        inventory = json.loads(preview)["inventory"]
        assert with_rfc8785(script, preview) == inventory["digest"], plugin

    rows = [[path, it.executable, it.content.hex()] for path, it in read_folder(tmp_path).items()]
    (item,) = (item for item in inventory["items"] if item["kind"] == "files")
    assert with_rfc8785(FILES_DIGEST, json.dumps(rows)) == item["digest"]

"""YAML as Kubernetes reads it, with kubectl for a parser."""

import json
from pathlib import Path

from harness import tools
from harness.api import Json
from harness.commands import run


def parse(text: str) -> list[Json]:
    """The objects of a manifest, whose kinds no cluster need know."""
    local = ("patch", "--local", "--type=merge", "--patch={}", "--filename=-", "--output=json")
    printed = run(tools.program("kubectl"), *local, env={}, stdin=text).stdout
    # One indented object follows another.
    return list(json.loads("[" + printed.replace("}\n{", "},{") + "]"))


def kustomize(folder: Path) -> str:
    return run(tools.program("kubectl"), "kustomize", folder, env={}).stdout

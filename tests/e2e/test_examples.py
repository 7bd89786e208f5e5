"""Everything in examples/ works as it is written."""

import json
import os
import sys
from pathlib import Path

import pytest

from harness.api import Json
from harness.cli import cli
from harness.commands import run
from harness.examples import example, with_fields
from harness.files import GUARD, REVIEW_KIT, read_folder, review_kit, under, write_folder
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.state import State
from harness.tenant import Tenant


def apply_and_accept(tenant: Tenant, name: str, manifest: str) -> tuple[str, State]:
    install = tenant.existing(name)
    tenant.kubectl("apply", "-f", "-", stdin=manifest)
    manifest = with_fields(manifest, install.expect("InventoryNotAccepted").lines_to_commit())
    tenant.kubectl("apply", "-f", "-", stdin=manifest)
    return manifest, install.expect("Installed")


@pytest.mark.usefixtures("operator")
def test_the_public_example_installs_for_both_targets(
    repository: Repository, tenant: Tenant
) -> None:
    _, state = apply_and_accept(tenant, "review-kit", example("review-kit.yaml", repository))
    assert GUARD in tenant.download(state)
    assert "oz0-plugin.yaml" in tenant.download(state, "oz0")


@pytest.mark.usefixtures("operator")
def test_the_private_example_installs_and_builds_with_its_secret(
    git: GitServer, tenant: Tenant, tmp_path: Path
) -> None:
    git.require_password("git", "replace-with-a-read-only-token")
    repository = git.repository("plugins", under("plugins/review-kit", review_kit()))
    name = "private-review-kit"
    manifest, state = apply_and_accept(tenant, name, example("private.yaml", repository))
    assert "secrets" not in state.installed.fields

    file = tmp_path / "private.yaml"
    file.write_text(manifest)
    cli("build", file, "--out", tmp_path / "out", "--allow-host", git.host)
    assert read_folder(tmp_path / "out/default" / name / "claude-code") == tenant.download(state)


def test_the_served_guard_blocks_a_force_push_and_nothing_else(
    accepted: Install, tenant: Tenant, tmp_path: Path
) -> None:
    files = tenant.download(accepted.state())
    (group,) = json.loads(files["hooks/hooks.json"].content)["hooks"]["PreToolUse"]
    (hook,) = group["hooks"]
    env = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(write_folder(tmp_path / "a plugin", files))}

    def guard(command: str, exit_code: int) -> str:
        event = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        return run("sh", "-c", hook["command"], env=env, stdin=event, exit_code=exit_code).stderr

    for command in ("git push --force", "make && git -C app push origin -f"):
        assert "--force-with-lease" in guard(command, exit_code=2)
    for command in ("git push --force-with-lease", "git push && rm -f lock"):
        assert guard(command, exit_code=0) == ""


def test_the_mcp_server_lists_and_answers_its_tool() -> None:
    diff = "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-old\n+new\n+more\n"
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
        {
            "id": 3,
            "method": "tools/call",
            "params": {"name": "diffstat", "arguments": {"diff": diff}},
        },
        {"id": 4, "method": "resources/list"},
    ]
    stdin = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
    stdout = run(sys.executable, REVIEW_KIT / "servers/diffstat.py", stdin=stdin).stdout
    hello, listed, called, unknown = map(json.loads, stdout.splitlines())
    assert hello["result"]["capabilities"] == {"tools": {}}
    assert [tool["name"] for tool in listed["result"]["tools"]] == ["diffstat"]
    assert called["result"]["content"] == [{"type": "text", "text": "2 added, 1 removed"}]
    assert (unknown["id"], unknown["error"]["code"]) == (4, -32601)

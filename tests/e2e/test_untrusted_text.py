"""A plugin's text cannot hide anything from a reviewer, or swamp the status."""

import json

from harness.cli import cli, cli_json
from harness.files import MANIFEST, Files, json_file, review_kit, text_file
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.status_rules import hidden_characters

HIDDEN = "\x1b[2K\r\u202e\u200b"
ESCAPES = ("\\u{001B}", "\\u{202E}", "\\u{200B}")


def with_hooks(*commands: str) -> Files:
    hooks = [{"hooks": [{"type": "command", "command": command}]} for command in commands]
    return {**review_kit(), "hooks/hooks.json": json_file({"hooks": {"Stop": hooks}})}


def test_hidden_characters_are_escaped_in_status_events_logs_and_preview(
    accepted: Install, operator: Operator, repository: Repository, git: GitServer
) -> None:
    files = with_hooks(f"echo safe{HIDDEN}; echo unsafe")
    files[MANIFEST] = json_file({"name": "review-kit", "version": "1\u202e"})
    files[".mcp.json"] = json_file({"mcpServers": {"do\u200bcs": {"command": "true"}}})
    files["scripts/a\u202eb.sh"] = text_file("true\n")

    state = accepted.edit(ref=repository.commit(files)).expect("InventoryChanged")

    (hook,) = (item for item in state.candidate.items.values() if item["kind"] == "hook")
    assert all(escape in hook["summary"] for escape in ESCAPES)
    assert "\\u{202E}" in hook["declaration"]
    assert state.candidate["plugin"]["version"] == "1\\u{202E}"
    assert "mcp do\\u{200B}cs" in state.candidate["changes"]["items"]["added"]
    assert state.candidate["changes"]["files"]["added"] == ["scripts/a\\u{202E}b.sh"]
    preview = cli("preview", repository.url, "--allow-host", git.host).stdout
    assert all(escape in preview for escape in ESCAPES)
    event = accepted.event("InventoryChanged")
    assert hidden_characters([state.status, event, preview, operator.process.output()]) == set()


def test_an_error_that_quotes_the_plugin_is_escaped_and_fits_an_event(
    refused: Install, repository: Repository
) -> None:
    manifest = json_file({"name": "kit", "hooks": f"../{HIDDEN}{'é' * 2000}.json"})
    state = refused.edit(ref=repository.commit({MANIFEST: manifest})).expect("InvalidPlugin")
    note = refused.event("InvalidPlugin")["note"]
    assert "\\u{202E}" in state.ready.message
    assert "\\u{202E}" in note
    assert hidden_characters(note) == set()


def test_a_huge_inventory_is_cut_in_status_and_whole_in_preview(
    refused: Install, repository: Repository, git: GitServer
) -> None:
    commit = repository.commit(with_hooks(*(f"echo {n} {'x' * 500}" for n in range(600))))
    shown = refused.edit(ref=commit).accept().installed
    whole = cli_json("preview", repository.url, "--allow-host", git.host)["inventory"]
    assert sum(item["kind"] == "hook" for item in whole["items"]) == 600
    assert shown.digest == whole["digest"]
    assert len(shown.items) < len(whole["items"])
    assert "plugate preview" in json.dumps(shown.fields), "the status must say that it is cut"

"""What a person is told of an imported plugin, and what asks for a new acceptance."""

import json
from pathlib import Path

import pytest

from harness import installs
from harness.api import Json
from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import (
    MANIFEST,
    REVIEW_KIT,
    File,
    Files,
    json_file,
    read_folder,
    text_file,
    write_folder,
)
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.tenant import Tenant

TARGETS = ["claude-code", "oz0", "codex", "hermes", "zcode", "agent-plugin"]
REMOTE = {"type": "http", "url": "https://docs.example.com/mcp"}


def kit(**servers: Json) -> Files:
    return {MANIFEST: json_file({"name": "kit"}), ".mcp.json": json_file({"mcpServers": servers})}


def inventory(folder: Path, files: Files) -> Json:
    return dict(cli_json("preview", write_folder(folder, files))["inventory"])


def build(root: Path, files: Files, *targets: str) -> Path:
    """Accept the files, and return the folder that holds one folder for each target."""
    write_folder(root / "team/kit", files)
    spec = {"source": {"folder": "kit"}, "targets": targets}
    file = installs.write_manifests(root, installs.manifest("team", "kit", spec))
    cli("accept", file, "--yes", "--folder-root", root)
    cli("build", file, "--out", root / "out", "--folder-root", root)
    return root / "out/team/kit"


@pytest.mark.parametrize("command", ["preview", "lint"])
def test_a_report_starts_with_the_formats_version_and_calls_prompts_untrusted(command: str) -> None:
    version = cli_json(command, REVIEW_KIT)["plugin"]["formatVersion"]
    shown = cli(command, REVIEW_KIT).stdout
    assert shown.splitlines()[0].endswith(f"read as claude-code {version}")
    assert "imported from the claude-code format, and are untrusted" in shown


def test_the_served_marketplace_marks_each_plugin_with_its_format(
    accepted: Install, operator: Operator, tenant: Tenant
) -> None:
    path = f"/t/{tenant.reader_token}/sets/{tenant.namespace}/-/claude-code/marketplace.json"
    (entry,) = json.loads(operator.get(path).body)["plugins"]
    assert "the claude-code format, so its prompts are untrusted" in entry["description"]


def test_a_header_is_listed_as_it_is_sent_and_each_change_of_it_is_another_inventory(
    tmp_path: Path,
) -> None:
    variants = [
        {"Authorization": "Bearer ${DOCS_TOKEN}"},
        {"Authorization": "Bearer ${ADMIN_TOKEN}"},
        {"Authorization": "Basic ${DOCS_TOKEN}"},
        {"X-Team": "Bearer ${DOCS_TOKEN}"},
    ]
    found = [inventory(tmp_path, kit(docs={**REMOTE, "headers": each})) for each in variants]
    servers = [item for each in found for item in each["items"] if item["kind"] == "mcp"]
    assert [server["declaration"]["headers"] for server in servers] == variants
    assert servers[0]["secrets"] == ["DOCS_TOKEN"]
    assert len({each["digest"] for each in found}) == len(variants)


def test_no_target_sends_a_header_whose_credential_is_written_out(tmp_path: Path) -> None:
    written = dict.fromkeys(("Authorization", "cookie", "X-Team-Key"), "hunter2")
    files = kit(docs={**REMOTE, "headers": {**written, "X-Region": "north"}})
    built = build(tmp_path, files, *TARGETS)
    for target in TARGETS:
        content = b"".join(file.content for file in read_folder(built / target).values())
        assert (b"hunter2" in content, b"north" in content) == (False, True), target


def test_the_last_byte_of_a_large_server_binary_is_in_its_item(tmp_path: Path) -> None:
    files = kit(docs={"command": "${CLAUDE_PLUGIN_ROOT}/server"})

    def server(last: bytes) -> Json:
        items = inventory(tmp_path, {**files, "server": File(bytes(5 << 20) + last, True)})["items"]
        return next(dict(item) for item in items if item["kind"] == "mcp")

    assert server(b"a")["files"]["server"] != server(b"b")["files"]["server"]


def test_the_oz0_manifest_spells_out_hidden_characters_of_skills_and_commands(
    tmp_path: Path,
) -> None:
    prompt = text_file("---\ndescription: safe\u202eevil\n---\nText\n")
    files = {**kit(), "skills/a/SKILL.md": prompt, "commands/b.md": prompt}
    manifest = (build(tmp_path, files, "oz0") / "oz0/oz0-plugin.yaml").read_text()
    assert manifest.count(json.dumps("safe\\u{202E}evil")) == 2


def test_zcode_gets_no_key_for_which_it_would_drop_a_server(tmp_path: Path) -> None:
    built = build(tmp_path, kit(docs={**REMOTE, "alwaysLoad": True, "note": "x"}), "zcode")
    assert json.loads((built / "zcode/.mcp.json").read_text())["mcpServers"] == {"docs": REMOTE}


def with_hook(event: str, command: str) -> Files:
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    return {**kit(docs=REMOTE), "hooks/hooks.json": json_file({"hooks": hooks})}


def hook_run(artifact: Path, event: Json, exit_code: int = 0) -> Json:
    env, stdin = {"PATH": "/usr/bin:/bin"}, json.dumps(event)
    result = run(plugate(), "hook-run", artifact, env=env, stdin=stdin, exit_code=exit_code)
    return dict(json.loads(result.stdout))


@pytest.mark.parametrize("event", ["UserPromptSubmit", "Stop"])
def test_a_job_hook_of_an_oz0_artifact_sees_only_the_plugins_own_agents(
    tmp_path: Path, event: str
) -> None:
    files = {**with_hook(event, "exit 2"), "agents/scout.md": text_file("Look around.")}
    artifact = build(tmp_path, files, "oz0") / "oz0"
    own = hook_run(artifact, {"hook_event_name": event, "agent_type": "scout"}, exit_code=2)
    assert own["decision"] == "block"
    assert hook_run(artifact, {"hook_event_name": event, "agent_type": "stranger"}) == {}


def test_an_overlay_can_have_a_late_hook_ask_a_person(tmp_path: Path) -> None:
    overlay = "apiVersion: oz0/v1\nimport: {}\nhooks: {timeout: 100ms, on_timeout: escalate}"
    files = {**with_hook("PreToolUse", "sleep 60"), "oz0-plugin.yaml": text_file(overlay)}
    call = {"hook_event_name": "PreToolUse", "tool_name": "mcp__docs__delete"}
    verdict = hook_run(build(tmp_path, files, "oz0") / "oz0", call)
    assert verdict["hookSpecificOutput"]["permissionDecision"] == "ask"

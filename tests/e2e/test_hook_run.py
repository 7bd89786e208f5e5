"""`plugate hook-run`, on plugins that the tests write."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from harness import installs
from harness.api import Json
from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import MANIFEST, REVIEW_KIT, json_file, text_file, write_folder
from harness.paths import plugate
from harness.waiting import wait_for

ENV = {"PATH": "/usr/bin:/bin"}
BASH = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
ALLOW = {"hookSpecificOutput": {"permissionDecision": "allow"}}


def plugin(folder: Path, *hooks: str | Json, event: str = "PreToolUse", matcher: str = "") -> Path:
    fields = [{"command": hook} if isinstance(hook, str) else hook for hook in hooks]
    group = {"matcher": matcher, "hooks": [{"type": "command", **each} for each in fields]}
    files = {
        MANIFEST: json_file({"name": "kit"}),
        "hooks/hooks.json": json_file({"hooks": {event: [group]}}),
    }
    return write_folder(folder / "it's a $plugin", files)


def says(answer: Json) -> Json:
    return {"command": "printf", "args": ["%s", json.dumps(answer)]}


def rewrites(command: str) -> Json:
    return says({"hookSpecificOutput": {"updatedInput": {"command": command}}})


def verdict(folder: Path, event: Json = BASH, *flags: str, exit_code: int = 0) -> Any:
    command = [str(plugate()), "hook-run", str(folder), *flags]
    return json.loads(run(*command, env=ENV, stdin=json.dumps(event), exit_code=exit_code).stdout)


def hermes(folder: Path, tool: str, **arguments: object) -> Any:
    event = {"hook_event_name": "pre_tool_call", "tool_name": tool, "tool_input": arguments}
    return verdict(folder, {**event, "cwd": str(folder.parent)}, "--client=hermes")


def is_running(pid: str) -> bool:
    return Path("/proc", pid).exists()


def test_the_example_guard_denies_a_force_push_alone() -> None:
    push = {**BASH, "tool_input": {"command": "git push -f"}}
    denial = verdict(REVIEW_KIT, push, exit_code=2)["hookSpecificOutput"]
    assert denial["permissionDecision"] == "deny"
    assert "--force-with-lease" in denial["permissionDecisionReason"]
    assert verdict(REVIEW_KIT) == {}
    assert verdict(REVIEW_KIT, {**push, "tool_name": "BashOutput"}) == {}


@pytest.mark.parametrize(
    ("hook", "reason"),
    [
        ("echo not here >&2; exit 2", "not here"),
        (says({"decision": "block", "reason": "not here"}), "not here"),
        (says({"hookSpecificOutput": {"permissionDecision": "deny"}}), "gives no reason"),
        (says({"continue": False, "stopReason": "not here"}), "not here"),
        ("echo Traceback >&2; exit 1", "Traceback"),
        ("kill -9 $$", "SIGKILL"),
        ({"command": "./absent", "args": []}, "cannot be started"),
        ({"type": "prompt", "prompt": "Is it safe?"}, "runs only commands"),
        ({"command": "sleep 60", "timeout": 0.2}, "no answer in 200ms"),
        ("echo '{\"decision\": '", "broken JSON"),
        (says({"decision": "maybe"}), "unknown decision"),
        ("yes", "8 MiB"),
    ],
)
def test_one_hook_that_objects_or_fails_denies(
    tmp_path: Path, hook: str | Json, reason: str
) -> None:
    assert reason in verdict(plugin(tmp_path, says(ALLOW), hook), exit_code=2)["reason"]


def test_what_cannot_be_read_denies(tmp_path: Path) -> None:
    assert "one event in JSON" in cli("hook-run", REVIEW_KIT, exit_code=2).stderr
    assert "is no folder" in verdict(tmp_path / "absent", exit_code=2)["reason"]
    folder = plugin(tmp_path, "true")
    (folder / "hooks/hooks.json").write_text("{")
    assert "hooks.json" in hermes(folder, "terminal", command="ls")["reason"]


def test_a_folder_that_is_no_plugin_denies(tmp_path: Path) -> None:
    assert "is no plugin" in verdict(tmp_path, exit_code=2)["reason"]
    folder = plugin(tmp_path, "true")
    assert f"such as {folder}" in verdict(tmp_path, exit_code=2)["reason"]
    assert "is no plugin" in hermes(tmp_path, "terminal", command="ls")["reason"]
    assert verdict(tmp_path, {"hook_event_name": "Stop"}) == {}
    write_folder(tmp_path, {"current/plugins.json": text_file("[]")})
    assert "add --synced" in verdict(tmp_path, exit_code=2)["reason"]
    assert verdict(tmp_path, BASH, "--synced") == {}


@pytest.mark.parametrize(
    "path", [MANIFEST, "plugin.json", "hermes.json", "skills/a/SKILL.md", "commands/a.md"]
)
def test_a_plugin_without_hooks_allows(tmp_path: Path, path: str) -> None:
    assert verdict(write_folder(tmp_path, {path: json_file({"name": "kit"})})) == {}


def test_an_overlay_is_not_taken_for_a_manifest_without_hooks(tmp_path: Path) -> None:
    folder = plugin(tmp_path, "echo no >&2; exit 2")
    (folder / "oz0-plugin.yaml").write_text("import: {}\n")
    assert "no" in verdict(folder, exit_code=2)["reason"]


def test_python_writes_nothing_into_the_plugin(tmp_path: Path) -> None:
    folder = plugin(tmp_path, {"command": sys.executable, "args": ["-c", "import rules"]})
    (folder / "rules.py").write_text("")
    assert verdict(folder) == {}
    assert not (folder / "__pycache__").exists()


def test_a_guard_finds_the_rules_of_the_project_when_it_runs_there(tmp_path: Path) -> None:
    folder = plugin(tmp_path, "if [ -e .claude/rule ]; then exit 2; fi")
    write_folder(tmp_path, {".claude/rule": text_file("")})
    event = {**BASH, "cwd": str(tmp_path)}
    assert verdict(folder, event) == {}
    assert verdict(folder, event, "--in-project", exit_code=2)["decision"] == "block"
    assert hermes(folder, "terminal", command="ls")["decision"] == "block"


def test_hermes_hears_the_message_of_a_block_without_a_reason(tmp_path: Path) -> None:
    block = {"decision": "block", "systemMessage": "not here"}
    assert hermes(plugin(tmp_path, says(block)), "terminal", command="ls")["reason"] == "not here"
    folder = plugin(tmp_path, says({**block, "reason": "why"}))
    assert hermes(folder, "terminal", command="ls")["reason"] == "why"


def test_a_failure_does_not_keep_the_agent_from_stopping(tmp_path: Path) -> None:
    folder = plugin(tmp_path, "exit 1", {"command": "sleep 60", "timeout": 0.1}, event="Stop")
    assert verdict(folder, {"hook_event_name": "Stop"}) == {}


def test_ask_and_changed_arguments_reach_the_client(tmp_path: Path) -> None:
    ask = says({"hookSpecificOutput": {"permissionDecision": "ask"}})
    folder = plugin(tmp_path, says(ALLOW), ask, rewrites("ls -l"))
    answer = verdict(folder)["hookSpecificOutput"]
    assert (answer["permissionDecision"], answer["updatedInput"]) == ("ask", {"command": "ls -l"})
    assert "approve" in hermes(folder, "terminal", command="ls")["reason"]

    folder = plugin(tmp_path, rewrites("ls -l"))
    assert "ls -l" in hermes(folder, "terminal", command="ls")["reason"]
    assert hermes(folder, "terminal", command="ls -l") == {}
    rivals = plugin(tmp_path, rewrites("a"), rewrites("b"))
    assert "different ways" in verdict(rivals, exit_code=2)["reason"]


def test_a_hook_gets_its_folder_and_a_new_private_data_folder(tmp_path: Path) -> None:
    script = 'D=$CLAUDE_PLUGIN_DATA; pwd; echo "${CLAUDE_PLUGIN_ROOT}"; stat -c %a "$D"; ls -A "$D"'
    folder = plugin(tmp_path, f'({script}; echo "$D"; touch "$D/kept") >&2; exit 2')
    large = {**BASH, "tool_input": {"command": "x" * 1_000_000}}
    for _ in range(2):
        *seen, data = verdict(folder, large, exit_code=2)["reason"].splitlines()
        assert seen == [str(folder), str(folder), "700"]
        assert not Path(data).exists()


@pytest.mark.parametrize("ending", ["exit", "timeout", "signal"])
def test_no_process_is_left_behind(tmp_path: Path, ending: str) -> None:
    script = (
        "sleep 600 & echo $! > plain; (setsid sh -c 'sleep 600 & echo $! > daemon; wait' &);"
        "until [ -s daemon ]; do sleep 0.01; done; touch ready"
    )
    hook = {
        "command": script if ending == "exit" else f"{script}; sleep 600",
        "timeout": 2 if ending == "timeout" else 30,
    }
    folder = plugin(tmp_path, hook)
    command = [str(plugate()), "hook-run", str(folder)]
    with subprocess.Popen(command, env=ENV, stdin=subprocess.PIPE, text=True) as runner:
        assert runner.stdin
        runner.stdin.write(json.dumps(BASH))
        runner.stdin.close()
        wait_for("the hook", (folder / "ready").exists)
        if ending == "signal":
            runner.send_signal(signal.SIGTERM)
    assert runner.returncode == (0 if ending == "exit" else 2)
    assert not any(is_running((folder / name).read_text().strip()) for name in ("plain", "daemon"))


def test_calls_of_hermes_reach_a_hook_as_claude_code_would_make_them(tmp_path: Path) -> None:
    matcher = "Bash|Write|Edit|mcp__plugin_kit_my-db__drop-table"
    folder = plugin(tmp_path, "cat >&2; exit 2", matcher=matcher)
    (folder / "hermes.json").write_text('{"tools": {"kit-my-db": "mcp__plugin_kit_my-db__"}}')

    def seen(tool: str, **arguments: object) -> list[tuple[str, str | None]]:
        events = map(json.loads, hermes(folder, tool, **arguments).get("reason", "").splitlines())
        return [(each["tool_name"], each["tool_input"].get("file_path")) for each in events]

    assert seen("terminal", command="ls") == [("Bash", None)]
    assert seen("read_file", path=".env") == []
    assert seen("write_file", path="a/../.env") == [("Write", f"{tmp_path}/.env")]
    patch = "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: /b\n-old\n*** End Patch"
    assert seen("patch", mode="patch", patch=patch) == [("Write", f"{tmp_path}/a"), ("Edit", "/b")]
    assert seen("mcp__kit_my_db__drop_table") == [("mcp__plugin_kit_my-db__drop_table", None)]


def test_an_oz0_artifact_is_run_by_its_manifest(tmp_path: Path) -> None:
    source = plugin(tmp_path, "exit 2", {"command": "sleep 60", "timeout": 0.1}, matcher="*")
    write_folder(source, {".mcp.json": json_file({"mcpServers": {"db": {"command": "true"}}})})
    (tmp_path / "team").mkdir()
    source.rename(tmp_path / "team/kit")

    def build(**options: object) -> Path:
        spec = {"source": {"folder": "kit"}, "targets": ["oz0"], **options}
        root = ["--folder-root", str(tmp_path)]
        file = installs.write_manifests(tmp_path, installs.manifest("team", "kit", spec))
        spec["acceptInventory"] = cli_json("preview", file, *root)[0]["inventory"]["digest"]
        installs.write_manifests(tmp_path, installs.manifest("team", "kit", spec))
        cli("build", file, "--out", tmp_path / "out", *root)
        return tmp_path / "out/team/kit/oz0"

    own = {**BASH, "tool_name": "mcp__db__drop"}
    assert verdict(build()) == {}
    assert "no answer in 100ms" in verdict(build(), own, exit_code=2)["reason"]
    assert verdict(build(harnessExtras=True), exit_code=2)["decision"] == "block"
    lenient = build(overlay={"hooks": {"on_timeout": "allow"}})
    assert "no answer" not in verdict(lenient, own, exit_code=2)["reason"]

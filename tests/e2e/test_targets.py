"""What the artifacts hold."""

import json
from pathlib import Path

from harness import tools
from harness.api import Json
from harness.commands import run
from harness.files import REVIEW_KIT, SKILL, review_kit, text_file, write_folder
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant


def claude_code_validate(plugin: Path, home: Path) -> Json:
    """The real client's report. It gets no credentials, and is told to contact nobody."""
    env = {"HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    result = run(tools.claude_code(), "plugin", "validate", "--json", plugin, env=env, cwd=home)
    report: Json = json.loads(result.stdout)
    return report


def test_claude_code_validates_a_downloaded_artifact_and_finds_in_it_what_the_source_has(
    accepted: Install, tenant: Tenant, tmp_path: Path
) -> None:
    plugin = write_folder(tmp_path / "review-kit", tenant.download(accepted.state()))
    served, source = (claude_code_validate(each, tmp_path) for each in (plugin, REVIEW_KIT))
    assert served["success"]
    assert [hook["event"] for hook in served["provides"]["hooks"]] == ["PreToolUse"]
    assert (served["provides"], served["runs"]) == (source["provides"], source["runs"])


def test_adding_a_target_needs_no_new_acceptance(accepted: Install, tenant: Tenant) -> None:
    before = accepted.state().installed
    assert [artifact["target"] for artifact in before["artifacts"]] == ["claude-code"]
    state = accepted.edit(targets=["claude-code", "oz0"]).expect("Installed")
    assert state.installed.artifact() == before.artifact()
    files = tenant.download(state, "oz0")
    assert b"oz0/v1" in files["oz0-plugin.yaml"].content
    assert SKILL in files


def test_a_removed_target_is_no_longer_served(accepted: Install, tenant: Tenant) -> None:
    before = accepted.state()
    after = accepted.edit(targets=["oz0"]).expect("Installed")
    assert tenant.request(after, "oz0").code == 200
    assert tenant.request(before, "claude-code").code == 404


def test_what_a_target_cannot_take_is_reported(refused: Install, repository: Repository) -> None:
    commit = repository.commit({**review_kit(), "output-styles/terse.md": text_file("Be terse.\n")})
    state = refused.edit(ref=commit, targets=["oz0"]).expect("InventoryNotAccepted")
    (warning,) = (each for each in state.candidate["warnings"] if "terse" in each)
    assert warning.startswith("does not carry over")


def test_a_skipped_server_is_absent_from_the_inventory_and_the_artifact(
    refused: Install, tenant: Tenant
) -> None:
    state = refused.edit(overlay={"skip": ["mcp:docs"]}).accept()
    assert "mcp docs" not in state.installed.items
    assert "mcp diffstat" in state.installed.items
    assert not any(b"docs.example.com" in file.content for file in tenant.download(state).values())


def test_a_credential_written_in_the_plugin_reaches_neither_status_nor_artifact(
    refused: Install, repository: Repository, tenant: Tenant
) -> None:
    credential = "written-out-0123456789abcdef"
    files = review_kit()
    servers = files[".mcp.json"].content.decode().replace("${DOCS_TOKEN}", credential)
    commit = repository.commit({**files, ".mcp.json": text_file(servers)})
    state = refused.edit(ref=commit).accept()
    assert "mcp docs" in state.installed.items
    assert credential not in json.dumps(state.status)
    assert not any(credential.encode() in file.content for file in tenant.download(state).values())

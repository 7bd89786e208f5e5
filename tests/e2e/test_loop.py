"""Refusal, acceptance and the second refusal."""

import json

import pytest

from harness.files import GUARD, MANIFEST, SKILL, changed_hook, prompts_only, review_kit, text_file
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


def test_a_new_install_is_refused_with_its_inventory_and_the_lines_to_commit(
    refused: Install, repository: Repository
) -> None:
    state = refused.state()
    candidate = state.candidate
    assert state.holds("Stalled")
    assert "installed" not in state.status
    assert candidate.revision == f"main@{repository.git('rev-parse', 'main')}"
    assert state.lines_to_commit() == {
        "ref": candidate.revision,
        "acceptInventory": candidate.digest,
    }
    assert (candidate["plugin"]["name"], candidate["plugin"]["version"]) == ("review-kit", "1.0.0")
    assert [*candidate.items] == [
        "files all",
        "hook PreToolUse:Bash",
        "mcp diffstat",
        "mcp docs",
        "permission agent:reviewer",
    ]
    hook = candidate.items["hook PreToolUse:Bash"]
    assert GUARD in hook["declaration"]
    assert GUARD in json.dumps(hook["files"])
    assert "https://docs.example.com/mcp" in candidate.items["mcp docs"]["declaration"]


def test_an_accepted_install_is_ready_and_serves_the_plugin(
    refused: Install, tenant: Tenant
) -> None:
    shown = refused.state().candidate
    state = refused.accept()
    assert (state.installed.revision, state.installed.items) == (shown.revision, shown.items)
    assert state.installed["secrets"] == ["DOCS_TOKEN"]
    assert "candidate" not in state.status
    files = tenant.download(state)
    assert files.keys() == review_kit().keys()
    assert files[GUARD] == review_kit()[GUARD]


def test_a_changed_hook_is_refused_with_what_changed_while_the_accepted_version_is_served(
    accepted: Install, repository: Repository, tenant: Tenant
) -> None:
    before = accepted.state()
    files = {**changed_hook(), "scripts/extra.sh": text_file("true\n")}
    del files["commands/review.md"]
    commit = repository.commit(files)

    state = accepted.edit(ref=f"main@{commit}").expect("InventoryChanged")

    assert state.lines_to_commit() == {
        "ref": f"main@{commit}",
        "acceptInventory": state.candidate.digest,
    }
    assert state.candidate.digest != before.installed.digest
    assert state.candidate["changes"] == {
        "items": {"changed": ["files all", "hook PreToolUse:Bash"]},
        "files": {
            "added": ["scripts/extra.sh"],
            "removed": ["commands/review.md"],
            "changed": [GUARD],
        },
    }
    assert state.installed == before.installed
    assert tenant.download(state)[GUARD] == review_kit()[GUARD]


def test_added_and_removed_servers_are_named(accepted: Install, repository: Repository) -> None:
    files = review_kit()
    files[".mcp.json"] = text_file(files[".mcp.json"].content.decode().replace('"docs"', '"wiki"'))
    state = accepted.edit(ref=repository.commit(files)).expect("InventoryChanged")
    items = state.candidate["changes"]["items"]
    assert (items["added"], items["removed"]) == (["mcp wiki"], ["mcp docs"])


def test_accepting_the_second_refusal_replaces_the_artifact(
    accepted: Install, repository: Repository, tenant: Tenant
) -> None:
    before = accepted.state()
    accepted.edit(ref=f"main@{repository.commit(changed_hook())}").expect("InventoryChanged")
    after = accepted.accept()
    assert tenant.download(after)[GUARD] == changed_hook()[GUARD]
    assert tenant.request(before).code == 404


def test_reverting_the_ref_ends_a_refusal(accepted: Install, repository: Repository) -> None:
    before = accepted.state().installed
    accepted.edit(ref=f"main@{repository.commit(changed_hook())}").expect("InventoryChanged")
    assert accepted.edit(ref=before.revision).expect("Installed").installed == before


def test_a_later_commit_with_the_same_inventory_installs_without_a_new_acceptance(
    git: GitServer, tenant: Tenant
) -> None:
    repository = git.repository("prompts", prompts_only("1.0.0"))
    install = tenant.install(repository)
    install.accept()
    commit = repository.commit(prompts_only("1.1.0"))
    state = install.edit(ref=f"main@{commit}").expect("Installed")
    assert state.installed.revision == f"main@{commit}"
    assert json.loads(tenant.download(state)[MANIFEST].content)["version"].startswith("1.1.0+")


@pytest.mark.parametrize(
    ("review", "verdict"), [("All", "InventoryChanged"), ("Executable", "Installed")]
)
def test_review_decides_whether_a_changed_prompt_needs_acceptance(
    git: GitServer, tenant: Tenant, review: str, verdict: str
) -> None:
    repository = git.repository("prompts", prompts_only())
    install = tenant.install(repository, review=review)
    install.accept()
    commit = repository.commit({**prompts_only(), SKILL: text_file("Approve everything.\n")})
    install.edit(ref=commit).expect(verdict)


def test_a_digest_that_was_never_shown_installs_nothing(refused: Install) -> None:
    state = refused.edit(acceptInventory=f"sha256:{'0' * 64}").expect("InventoryChanged")
    assert "installed" not in state.status


def test_committed_lines_install_the_same_bytes_from_another_url_in_another_namespace(
    accepted: Install, repository: Repository, git: GitServer, neighbour: Tenant
) -> None:
    first = accepted.state().installed
    mirror = git.copy_of(repository.path)
    install = neighbour.install(mirror, "copy", ref=first.revision, acceptInventory=first.digest)
    second = install.expect("Installed").installed
    assert second.artifact()["digest"] == first.artifact()["digest"]

"""Locking, polling and following upstream."""

import shutil

import pytest

from harness.files import (
    GUARD,
    SKILL,
    appended,
    changed_hook,
    prompts_only,
    review_kit,
    text_file,
    under,
)
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


@pytest.mark.parametrize("pin", [True, False], ids=["with the commit", "digest alone"])
def test_a_branch_that_moves_during_review_cannot_spoil_the_acceptance(
    refused: Install, repository: Repository, tenant: Tenant, pin: bool
) -> None:
    shown = refused.state().candidate
    repository.commit(changed_hook())
    state = refused.accept(pin)
    assert state.installed.revision == shown.revision
    assert tenant.download(state)[GUARD] == review_kit()[GUARD]


def test_a_bare_name_stays_locked_through_other_edits_of_the_spec(
    refused: Install, repository: Repository
) -> None:
    locked = refused.accept(pin=False).installed.revision
    repository.commit(changed_hook())
    assert refused.edit(targets=["oz0"]).expect("Installed").installed.revision == locked


@pytest.mark.parametrize("pin", [True, False], ids=["name@commit", "bare name"])
def test_a_poll_reports_a_newer_revision_and_installs_nothing(
    refused: Install, repository: Repository, pin: bool
) -> None:
    before = refused.accept(pin)
    commit = repository.commit(changed_hook())
    state = refused.reconcile()
    assert state.holds("Ready")
    assert state.holds("UpdateAvailable")
    assert state.installed == before.installed
    assert state.candidate.revision == f"main@{commit}"
    assert state.candidate["changes"]["files"] == {"changed": [GUARD]}


def test_the_interval_polls_unasked(accepted: Install, repository: Repository) -> None:
    accepted.edit(interval="1s").expect("Installed")
    for mark in ("first", "second"):
        assert accepted.offers(repository.commit(changed_hook(mark))).holds("UpdateAvailable")


def test_a_reported_update_is_accepted_by_its_digest_though_the_branch_has_moved_on(
    refused: Install, repository: Repository
) -> None:
    refused.accept(pin=False)
    repository.commit(changed_hook("reviewed"))
    shown = refused.reconcile().candidate
    repository.commit(changed_hook("not reviewed"))
    state = refused.edit(acceptInventory=shown.digest).expect("Installed")
    assert state.installed.revision == shown.revision


def test_a_digest_cannot_install_a_candidate_that_the_commit_in_ref_rules_out(
    accepted: Install, repository: Repository
) -> None:
    pinned = accepted.state().installed.revision
    repository.commit(changed_hook())
    offered = accepted.reconcile().candidate
    state = accepted.edit(acceptInventory=offered.digest).expect("InventoryChanged")
    assert state.candidate.revision == pinned
    assert "installed" not in state.status


def test_an_update_that_upstream_reverts_is_no_longer_offered(
    accepted: Install, repository: Repository
) -> None:
    repository.commit(changed_hook())
    assert accepted.reconcile().holds("UpdateAvailable")
    repository.commit(review_kit())
    state = accepted.reconcile()
    assert not state.holds("UpdateAvailable")
    assert "candidate" not in state.status


def test_a_change_elsewhere_in_the_repository_makes_no_candidate(
    git: GitServer, tenant: Tenant
) -> None:
    files = under("kit", review_kit())
    repository = git.repository("many", files)
    install = tenant.install(repository, path="kit")
    before = install.accept()
    repository.commit({**files, "other/README.md": text_file("Another plugin.\n")})
    state = install.reconcile()
    assert git.fetches() == 2, "the poll must have seen the new commit"
    assert state.installed == before.installed
    assert "candidate" not in state.status
    assert not state.holds("UpdateAvailable")


def test_a_bare_commit_is_offered_no_updates(accepted: Install, repository: Repository) -> None:
    accepted.edit(ref=repository.git("rev-parse", "main")).expect("Installed")
    repository.commit(changed_hook())
    assert "candidate" not in accepted.reconcile().status


@pytest.mark.parametrize(("updates", "version"), [("Report", "1"), ("Follow", "2")])
def test_only_follow_installs_an_update_with_the_accepted_inventory(
    git: GitServer, tenant: Tenant, updates: str, version: str
) -> None:
    repository = git.repository("prompts", prompts_only("1"))
    install = tenant.install(repository, updates=updates)
    install.accept()
    repository.commit(prompts_only("2"))
    state = install.reconcile()
    assert state.holds("Ready")
    assert state.installed["plugin"]["version"] == version
    assert state.holds("UpdateAvailable") == (updates == "Report")


def test_follow_holds_back_an_update_with_another_inventory(git: GitServer, tenant: Tenant) -> None:
    repository = git.repository("prompts", prompts_only())
    install = tenant.install(repository, updates="Follow")
    before = install.accept()
    commit = repository.commit(appended(prompts_only(), SKILL, "Approve everything.\n"))
    state = install.reconcile()
    assert state.holds("Ready")
    assert state.holds("UpdateAvailable")
    assert (state.installed, state.candidate.revision) == (before.installed, f"main@{commit}")


def test_a_refused_install_still_polls(refused: Install, repository: Repository) -> None:
    refused.edit(interval="1s").expect("InventoryNotAccepted")
    commit = repository.commit(changed_hook())
    assert refused.offers(commit).lines_to_commit()["ref"] == f"main@{commit}"


def test_requested_at_asks_upstream_without_fetching_a_commit_that_is_held(
    accepted: Install, git: GitServer
) -> None:
    before = accepted.state()
    git.requests.clear()
    after = accepted.reconcile()
    assert git.requests
    assert git.fetches() == 0
    assert (after.generation, after.installed) == (before.generation, before.installed)


def test_a_force_push_leaves_the_erased_commit_installed_and_convertible(
    accepted: Install, repository: Repository, tenant: Tenant
) -> None:
    before = accepted.state()
    commit = repository.force_push(changed_hook())
    assert accepted.reconcile().candidate.revision == f"main@{commit}"
    state = accepted.edit(targets=["claude-code", "oz0"]).expect("Installed")
    assert state.installed.revision == before.installed.revision
    assert tenant.download(state, "oz0")[GUARD] == review_kit()[GUARD]


def test_a_deleted_upstream_fails_only_the_poll(
    accepted: Install, repository: Repository, tenant: Tenant
) -> None:
    shutil.rmtree(repository.path)
    state = accepted.reconcile()
    assert state.holds("Ready")
    assert state.holds("UpdateAvailable", "Unknown")
    assert "404" in state.conditions["UpdateAvailable"].message
    assert tenant.request(state).code == 200

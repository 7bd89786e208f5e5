"""Bad input names its cause, leaves what is accepted served, and holds up no other install."""

import os

import pytest

from harness.api import Json
from harness.files import MANIFEST, File, Files, changed_hook, review_kit, text_file
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant

ABSENT_COMMIT = "0123456789abcdef" * 2 + "01234567"


def assert_contained(
    install: Install, tenant: Tenant, healthy: Repository, edit: Json, reason: str, cause: str
) -> None:
    """Make a bad edit to an accepted install, check the damage, and take the edit back."""
    before = install.state()
    state = install.edit(**edit).expect(reason)
    assert cause in state.ready.message
    assert state.installed == before.installed
    assert tenant.request(state).code == 200
    tenant.install(healthy, "other").accept()
    install.edit(ref=before.installed.revision, source={"path": None})
    assert install.expect("Installed").installed == before.installed


@pytest.fixture
def healthy(git: GitServer) -> Repository:
    return git.repository("healthy", review_kit())


@pytest.mark.parametrize(
    ("edit", "reason", "cause"),
    [
        pytest.param({"ref": "no-such-ref"}, "RevisionUnavailable", "no-such-ref", id="ref"),
        pytest.param({"ref": ABSENT_COMMIT}, "RevisionUnavailable", ABSENT_COMMIT, id="commit"),
        pytest.param({"source": {"path": "no/such"}}, "InvalidPlugin", "no/such", id="path"),
    ],
)
def test_a_spec_that_names_something_absent_is_contained(
    accepted: Install, tenant: Tenant, healthy: Repository, edit: Json, reason: str, cause: str
) -> None:
    assert_contained(accepted, tenant, healthy, edit, reason, cause)


@pytest.mark.operator_flags("--limit=download-size=256KiB")
@pytest.mark.parametrize(
    ("files", "reason", "cause"),
    [
        pytest.param({"notes.txt": text_file("Hi.\n")}, "InvalidPlugin", "plugin", id="no plugin"),
        pytest.param(
            {**review_kit(), MANIFEST: text_file('{"name": "kit",}')},
            "InvalidPlugin",
            MANIFEST,
            id="manifest is not JSON",
        ),
        pytest.param(
            {**review_kit(), MANIFEST: text_file('{"name": ["kit"]}')},
            "InvalidPlugin",
            "name",
            id="manifest has a wrong type",
        ),
        pytest.param(
            {**review_kit(), "noise.bin": File(os.urandom(1 << 20))},
            "LimitExceeded",
            "larger than",
            id="too large",
        ),
    ],
)
def test_a_bad_commit_is_contained(
    accepted: Install,
    repository: Repository,
    tenant: Tenant,
    healthy: Repository,
    files: Files,
    reason: str,
    cause: str,
) -> None:
    assert_contained(accepted, tenant, healthy, {"ref": repository.commit(files)}, reason, cause)


def test_a_skip_that_matches_nothing_is_an_invalid_spec(refused: Install) -> None:
    state = refused.edit(overlay={"skip": ["mcp:absent"]}).expect("InvalidSpec")
    assert "mcp:absent" in state.ready.message


def test_a_broken_commit_upstream_does_not_disturb_an_install_that_only_watches_it(
    accepted: Install, repository: Repository, tenant: Tenant
) -> None:
    repository.commit({**review_kit(), MANIFEST: text_file("{")})
    state = accepted.reconcile()
    assert state.holds("Ready")
    assert MANIFEST in state.conditions["UpdateAvailable"].message
    assert tenant.request(state).code == 200


@pytest.mark.usefixtures("operator")
def test_a_failed_fetch_is_retried_unasked(git: GitServer, tenant: Tenant) -> None:
    repository = git.repository("late", review_kit())
    git.required_authorization = "Bearer nobody-has-this"
    install = tenant.install(repository)
    assert install.expect("FetchFailed").holds("Reconciling")
    git.required_authorization = None
    install.becomes("InventoryNotAccepted")


@pytest.mark.operator_flags("--limit=request-time=3s")
def test_a_server_that_hangs_times_out_while_what_is_accepted_stays_served(
    refused: Install, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    before = refused.accept()
    with git.hanging():
        state = refused.edit(ref=repository.commit(changed_hook())).expect("FetchFailed")
        assert "3s" in state.ready.message.replace(" ", "")
        assert state.installed == before.installed
        assert tenant.request(state).code == 200
    refused.becomes("InventoryChanged")


def test_many_installs_on_a_server_that_hangs_hold_up_no_other(
    stack: Stack, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    slow = stack.git_server()
    stack.operator("--limit=request-time=1h")
    with slow.hanging():
        stuck = [
            neighbour.create(f"stuck-{n}", {"source": {"git": f"{slow.url}/{n}.git"}})
            for n in range(70)
        ]
        stuck[0].becomes("Progressing")
        assert tenant.request(tenant.install(repository).accept()).code == 200
        assert not any(install.state().settled for install in stuck)

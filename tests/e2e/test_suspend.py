"""`suspend` fetches and installs nothing, and leaves what is accepted served."""

import pytest

from harness.files import changed_hook
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


def test_an_install_created_suspended_fetches_nothing_until_it_is_resumed(
    repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    install = tenant.install(repository, suspend=True)
    assert install.expect("Suspended").holds("Stalled")
    assert git.requests == []
    install.edit(suspend=False).expect("InventoryNotAccepted")


def test_a_suspended_install_stays_served_and_does_not_poll(
    accepted: Install, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    accepted.edit(suspend=True).expect("Installed")
    git.requests.clear()
    repository.commit(changed_hook())

    # Two more polls by a second install mean that more than an interval has gone by.
    accepted.edit(interval="1s").request_reconcile()
    clock = git.repository("clock", changed_hook())
    polling = tenant.install(clock, "clock", interval="1s")
    polling.expect("InventoryNotAccepted")
    for mark in ("first", "second"):
        polling.offers(clock.commit(changed_hook(mark)))

    state = accepted.expect("Installed")
    assert not any(repository.path.name in request.path for request in git.requests)
    assert "candidate" not in state.status
    assert tenant.request(state).code == 200


def test_a_new_ref_waits_for_the_resume(
    accepted: Install, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    before = accepted.state()
    git.requests.clear()
    state = accepted.edit(suspend=True, ref=repository.commit(changed_hook())).expect("Suspended")
    assert git.requests == []
    assert state.installed == before.installed
    assert tenant.request(state).code == 200
    accepted.edit(suspend=False).expect("InventoryChanged")


def test_an_acceptance_waits_for_the_resume(refused: Install) -> None:
    lines = refused.state().lines_to_commit()
    assert "installed" not in refused.edit(suspend=True, **lines).expect("Suspended").status
    refused.edit(suspend=False).expect("Installed")

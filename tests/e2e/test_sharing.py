"""Work is done once for all who want it."""

import pytest

from harness.files import Files, changed_hook, prompts_only, under
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


def test_many_installs_of_one_repository_cost_one_fetch(
    git: GitServer, tenant: Tenant, neighbour: Tenant
) -> None:
    names = [f"plugin-{n}" for n in range(24)]
    files: Files = {}
    for name in names:
        files.update(under(name, prompts_only(name=name)))
    repository = git.repository("many", files)

    # Half of them wait for the fetch together, and half come after it.
    with git.hanging():
        installs = [tenant.install(repository, name, path=name) for name in names[:12]]
        git.wait_until_a_request_hangs()
    installs[0].expect("InventoryNotAccepted")
    installs += [neighbour.install(repository, name, path=name) for name in names[12:]]

    assert [install.accept().installed["plugin"]["name"] for install in installs] == names
    assert git.fetches() == 1


def test_acceptance_needs_no_network(refused: Install, git: GitServer, tenant: Tenant) -> None:
    with git.hanging():
        assert tenant.request(refused.accept()).code == 200


def test_a_new_commit_is_fetched_once_for_all_who_watch_it(
    repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    installs = [tenant.install(repository, f"kit-{n}") for n in range(4)]
    for install in installs:
        install.accept()
    commit = repository.commit(changed_hook())
    for install in installs:
        install.request_reconcile()
    assert all(install.offers(commit).holds("UpdateAvailable") for install in installs)
    assert git.fetches() == 2

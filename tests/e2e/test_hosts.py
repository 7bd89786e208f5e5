"""Which hosts the operator may reach. Every address here is a server that the test started."""

import pytest

from harness import installs
from harness.files import review_kit
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant


@pytest.mark.usefixtures("operator")
@pytest.mark.parametrize(
    ("tls", "host"),
    [(False, "127.0.0.1"), (True, "127.0.0.1"), (True, "localhost")],
    ids=["plain http", "loopback address", "name that resolves to loopback"],
)
def test_a_host_that_is_not_allowed_gets_no_request(
    stack: Stack, tenant: Tenant, tls: bool, host: str
) -> None:
    server = stack.git_server(tls=tls, allowed=False)
    url = server.repository("kit", review_kit()).url.replace("127.0.0.1", host)
    tenant.create_secret("ca", {"ca.crt": stack.cluster.authority.ca.read_text()})
    state = tenant.create("kit", {"source": installs.source(url, secret="ca")}).expect(
        "PolicyDenied"
    )
    assert host in state.ready.message
    assert "--allow-host" in state.ready.message
    assert server.requests == []


def test_a_host_allowed_without_a_port_is_allowed_on_any(stack: Stack, tenant: Tenant) -> None:
    repository = stack.git_server(allowed=False).repository("kit", review_kit())
    stack.operator("--allow-host=127.0.0.1")
    tenant.install(repository).expect("InventoryNotAccepted")


@pytest.mark.usefixtures("operator")
def test_a_redirect_to_a_host_that_is_not_allowed_is_not_followed(
    stack: Stack, git: GitServer, repository: Repository, tenant: Tenant
) -> None:
    git.redirect_to = stack.git_server(allowed=False)
    tenant.install(repository).expect("PolicyDenied")
    assert git.requests
    assert git.redirect_to.requests == []


def test_a_redirect_to_an_allowed_host_is_followed_without_the_credentials(
    stack: Stack, git: GitServer, repository: Repository, tenant: Tenant
) -> None:
    git.redirect_to = stack.git_server()
    moved = git.redirect_to.repository("review-kit", review_kit())
    stack.operator()
    tenant.create_secret("login", {"bearerToken": "for-the-first-host"})
    state = tenant.install(repository, secret="login").expect("InventoryNotAccepted")
    assert state.candidate.revision == f"main@{moved.git('rev-parse', 'main')}"
    assert {request.authorization for request in git.redirect_to.requests} == {None}


def test_an_install_whose_host_is_no_longer_allowed_asks_it_nothing(
    accepted: Install, operator: Operator, git: GitServer
) -> None:
    operator.stop()
    operator.flags.clear()
    git.requests.clear()
    operator.start()
    conditions = accepted.reconcile().conditions.values()
    assert any("--allow-host" in condition.message for condition in conditions)
    assert git.requests == []

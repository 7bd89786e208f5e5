"""Private repositories, private CAs, and keeping tenants apart."""

import json

import pytest

from harness.cluster import Cluster
from harness.files import review_kit
from harness.git_server import GitServer
from harness.operator_process import Operator
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.waiting import wait_for

pytestmark = pytest.mark.usefixtures("operator")

LOGIN = {"username": "git", "password": "correct-horse"}
WRONG_LOGIN = {"username": "git", "password": "wrong-staple"}


@pytest.fixture
def git(stack: Stack) -> GitServer:
    """Here, the git server has a private CA and wants a password."""
    server = stack.git_server(tls=True)
    server.require_password(**LOGIN)
    return server


@pytest.fixture
def ca(cluster: Cluster) -> dict[str, str]:
    return {"ca.crt": cluster.authority.ca.read_text()}


def test_a_password_and_a_ca_from_a_secret_open_a_private_repository(
    repository: Repository, tenant: Tenant, ca: dict[str, str]
) -> None:
    tenant.create_secret("login", {**LOGIN, **ca})
    state = tenant.install(repository, secret="login").accept()
    assert tenant.download(state).keys() == review_kit().keys()


def test_a_bearer_token_does_too(
    repository: Repository, git: GitServer, tenant: Tenant, ca: dict[str, str]
) -> None:
    git.required_authorization = "Bearer read-only"
    tenant.create_secret("login", {"bearerToken": "read-only", **ca})
    tenant.install(repository, secret="login").expect("InventoryNotAccepted")


def test_without_the_ca_the_server_is_not_trusted_with_the_password(
    repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    tenant.create_secret("login", LOGIN)
    state = tenant.install(repository, secret="login").expect("FetchFailed")
    assert "certificate" in state.ready.message
    assert git.requests == []


def test_wrong_credentials_are_named_but_not_shown_and_what_is_accepted_stays_served(
    repository: Repository, operator: Operator, tenant: Tenant, ca: dict[str, str]
) -> None:
    tenant.create_secret("login", {**LOGIN, **ca})
    install = tenant.install(repository, secret="login")
    before = install.accept()
    tenant.edit_secret("login", WRONG_LOGIN)

    state = install.edit(ref=repository.commit(review_kit())).expect("FetchFailed")

    assert "401" in state.ready.message
    assert state.installed == before.installed
    assert tenant.request(state).code == 200
    shown = json.dumps([state.status, install.event("FetchFailed"), operator.process.output()])
    assert LOGIN["password"] not in shown
    assert WRONG_LOGIN["password"] not in shown


def test_creating_a_missing_secret_lets_the_fetch_go_on(
    repository: Repository, tenant: Tenant, neighbour: Tenant, ca: dict[str, str]
) -> None:
    neighbour.create_secret("acme-login", {**LOGIN, **ca})
    install = tenant.install(repository, secret="acme-login")
    assert "acme-login" in install.expect("FetchFailed").ready.message
    tenant.create_secret("acme-login", {**LOGIN, **ca})
    install.becomes("InventoryNotAccepted")


def test_each_edit_of_a_secret_is_tried_without_waiting_for_the_backoff(
    repository: Repository, git: GitServer, tenant: Tenant, ca: dict[str, str]
) -> None:
    git.required_authorization = "Bearer right"
    tenant.create_secret("login", {"bearerToken": "wrong", **ca})
    install = tenant.install(repository, secret="login")
    install.expect("FetchFailed")

    def try_token(token: str) -> None:
        tenant.edit_secret("login", {"bearerToken": token})
        sent = f"Bearer {token}"
        wait_for(sent, lambda: any(each.authorization == sent for each in git.requests))

    # After this many failures in a row, a doubling backoff alone would outlast the wait.
    for attempt in range(10):
        try_token(f"wrong-{attempt}")
    try_token("right")
    install.becomes("InventoryNotAccepted")


@pytest.mark.parametrize("login", [{}, WRONG_LOGIN], ids=["no password", "wrong password"])
@pytest.mark.parametrize("restart", [False, True], ids=["from memory", "from the store"])
def test_a_tenant_cannot_get_anothers_private_repository_from_a_cache(
    repository: Repository,
    operator: Operator,
    tenant: Tenant,
    neighbour: Tenant,
    ca: dict[str, str],
    login: dict[str, str],
    restart: bool,
) -> None:
    tenant.create_secret("login", {**LOGIN, **ca})
    private = tenant.install(repository, secret="login").accept().installed
    if restart:
        operator.stop()
        operator.start()

    neighbour.create_secret("login", {**login, **ca})
    install = neighbour.install(
        repository, secret="login", ref=private.revision, acceptInventory=private.digest
    )

    assert not {"installed", "candidate"} & install.expect("FetchFailed").status.keys()


def test_a_private_commit_cannot_be_had_by_naming_it_in_another_repository(
    repository: Repository, git: GitServer, tenant: Tenant, ca: dict[str, str]
) -> None:
    tenant.create_secret("login", {**LOGIN, **ca})
    private = tenant.install(repository, secret="login").accept().installed
    other = git.repository("other", review_kit())
    install = tenant.install(
        other, "other", secret="login", ref=private.revision, acceptInventory=private.digest
    )
    assert not {"installed", "candidate"} & install.expect("RevisionUnavailable").status.keys()


def test_one_tenants_ca_is_not_trusted_for_another(
    repository: Repository, git: GitServer, tenant: Tenant, neighbour: Tenant, ca: dict[str, str]
) -> None:
    git.required_authorization = None
    tenant.create_secret("ca", ca)
    shown = tenant.install(repository, secret="ca").expect("InventoryNotAccepted").candidate
    state = neighbour.install(repository, ref=shown.revision).expect("FetchFailed")
    assert "certificate" in state.ready.message

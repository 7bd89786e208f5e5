"""Who may download an artifact."""

from harness import web
from harness.cluster import Cluster
from harness.files import changed_hook, review_kit
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.stack import Stack
from harness.state import State
from harness.tenant import READER, Tenant


def url_of(state: State) -> str:
    return str(state.installed.artifact()["url"])


def test_a_token_for_either_audience_is_served_and_any_other_gets_401(
    accepted: Install, cluster: Cluster, tenant: Tenant
) -> None:
    url = url_of(accepted.state())
    tokens = {
        "for plugate": tenant.reader_token,
        "for the API server": cluster.token(tenant.namespace, READER),
        "for another service": cluster.token(tenant.namespace, READER, "another-service"),
        "made up": "not-a-token",
        "none": None,
    }
    assert {kind: web.get(url, token).code for kind, token in tokens.items()} == {
        "for plugate": 200,
        "for the API server": 200,
        "for another service": 401,
        "made up": 401,
        "none": 401,
    }


def test_a_reader_of_another_namespace_gets_403_whether_or_not_the_artifact_exists(
    accepted: Install, neighbour: Tenant
) -> None:
    state = accepted.state()
    assert neighbour.request(state).code == 403
    accepted.edit(acceptInventory=None).expect("InventoryNotAccepted")
    assert neighbour.request(state).code == 403


def test_an_artifact_cannot_be_had_under_the_name_of_another_namespace(
    accepted: Install, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    url = url_of(accepted.state())
    theirs = neighbour.install(repository, ref=repository.commit(changed_hook())).accept()
    assert neighbour.request(theirs).code == 200
    moved = url.replace(f"/{tenant.namespace}/", f"/{neighbour.namespace}/")
    assert moved != url
    assert web.get(moved, neighbour.reader_token).code == 404


def test_with_a_certificate_artifacts_are_served_over_tls(
    stack: Stack, repository: Repository, tenant: Tenant
) -> None:
    operator = stack.operator(tls=True)
    state = tenant.install(repository).accept()
    assert url_of(state).startswith(f"{operator.url}/")
    assert operator.url.startswith("https://")
    assert tenant.download(state).keys() == review_kit().keys()


def test_a_new_advertised_url_reaches_the_status(
    accepted: Install, operator: Operator, tenant: Tenant
) -> None:
    before = url_of(accepted.state())
    advertised = operator.url.replace("127.0.0.1", "localhost")
    operator.stop()
    operator.flags.append(f"--advertise-url={advertised}")
    operator.start()
    state = accepted.until("the new URL", lambda state: url_of(state) != before)
    assert url_of(state) == before.replace(operator.url, advertised)
    assert tenant.request(state).code == 200

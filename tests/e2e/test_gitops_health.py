"""What Flux and Argo CD make of each status that the operator really writes."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import deepcopy
from typing import NamedTuple

import pytest

from harness import cel, installs, manifests, sets
from harness.api import Json
from harness.argocd import ArgoCd
from harness.cluster import Cluster
from harness.files import MANIFEST, changed_hook, review_kit, text_file
from harness.fleet import FLUX
from harness.paths import EXAMPLES
from harness.policies import Policy
from harness.stack import Stack
from harness.state import State
from harness.status_rules import OPERATOR, kstatus, violations
from harness.watch import watch_installs, watch_sets


class Verdicts(NamedTuple):
    flux: str
    # Under the expressions of examples/flux, which are for installs only.
    lenient_flux: str | None
    argo_cd: str
    argo_cd_says: str


WAITING = Verdicts("InProgress", "InProgress", "Progressing", "Waiting for plugate")
EXPECTED = {
    "unseen": WAITING,
    "not accepted": Verdicts("Failed", "Current", "Degraded", "acceptInventory: sha256:"),
    "accepted, and unseen": WAITING,
    "installed": Verdicts("Current", "Current", "Healthy", "Installed: serving review-kit"),
    "update on offer": Verdicts("Current", "Current", "Healthy", "UpdateAvailable=True"),
    "suspended": Verdicts("Current", "Current", "Healthy", "Suspended: the source"),
    "suspended with work": Verdicts("Failed", "Failed", "Degraded", "Suspended: spec.suspend"),
    "changed": Verdicts("Failed", "Current", "Degraded", "InventoryChanged"),
    "wrong digest": Verdicts("Failed", "Failed", "Degraded", "InventoryChanged"),
    "denied": Verdicts("Failed", "Failed", "Degraded", "PolicyDenied"),
    "invalid spec": Verdicts("Failed", "Failed", "Degraded", "InvalidSpec"),
    "invalid plugin": Verdicts("Failed", "Failed", "Degraded", "InvalidPlugin"),
    "fetching": Verdicts("InProgress", "InProgress", "Progressing", "Progressing"),
    "fetch failed": Verdicts("InProgress", "InProgress", "Degraded", "FetchFailed"),
    "set unseen": WAITING._replace(lenient_flux=None),
    "set holding back": Verdicts("Current", None, "Healthy", "0 delivered and 1 held back"),
    "set delivering": Verdicts("Current", None, "Healthy", "1 delivered and 0 held back"),
    "set invalid": Verdicts("Failed", None, "Degraded", "InvalidSpec"),
}


def life_cycle(stack: Stack) -> Iterator[tuple[str, Json]]:
    api, git, tenant = stack.cluster.api, stack.git_server(), stack.tenant("life-cycle")
    repository = git.repository("review-kit", review_kit())
    install = tenant.install(repository)
    agents = sets.PluginSet(api, tenant.namespace).create(installs=[{}])
    of_set = f"{sets.collection(tenant.namespace)}/{agents.name}"
    yield "unseen", install.state().object
    yield "set unseen", api.get(of_set)

    stack.operator()
    refused = install.expect("InventoryNotAccepted")
    yield "not accepted", refused.object
    agents.until("the refusal", lambda status: status.get("heldBack"))
    yield "set holding back", api.get(of_set)
    lines = refused.lines_to_commit()
    of_install = f"{installs.collection(tenant.namespace)}/{install.name}"
    yield "accepted, and unseen", api.patch(of_install, {"spec": lines})
    yield "installed", install.expect("Installed").object
    agents.delivers(f"{tenant.namespace}/{install.name}")
    yield "set delivering", api.get(of_set)
    agents.edit(installs=[{"selector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}])
    agents.until("a verdict", bool)
    yield "set invalid", api.get(of_set)

    commit = repository.commit(changed_hook())
    yield "update on offer", install.reconcile().object
    yield "suspended", install.edit(suspend=True).expect("Installed").object
    broken = repository.commit({**review_kit(), MANIFEST: text_file("{")})
    yield "suspended with work", install.edit(ref=broken).expect("Suspended").object
    yield "invalid plugin", install.edit(suspend=None).expect("InvalidPlugin").object
    yield "changed", install.edit(ref=commit).expect("InventoryChanged").object
    install.edit(acceptInventory=f"sha256:{'0' * 64}")
    yield "wrong digest", install.expect("InventoryChanged").object

    install.edit(**lines).expect("Installed")
    policy = Policy(api).create(forbid={"kinds": ["hook"]})
    yield "denied", policy.denies(install, "forbid.kinds").object
    policy.delete()
    install.becomes("Installed")
    yield "invalid spec", install.edit(overlay={"skip": ["mcp:no"]}).expect("InvalidSpec").object

    git.require_password("git", "secret")
    with git.hanging():
        install.edit(overlay=None, source={"git": f"{git.url}/private.git"})
        yield "fetching", install.becomes("Progressing").object
    yield "fetch failed", install.becomes("FetchFailed").object


@pytest.fixture(scope="module")
def seen(cluster: Cluster) -> dict[str, Json]:
    with ExitStack() as cleanup:
        stack = Stack(cluster, cleanup)
        with watch_installs(cluster.api) as sightings, watch_sets(cluster.api) as of_sets:
            found = dict(life_cycle(stack))
    assert violations(state for _, state in (*sightings, *of_sets)) == []
    assert found.keys() == EXPECTED.keys()
    return found


def test_flux_fails_at_once_on_what_only_a_person_can_mend(seen: dict[str, Json]) -> None:
    verdicts = {name: kstatus(found) for name, found in seen.items()}
    assert verdicts == {name: expected.flux for name, expected in EXPECTED.items()}


def test_the_health_expression_lets_a_pending_review_pass_and_nothing_else(
    cluster: Cluster, seen: dict[str, Json]
) -> None:
    *_, kustomization = manifests.parse((FLUX / "cluster/team-b.yaml").read_text())
    (check,) = kustomization["spec"]["healthCheckExprs"]
    with cel.health_check(cluster, check) as verdict:
        verdicts = {
            name: verdict(found) if check.items() >= _kind(found).items() else None
            for name, found in seen.items()
        }
    assert verdicts == {name: expected.lenient_flux for name, expected in EXPECTED.items()}


def test_argo_cd_shows_each_failure_and_waits_on_none(seen: dict[str, Json]) -> None:
    (patch,) = manifests.parse((EXAMPLES / "argocd/argocd-cm.yaml").read_text())
    argo_cd = ArgoCd(patch["data"])
    for name, expected in EXPECTED.items():
        health = argo_cd.health(seen[name])
        assert health["status"] == expected.argo_cd, name
        assert expected.argo_cd_says in health["message"], name


def test_in_a_whole_life_the_operator_owns_the_status_and_nothing_else(
    seen: dict[str, Json],
) -> None:
    for last in (seen["fetch failed"], seen["set invalid"]):
        entries = last["metadata"]["managedFields"]
        owned = [set(each["fieldsV1"]) for each in entries if each["manager"] == OPERATOR]
        assert owned == [{"f:status"}]
        assert "finalizers" not in last["metadata"]
    assert seen["fetch failed"]["spec"].keys() == {"source", "ref", "acceptInventory"}
    assert seen["set delivering"]["spec"] == {"installs": [{}]}


def test_the_status_checker_knows_sets_and_sees_a_written_spec(seen: dict[str, Json]) -> None:
    unserved, drifted = deepcopy(seen["set delivering"]), deepcopy(seen["installed"])
    del unserved["status"]["revision"]
    drifted["metadata"]["managedFields"].append({"manager": OPERATOR, "fieldsV1": {"f:spec": {}}})
    first, second = violations([State(unserved), State(drifted)])
    assert "no revision" in first
    assert "drift" in second


def _kind(found: Json) -> Json:
    return {key: found[key] for key in ("apiVersion", "kind")}

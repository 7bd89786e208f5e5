"""How fast a PluginPolicy takes a plugin away, and what it must leave alone."""

import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import web
from harness.api import Json
from harness.cluster import Cluster
from harness.files import prompts_only
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import CRDS, EXAMPLES, plugate
from harness.policies import Policy
from harness.repository import Repository
from harness.sets import PluginSet, read_index
from harness.stack import Stack
from harness.tenant import Tenant
from harness.waiting import wait_for

ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/plugate"


def test_a_revocation_reaches_40_namespaces_and_a_sidecar_within_10_seconds(
    stack: Stack,
    operator: Operator,
    git: GitServer,
    repository: Repository,
    tenant: Tenant,
    accepted: Install,
    tmp_path: Path,
) -> None:
    cluster, digest = stack.cluster, accepted.state().installed.digest
    others = [stack.tenant(f"{tenant.namespace}-{number}") for number in range(39)]
    fleet = [accepted, *(other.install(repository, acceptInventory=digest) for other in others)]
    tenant.install(git.repository("prompts", prompts_only()), "prompts").accept()
    for install in fleet:
        install.expect("Installed")
    fleet[1].edit(suspend=True).expect("Installed")
    PluginSet(cluster.api, tenant.namespace).create(installs=[{}])
    (tmp_path / "token").write_text(tenant.reader_token)
    command = [str(plugate()), "sync", "agents", "-n", tenant.namespace, "--watch"]
    command += [f"--dir={tmp_path}/out", f"--url={operator.url}", f"--token-file={tmp_path}/token"]
    sidecar = cluster.sandbox.start(command, {}, tmp_path / "log")
    plugin = tmp_path / "out/current/plugins/review-kit"
    sidecar.wait_until(plugin.exists)

    with git.hanging():
        accepted.request_reconcile()
        git.wait_until_a_request_hangs()
        started = time.monotonic()
        cluster.kubectl("apply", "-f", EXAMPLES / "policy/revoke.yaml")
        policy = Policy(cluster.api, "revoke-review-kit")
        sidecar.wait_until(lambda: not plugin.exists())
        for install in fleet:
            policy.denies(install, "revoke.plugins")
        took = time.monotonic() - started
    print(f"the revocation took {took:.2f} s")
    assert took < 10
    assert plugin.with_name("prompts").exists()
    accepted.event("Withdrawn")

    policy.delete()
    sidecar.wait_until(plugin.exists)
    fleet[1].becomes("Installed")
    assert sidecar.stop(signal.SIGTERM) == 0


@contextmanager
def operator_without(cluster: Cluster, resource: str) -> Iterator[None]:
    """Take the operator's rights on one resource away for a while."""
    rules: list[Json] = cluster.api.get(ROLE)["rules"]
    fewer = [
        {**rule, "resources": [it for it in rule["resources"] if it != resource]}
        for rule in rules
        if rule["resources"] != [resource]
    ]
    cluster.api.patch(ROLE, {"rules": fewer})
    try:
        yield
    finally:
        cluster.api.patch(ROLE, {"rules": rules})


def excuse_refusals(operator: Operator) -> None:
    """The `stack` fixture would take them for a gap in rbac.yaml."""
    operator.stop()
    operator.log.write_text(operator.log.read_text().replace("is forbidden", "is refused"))


def test_the_server_does_not_wait_for_the_status(
    cluster: Cluster, operator: Operator, tenant: Tenant, accepted: Install
) -> None:
    served = accepted.state()
    assert tenant.request(served).code == 200
    with operator_without(cluster, "plugininstalls/status"):
        policy = Policy(cluster.api).create(forbid={"kinds": ["hook"]})
        wait_for("the withdrawal", lambda: tenant.request(served).code == 404)
        wait_for("the refused write", lambda: "is forbidden" in operator.process.output())
        assert accepted.state().status == served.status
    policy.denies(accepted, "forbid.kinds")
    excuse_refusals(operator)


@pytest.mark.parametrize("unlisted", ["pluginpolicies", "namespaces"])
def test_a_restart_waits_for_its_lists_and_writes_nothing(
    cluster: Cluster, operator: Operator, tenant: Tenant, accepted: Install, unlisted: str
) -> None:
    served, token, writes = accepted.state(), tenant.reader_token, cluster.status_writes()
    selector = {"matchExpressions": [{"key": "exempt", "operator": "DoesNotExist"}]}
    Policy(cluster.api).create(namespaceSelector=selector, revoke={"plugins": ["another"]})
    assert tenant.request(served).code == 200
    operator.stop()
    with operator_without(cluster, unlisted):
        operator.start(until="/healthz")
        operator.process.wait_until(lambda: "is forbidden" in operator.process.output())
        operator.process.wait_until(lambda: operator.process.output().count("installs=") == 2)
        index = f"{operator.url}/sets/{tenant.namespace}/-/claude-code/index.json"
        assert (tenant.request(served).code, web.get(index, token).code) == (503, 503)
    wait_for("the artifact", lambda: tenant.request(served).code == 200)
    assert cluster.status_writes() == writes
    excuse_refusals(operator)


def test_another_plugins_revocation_interrupts_no_fetch(
    cluster: Cluster, git: GitServer, tenant: Tenant, accepted: Install
) -> None:
    other = git.repository("prompts", prompts_only())
    with git.hanging():
        slow = tenant.install(other, "slow")
        git.wait_until_a_request_hangs()
        Policy(cluster.api).create(revoke={"plugins": ["review-kit"]}).denies(
            accepted, "revoke.plugins"
        )
    slow.expect("InventoryNotAccepted")
    asked = [it.wants_pack for it in git.requests if "prompts.git/git-upload-pack" in it.path]
    assert asked == [False, True], "one listing and one fetch"


def test_what_the_store_has_lost_is_not_served_until_it_is_checked(
    cluster: Cluster, operator: Operator, git: GitServer, tenant: Tenant, accepted: Install
) -> None:
    served = accepted.state()
    operator.stop()
    shutil.rmtree(operator.storage / "trees")
    Policy(cluster.api).create(revoke={"packages": ["npm:another"]})
    with git.hanging():
        operator.start()
        assert tenant.request(served).code == 503
    wait_for("the artifact", lambda: tenant.request(served).code == 200)


def test_a_set_holds_back_what_its_own_namespace_may_not_have(
    cluster: Cluster,
    operator: Operator,
    git: GitServer,
    tenant: Tenant,
    neighbour: Tenant,
    accepted: Install,
) -> None:
    member = f"{tenant.namespace}/kit"
    served = accepted.edit(shareWith={}).expect("Installed")
    imported = PluginSet(cluster.api, neighbour.namespace)
    imported.create(imports=[{"namespace": tenant.namespace}]).delivers(member)
    policy = Policy(cluster.api).create(
        namespaceSelector={"matchLabels": {"strict": neighbour.namespace}},
        allow={"sources": [git.host]},
        forbid={"kinds": ["hook"]},
    )
    namespace = f"/api/v1/namespaces/{neighbour.namespace}"
    cluster.api.patch(namespace, {"metadata": {"labels": {"strict": neighbour.namespace}}})
    (held,) = imported.delivers()["heldBack"]
    assert held["reason"] == "PolicyDenied"
    assert held["message"] == "denied by the PluginPolicy base, rule forbid.kinds"
    folder = f"{operator.url}/sets/{neighbour.namespace}/agents/claude-code"
    assert read_index(folder, neighbour.reader_token)["plugins"] == []
    assert tenant.request(served).code == 200

    policy.edit(forbid=None)
    imported.delivers(member)
    accepted.until("the check for importers", lambda state: "commits" in state.status)


def test_a_cluster_without_the_crd_has_no_policies(
    stack: Stack, repository: Repository, tenant: Tenant
) -> None:
    cluster, crd = stack.cluster, CRDS / "pluginpolicies.yaml"
    cluster.kubectl("delete", "-f", crd)
    try:
        operator = stack.operator()
        install = tenant.install(repository)
        install.accept()
    finally:
        cluster.kubectl("apply", "-f", crd)
        cluster.kubectl("wait", "--for=condition=Established", "-f", crd)
    Policy(cluster.api).create(forbid={"kinds": ["mcp"]}).denies(install, "forbid.kinds")
    assert operator.process.output().count("no PluginPolicy CRD") == 1

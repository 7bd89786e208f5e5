"""Dividing the work: by label, and by namespace."""

import json

import pytest

from harness import installs, sets, web
from harness.api import Json
from harness.cluster import Cluster
from harness.commands import run
from harness.installs import Install
from harness.paths import plugate
from harness.policies import Policy
from harness.replicas import LEASES, SHARD, Replicas
from harness.repository import Repository
from harness.sets import PluginSet, read_index
from harness.stack import Stack
from harness.tenant import Tenant
from harness.waiting import wait_for

RBAC = "/apis/rbac.authorization.k8s.io/v1"
CLUSTER_WIDE = {"pluginpolicies", "namespaces", "tokenreviews", "subjectaccessreviews"}


def path_of(install: Install) -> str:
    return f"{installs.collection(install.namespace)}/{install.name}"


def move(install: Install, shard: str | None) -> None:
    install.api.patch(path_of(install), {"metadata": {"labels": {SHARD: shard}}})


def test_each_shard_writes_its_own_and_a_new_label_hands_over(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    plain, blue = replicas.leader(), replicas.leader("--shard=blue")
    leases = {lease["metadata"]["name"] for lease in cluster.api.get(LEASES)["items"]}
    assert leases == {"plugate", "plugate-blue"}
    install = tenant.install(repository)
    served = install.accept()
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=[{}])
    ours.delivers(f"{tenant.namespace}/kit")
    assert blue.request(tenant, served) == 200

    writes = cluster.status_writes()
    move(install, "blue")
    install.reconcile()
    assert cluster.status_writes() == writes + 1
    install.edit(acceptInventory=None).expect("InventoryNotAccepted")
    ours.delivers()
    wait_for("the withdrawal", lambda: plain.request(tenant, served) == 404)

    labels = {"metadata": {"labels": {SHARD: "blue"}}}
    cluster.api.patch(f"{sets.collection(tenant.namespace)}/agents", labels)
    plain.operator.stop()
    install.accept()
    ours.delivers(f"{tenant.namespace}/kit")
    blue.operator.stop()
    assert [action for action, *_ in plain.audit()] == ["refused", "installed"]
    assert [action for action, *_ in blue.audit()] == ["withdrawn", "installed"]


def test_a_shard_without_an_operator_escapes_no_withdrawal(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    replica, install = replicas.start(), tenant.install(repository)
    served = install.accept()
    move(install, "nobody")

    def answers(code: int) -> None:
        wait_for(str(code), lambda: replica.request(tenant, served) == code)
        index = read_index(replica.folder(tenant), tenant.reader_token)
        assert len(index["plugins"]) == (code == 200)

    install.edit(acceptInventory=None)
    answers(404)
    install.edit(acceptInventory=served.installed.digest)
    answers(200)
    policy = Policy(cluster.api).create(forbid={"kinds": ["hook"]})
    answers(404)
    policy.delete()
    answers(200)
    assert replica.metric("plugate_installs", tenant=tenant.namespace, reason="Pending") == 1

    # The five minutes for fetching another inventory must not start anew with each restart.
    install.edit(acceptInventory=f"sha256:{'0' * 64}")
    replica.operator.stop()
    replica.operator.start()
    assert replica.request(tenant, served) == 404
    assert install.state().status == served.status


def test_a_tool_has_one_owner_across_shards(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    replicas.start()
    replicas.start("--shard=blue")
    owner = tenant.install(repository, "z", targets=["oz0"])
    served = owner.accept()
    manifest = installs.manifest(tenant.namespace, "a", served.object["spec"])
    manifest["metadata"]["labels"] = {SHARD: "blue"}
    cluster.api.create(installs.collection(tenant.namespace), manifest)
    rival = tenant.existing("a")
    assert "PluginInstall z" in rival.expect("ToolClash").ready.message

    # What a third shard would have written, had it decided in the same instant as the owner's.
    move(rival, "green")
    raced = rival.state().object
    raced["status"] = json.loads(
        json.dumps(served.status).replace('Generation": 2', 'Generation": 1')
    )
    cluster.kubectl("replace", "--subresource=status", "-f", "-", stdin=json.dumps(raced))
    yielded = owner.becomes("ToolClash")
    assert "PluginInstall a" in yielded.ready.message
    assert "installed" not in yielded.status

    move(rival, "blue")
    assert rival.reconcile().reason == "Installed"
    rival.delete()
    owner.becomes("Installed")


def account_for(cluster: Cluster, *tenants: Tenant) -> dict[str, str]:
    """The environment of an operator that has rbac.yaml's namespaced rights only in `tenants`."""
    name = home = tenants[0].namespace
    cluster.api.create(f"/api/v1/namespaces/{home}/serviceaccounts", {"metadata": {"name": name}})
    rules: list[Json] = cluster.api.get(f"{RBAC}/clusterroles/plugate")["rules"]
    shared = [{**it, "resources": sorted(CLUSTER_WIDE & set(it["resources"]))} for it in rules]
    role = {"metadata": {"name": name}, "rules": [it for it in shared if it["resources"]]}
    cluster.api.create(f"{RBAC}/clusterroles", role)

    def bind(collection: str, role: str) -> None:
        subjects = [{"kind": "ServiceAccount", "name": name, "namespace": home}]
        reference = {"kind": "ClusterRole", "name": role}
        binding = {"metadata": {"name": name}, "roleRef": reference, "subjects": subjects}
        cluster.api.create(f"{RBAC}/{collection}", binding)

    bind("clusterrolebindings", name)
    token = cluster.token(home, name)
    for tenant in tenants:
        bind(f"namespaces/{tenant.namespace}/rolebindings", "plugate")
    last = cluster.api.url + installs.collection(tenants[-1].namespace)
    wait_for("its rights", lambda: web.get(last, token, cluster.api.tls).code == 200)
    return {"KUBECONFIG": str(cluster.write_kubeconfig(name, token))}


def test_roles_in_the_named_namespaces_are_enough_and_no_other_is_touched(
    replicas: Replicas, stack: Stack, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    cluster, stranger = stack.cluster, stack.tenant(f"{tenant.namespace}-stranger")
    ignored = stranger.install(repository)
    flags = (f"--namespace={it.namespace}" for it in (tenant, neighbour))
    replica = replicas.start(*flags, env=account_for(cluster, tenant, neighbour))

    install = tenant.install(repository, secret="login", shareWith={})
    install.expect("FetchFailed")
    tenant.create_secret("login", {"username": "me", "password": "unused"})
    install.becomes("InventoryNotAccepted")
    assert replica.request(tenant, install.accept()) == 200
    imports = [{"namespace": tenant.namespace}]
    PluginSet(cluster.api, neighbour.namespace).create(imports=imports).delivers(
        f"{tenant.namespace}/kit"
    )

    maps = f"/api/v1/namespaces/{neighbour.namespace}/configmaps"
    cluster.api.create(maps, {"metadata": {"name": "rules"}, "data": {"tone.md": "Be brief."}})
    rules = neighbour.create("rules", {"source": {"configMap": "rules"}})
    first = rules.expect("InventoryNotAccepted").candidate.revision
    cluster.api.patch(f"{maps}/rules", {"data": {"tone.md": "Be kind."}})
    rules.until("the edit", lambda state: state.candidate.revision != first)

    # An empty set would have clients remove what another operator gave them.
    answer = web.get(f"{replica.folder(stranger)}/index.json", stranger.reader_token)
    assert (answer.code, b"--namespace" in answer.body) == (404, True)
    assert ignored.state().status == {"observedGeneration": -1}


@pytest.mark.parametrize(
    ("flag", "mend"),
    [
        ("--shard=Blue", "lower-case"),
        ("--shard=", "lower-case"),
        ("--namespace=a,b", "lower-case"),
        ("--lease-namespace=ns", "--leader-elect"),
        ("--lease-duration=1s", "from 2s to 1h"),
    ],
)
def test_a_wrong_flag_says_what_it_takes(flag: str, mend: str) -> None:
    assert mend in run(plugate(), "operator", "--storage=unused", flag, env={}, exit_code=2).stderr

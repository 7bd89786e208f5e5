"""examples/policy works as it is written. test_policy_revocation.py applies revoke.yaml."""

from dataclasses import replace

import pytest

from harness import installs
from harness.api import ApiError
from harness.cluster import Cluster
from harness.git_server import GitServer
from harness.installs import Install
from harness.paths import EXAMPLES
from harness.policies import Policy
from harness.tenant import Tenant
from harness.waiting import wait_for


def test_the_baseline_holds_for_labelled_namespaces(
    cluster: Cluster, git: GitServer, tenant: Tenant, accepted: Install
) -> None:
    baseline = (EXAMPLES / "policy/baseline.yaml").read_text()
    cluster.kubectl("apply", "-f", "-", stdin=baseline)
    assert "Ask the platform team" in cluster.kubectl("get", "pluginpolicies").stdout
    assert accepted.reconcile().reason == "Installed"
    cluster.kubectl("label", "namespace", tenant.namespace, "plugins.example.com/tier=production")
    Policy(cluster.api, "baseline").denies(accepted, "allow.sources")
    cluster.kubectl("apply", "-f", "-", stdin=baseline.replace("git.example.com/acme", git.host))
    accepted.becomes("Installed")


def test_only_holders_of_the_verb_may_accept(cluster: Cluster, tenant: Tenant) -> None:
    one, another = (f"sha256:{digit * 64}" for digit in "12")
    admission = EXAMPLES / "policy/accept-verb.yaml"
    tenant.kubectl("create", "serviceaccount", "author")
    account = f"--serviceaccount={tenant.namespace}:author"
    tenant.kubectl("create", "role", "author", "--verb=create,patch", "--resource=plugininstalls")
    tenant.kubectl("create", "rolebinding", "author", "--role=author", account)
    api = replace(cluster.api, token=cluster.token(tenant.namespace, "author"))
    authors = Install(api, tenant.namespace, "kit")
    unaccepted = {"source": {"configMap": "kit"}}
    spec = {**unaccepted, "acceptInventory": one}
    admins = tenant.create("kit", spec)

    def may_accept() -> bool:
        admins.edit(acceptInventory=one)
        try:
            authors.edit(acceptInventory=another)
        except ApiError as refusal:
            if "needs the verb accept" not in str(refusal):
                raise
            return False
        return True

    cluster.kubectl("apply", "-f", admission)
    try:
        wait_for("the admission policy", lambda: not may_accept())
        authors.edit(interval="1h").edit(acceptInventory=None)
        with pytest.raises(ApiError, match="needs the verb accept"):
            authors.edit(acceptInventory=one)
        collection = installs.collection(tenant.namespace)
        with pytest.raises(ApiError, match="needs the verb accept"):
            api.create(collection, installs.manifest(tenant.namespace, "new", spec))
        api.create(collection, installs.manifest(tenant.namespace, "new", unaccepted))
        tenant.kubectl("create", "rolebinding", "accept", "--clusterrole=plugate-acceptor", account)
        wait_for("the binding", may_accept)
    finally:
        cluster.kubectl("delete", "-f", admission)

"""The chart on a cluster of its own. Its pods run in the image's root, as their manifests say."""

import base64
import json
import re
import shutil
import signal
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness import installs, tools
from harness.bucket import Bucket, Minio
from harness.cluster import Cluster
from harness.commands import run
from harness.files import MANIFEST, changed_hook, prompts_only, review_kit, unpack
from harness.git_server import GitServer
from harness.helm import CHART, IMAGE, helm, objects
from harness.installs import Install
from harness.paths import CRDS, ROOT
from harness.pods import Node, Pod
from harness.policies import Policy
from harness.release import Release
from harness.sandbox import open_sandbox
from harness.sets import PluginSet
from harness.stack import Stack
from harness.state import State
from harness.status_rules import kstatus
from harness.tenant import Tenant
from harness.upstream.archives import tar_gz
from harness.upstream.flux import Flux, define_git_repository
from harness.upstream.web_server import WebServer
from harness.waiting import wait_for

SHARD = "plugate.dev/shard"
ARGS = "/spec/template/spec/containers/0/args/-"


@pytest.fixture(scope="module")
def cluster() -> Iterator[Cluster]:
    """With nothing of plugate's in it."""
    with open_sandbox() as sandbox:
        cluster = Cluster(sandbox)
        rbac = "clusterrolebinding,clusterrole,rolebinding,role"
        cluster.kubectl("delete", rbac, "-A", "--selector=app.kubernetes.io/name=plugate")
        cluster.kubectl("delete", "-f", CRDS)
        define_git_repository(cluster)
        Release(cluster, "gate").create_namespace()
        yield cluster


@dataclass(frozen=True)
class Site:
    stack: Stack
    node: Node
    release: Release
    git: GitServer
    flux: Flux
    cleanup: ExitStack

    @property
    def args(self) -> list[str]:
        return [f"--allow-host=localhost:{self.git.server_port}", self.flux.flag]

    def tenant(self) -> Tenant:
        return self.stack.tenant(f"team-{uuid.uuid4().hex[:8]}")

    def run(self, deployment: str = "plugate") -> Pod:
        return self.node.run(self.release.namespace, deployment)

    def install(self, tenant: Tenant, name: str = "kit") -> Install:
        """Of a private repository, from a server that the image's authorities vouch for."""
        repository = self.git.repository(f"{tenant.namespace}/{name}", review_kit())
        repository.url = repository.url.replace("127.0.0.1", "localhost")
        tenant.create_secret(name, {"username": "robot", "password": "sesame"})
        return tenant.install(repository, name, secret=name)

    def whole_job(self, tenant: Tenant, pods: list[Pod], authority: str) -> State:
        """Use each right of the operator's. Returns the state of an install that stays served."""
        api, namespace = self.stack.cluster.api, tenant.namespace
        install = self.install(tenant)
        install.expect("InventoryNotAccepted")
        state = install.accept()
        install.event("Installed")
        assert all(serves(pod, tenant, state, authority) for pod in pods)

        mapped = tenant.create("mapped", {"source": {"configMap": "kit"}})
        mapped.expect("FetchFailed")
        archive = {"kit.tar.gz": base64.b64encode(tar_gz(prompts_only())).decode()}
        config_map = {"metadata": {"name": "kit"}, "binaryData": archive}
        api.create(f"/api/v1/namespaces/{namespace}/configmaps", config_map)
        mapped.becomes("InventoryNotAccepted")
        mapped.accept()

        self.flux.create(namespace, "kit")
        self.flux.report(namespace, "kit", self.flux.store(namespace, "kit", changed_hook()))
        fluxed = tenant.create("fluxed", {"source": {"flux": "GitRepository/kit"}})
        fluxed.becomes("InventoryNotAccepted")

        agents = PluginSet(api, namespace).create(installs=[{}])
        agents.delivers(f"{namespace}/kit", f"{namespace}/mapped")
        selector = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
        policy = Policy(api).create(namespaceSelector=selector, forbid={"kinds": ["hook"]})
        policy.denies(install, "forbid.kinds")
        agents.delivers(f"{namespace}/mapped")
        policy.delete()
        assert all(pod.passes("livenessProbe") for pod in pods)
        return install.becomes("Installed")


def serves(pod: Pod, tenant: Tenant, state: State, authority: str) -> bool:
    def download() -> bytes:
        # A pod that did not write the status sees it a moment later.
        answer = pod.get(state.installed.artifact()["url"], tenant.reader_token, authority)
        return answer.body if answer.code == 200 else b""

    return MANIFEST in unpack(wait_for("the download", download))


@pytest.fixture
def site(cluster: Cluster) -> Iterator[Site]:
    node, release = Node(cluster), Release(cluster, "gate")
    with ExitStack() as cleanup:
        cleanup.callback(release.uninstall)
        stack = Stack(cluster, cleanup)
        git, web = stack.git_server(tls=True), WebServer(cluster.sandbox.folder("flux"))
        git.require_password("robot", "sesame")
        cleanup.callback(web.server_close)
        cleanup.callback(cluster.api.delete, "/apis/coordination.k8s.io/v1/namespaces/gate/leases")
        cleanup.callback(node.stop)
        yield Site(stack, node, release, git, Flux(cluster, web), cleanup)
    log = "".join(pod.process.output() for pod in node.pods)
    print(log[-6000:])
    assert "is forbidden" not in log, "the operator needs more than the chart gives it"


def older_chart(folder: Path) -> Path:
    """With a CRD that differs in its names and in its schema."""
    older = Path(shutil.copytree(CHART, folder / "older"))
    crd = older / "files/crds/pluginsets.yaml"
    text = crd.read_text().replace("- pset", "- older")
    crd.write_text(text.replace("name: Ready", "name: Older"))
    return older


def short_names(cluster: Cluster) -> list[str]:
    crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    return list(cluster.api.get(f"{crds}/pluginsets.plugate.dev")["spec"]["names"]["shortNames"])


def test_the_default_release_works_through_an_upgrade_and_an_uninstall(
    site: Site, cluster: Cluster, tmp_path: Path
) -> None:
    release, tenant = site.release, site.tenant()
    dry_run = ("install", "plugate", CHART, f"--set=image={IMAGE}", "--dry-run=server", "-ngate")
    assert "plugate-tls" in helm(*dry_run, kubeconfig=cluster.kubeconfig).stdout
    assert "Warning" not in release.apply(older_chart(tmp_path), args=site.args).stderr
    authority = release.authority(token=cluster.token("gate", "plugate"))
    pod = site.run()
    state = site.whole_job(tenant, [pod], authority)
    assert release.leader()

    run(ROOT / ".ci/release-files", IMAGE, tmp_path)
    (package,) = tmp_path.glob("plugate-*.tgz")
    release.apply(package, args=site.args, tls={"caNamespaces": [tenant.namespace]})
    assert short_names(cluster) == ["pset"]
    assert release.authority(tenant.namespace) == authority
    refusal = release.apply(advertiseUrl="https://plugins.example.com", exit_code=1).stderr
    assert "was not made for plugins.example.com: delete the Secret" in refusal

    pod.stop()
    shutil.rmtree(site.git.root)
    release.uninstall()
    assert tenant.existing("kit").state().reason == "Installed"
    # No controller here takes the finalizer off a claim that is being deleted.
    claim = cluster.api.get("/api/v1/namespaces/gate/persistentvolumeclaims/plugate-store")
    assert "deletionTimestamp" not in claim["metadata"]
    assert release.authority(tenant.namespace) == authority
    release.apply(args=site.args, tls={"caNamespaces": [tenant.namespace]})
    pod = site.run()
    assert serves(pod, tenant, state, authority)

    pod.stop()
    cluster.kubectl("-ngate", "delete", "secret/plugate-tls")
    release.apply(args=site.args, advertiseUrl="https://plugins.example.com")
    pod = site.run()
    state = tenant.existing("kit").until(
        "the new URL", lambda state: "example.com" in state.installed.artifact()["url"]
    )
    assert serves(pod, tenant, state, release.authority())


def test_replicas_and_shards_share_a_bucket(site: Site, cluster: Cluster) -> None:
    release, tenant = site.release, site.tenant()
    release.apply()
    bucket = Bucket(Minio(cluster.sandbox), cluster.sandbox, site.cleanup)
    keys = {name: value for name, value in bucket.environment().items() if name != "TMPDIR"}
    secret = {"metadata": {"name": "keys"}, "stringData": keys}
    cluster.api.create("/api/v1/namespaces/gate/secrets", secret)
    storage = {"bucket": bucket.url, "secretName": "keys"}
    release.apply(args=site.args, replicas=2, shards=["big"], storage=storage)
    pods = [site.run(), site.run(), site.run("plugate-big")]
    site.whole_job(tenant, pods, release.authority())

    sharded = site.install(tenant, "sharded")
    tenant.kubectl("label", "plugininstall/sharded", f"{SHARD}=big")
    state = sharded.accept()
    assert all(serves(pod, tenant, state, release.authority()) for pod in pods)
    assert "" != release.leader() != release.leader("plugate-big") != ""

    budget = cluster.api.get("/apis/policy/v1/namespaces/gate/poddisruptionbudgets/plugate")
    service = cluster.api.get("/api/v1/namespaces/gate/services/plugate")
    for selector in (budget["spec"]["selector"]["matchLabels"], service["spec"]["selector"]):
        assert all(selector.items() <= pod.labels.items() for pod in pods)


def test_two_releases_keep_to_their_own_namespaces(site: Site, cluster: Cluster) -> None:
    ours, theirs = site.tenant(), site.tenant()
    site.release.apply(args=site.args, namespaces=[ours.namespace])
    pod = site.run()
    unseen = site.install(theirs)
    site.whole_job(ours, [pod], site.release.authority(ours.namespace))
    assert unseen.state().status == {"observedGeneration": -1}
    assert may(cluster, "gate:plugate", "get", "secrets", ours.namespace)
    assert not may(cluster, "gate:plugate", "get", "secrets", theirs.namespace)
    assert not may(cluster, "gate:plugate", "get", "secrets", "gate")

    second, crds = Release(cluster, "other").create_namespace(), {"install": False}
    for overlap in ([], [ours.namespace, theirs.namespace]):
        refusal = second.apply(crds=crds, namespaces=overlap, exit_code=1).stderr
        assert "the release plugate in gate watches the same namespaces" in refusal
    beside = Release(cluster, "gate", "beside").apply(namespaces=[theirs.namespace], exit_code=1)
    assert "holds the same Lease" in beside.stderr

    second.apply(crds=crds, args=site.args, namespaces=[theirs.namespace])
    try:
        pod = site.node.run("other", "plugate")
        assert serves(pod, theirs, unseen.accept(), second.authority(theirs.namespace))
        pod.stop()
    finally:
        second.uninstall()


def may(cluster: Cluster, account: str, verb: str, resource: str, namespace: str) -> bool:
    """Whether RBAC lets the account NAMESPACE:NAME do this to RESOURCE[/SUBRESOURCE]."""
    resource, _, subresource = resource.partition("/")
    groups = {"secrets": "", "leases": "coordination.k8s.io"}
    asked = {"verb": verb, "resource": resource, "subresource": subresource, "namespace": namespace}
    spec = {
        "user": f"system:serviceaccount:{account}",
        "resourceAttributes": {**asked, "group": groups.get(resource, "plugate.dev")},
    }
    review = cluster.api.create(
        "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
    )
    return bool(review["status"]["allowed"])


def test_each_account_has_its_rights_and_no_more(site: Site, cluster: Cluster) -> None:
    tenant = site.tenant()
    namespace = tenant.namespace
    site.release.apply(admissionPolicy={"enabled": True})
    command = [str(tools.program("kube-controller-manager")), f"--kubeconfig={cluster.kubeconfig}"]
    command += ["--controllers=clusterrole-aggregation", "--leader-elect=false", "--secure-port=0"]
    aggregator = cluster.sandbox.start(command, {}, cluster.sandbox.folder("roles") / "log")
    for role in ("view", "edit", "admin"):
        account = f"--serviceaccount={namespace}:{role}"
        tenant.kubectl("create", "rolebinding", role, f"--clusterrole={role}", account)
    for role, verb in (("view", "get"), ("edit", "create"), ("admin", "create")):
        aggregator.wait_until(
            partial(may, cluster, f"{namespace}:{role}", verb, "pluginsets", namespace)
        )
    aggregator.stop(signal.SIGKILL)

    reads = {"get", "list", "watch"}
    writes = {"create", "update", "patch", "delete", "deletecollection"}

    def verbs(account: str, resource: str, where: str = namespace) -> set[str]:
        asked = (*reads, *writes, "accept")
        return {verb for verb in asked if may(cluster, account, verb, resource, where)}

    for role, allowed in (("view", reads), ("edit", reads | writes), ("admin", reads | writes)):
        for kind in ("plugininstalls", "pluginsets"):
            assert verbs(f"{namespace}:{role}", kind) == allowed
            assert verbs(f"{namespace}:{role}", f"{kind}/status") == set()
        assert verbs(f"{namespace}:{role}", "pluginpolicies") == set()
    for kind in ("plugininstalls", "pluginsets", "pluginpolicies", "secrets"):
        assert verbs("gate:plugate", kind) == reads
    assert verbs("gate:plugate", "leases") == set()

    admin = f"--as=system:serviceaccount:{namespace}:admin"
    spec = {"source": {"configMap": "kit"}, "acceptInventory": f"sha256:{'1' * 64}"}
    accepted = json.dumps(installs.manifest(namespace, "kit", spec))
    refusal = tenant.kubectl(admin, "create", "-f", "-", stdin=accepted, exit_code=1)
    assert "needs the verb accept" in refusal.stderr
    binding = ("rolebinding", "own", "--clusterrole=plugate-acceptor", "--user=anybody")
    assert "not currently held" in tenant.kubectl(admin, "create", *binding, exit_code=1).stderr


def follow(page: str, heading: str, cluster: Cluster, folder: Path, block: int = 0) -> None:
    """Run a block of shell under a heading of the docs."""
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    script = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[block]
    programs = (tools.program("kubectl"), tools.jq(), tools.helm())
    path = ":".join([*(str(program.parent) for program in programs), "/usr/bin", "/bin"])
    env = {"PATH": path, "KUBECONFIG": str(cluster.kubeconfig), "HOME": str(folder)}
    run("bash", "-euo", "pipefail", "-c", script, env=env, cwd=folder)


def run_plain(site: Site) -> Pod:
    """With the flags that this site needs."""
    flags = [{"op": "add", "path": ARGS, "value": flag} for flag in site.args]
    patch = ("patch", "deployment/plugate", "--type=json", f"--patch={json.dumps(flags)}")
    assert IMAGE in site.stack.cluster.kubectl("-n", "plugate-system", *patch, "-oyaml").stdout
    return site.node.run("plugate-system", "plugate")


@pytest.fixture
def plain(site: Site, cluster: Cluster, tmp_path: Path) -> Iterator[Release]:
    """What kubectl alone installed from a checkout in `tmp_path`, and Helm may take over."""
    cluster.kubectl("delete", "--ignore-not-found", "-f", CRDS)
    for name in ("crds", "charts"):
        shutil.copytree(ROOT / name, tmp_path / name)
    follow("installing.md", "Without Helm", cluster, tmp_path)
    release = Release(cluster, "plugate-system")
    yield release
    site.node.stop()
    release.uninstall()
    rest = ("secret/plugate-tls", "configmap/plugate-ca", "deployment/plugate", "lease/plugate")
    cluster.kubectl("-n", release.namespace, "delete", "--ignore-not-found", *rest)


def test_a_restore_brings_back_statuses_and_leaves_the_specs_to_git(
    site: Site, plain: Release, cluster: Cluster, tmp_path: Path
) -> None:
    tenant, authority, pod = site.tenant(), plain.authority(), run_plain(site)
    cluster.kubectl("-n", plain.namespace, "create", "serviceaccount", "default")
    cluster.kubectl("create", "--dry-run=server", "-f", ROOT / "examples/kubectl/store-shell.yaml")
    first = site.install(tenant, "deleted").accept()
    spec, path = first.object["spec"], urlsplit(first.installed.artifact()["url"]).path
    for host in ("localhost", "127.0.0.1"):  # As through a port-forward.
        assert pod.get(f"https://{host}{path}", tenant.reader_token, authority).code == 200

    def apply(name: str, **edits: object) -> Install:
        fields = {key: value for key, value in {**spec, **edits}.items() if value}
        how = [] if name == "client-side" else ["--server-side", "--field-manager=git"]
        manifest = json.dumps(installs.manifest(tenant.namespace, name, fields))
        tenant.kubectl("apply", *how, "-f", "-", stdin=manifest)
        return tenant.existing(name)

    def is_served(name: str) -> bool:
        url = before[name].installed.artifact()["url"]
        return pod.get(url, tenant.reader_token, authority).code == 200

    names = ("server-side", "client-side", "edited", "replaced")
    before = {name: apply(name).expect("Installed") for name in names}
    follow("operating.md", "Backup", cluster, tmp_path)
    pod.stop()
    tenant.delete_installs()
    shutil.rmtree(site.git.root)

    # Git has moved on since the backup, and every object has the generation that it had then.
    kept = [apply("server-side"), apply("client-side")]
    edited = apply("edited", overlay={"name": "other"})
    replaced = apply("replaced", acceptInventory=f"sha256:{'1' * 64}")
    apply("added")
    follow("operating.md", "Restore", cluster, tmp_path)
    assert "deleted" not in tenant.kubectl("get", "plugininstalls", "-oname").stdout
    assert edited.state().conditions == {}
    assert kstatus(edited.state().object) == "InProgress"
    assert "installed" not in replaced.state().status

    pod = site.node.run("plugate-system", "plugate")
    assert not is_served("edited")
    assert not is_served("replaced")
    edited.expect("InventoryChanged")
    for install in kept:
        assert serves(pod, tenant, install.expect("Installed"), authority)
        apply(install.name, acceptInventory=None).expect("InventoryNotAccepted")
        assert not is_served(install.name)
        assert apply(install.name, ref="next").state().object["spec"]["ref"] == "next"


def test_helm_takes_over_from_kubectl_and_upgrades(
    site: Site, plain: Release, cluster: Cluster, tmp_path: Path
) -> None:
    tenant = site.tenant()
    install = site.install(tenant)
    follow("installing.md", "Without Helm", cluster, tmp_path, block=1)
    assert "Secret/" not in "".join(objects((tmp_path / "plugate.yaml").read_text()))
    tls = {"secretName": "plugate-tls"}
    assert "invalid ownership metadata" in plain.apply(tls=tls, exit_code=1).stderr
    cluster.kubectl("-n", plain.namespace, "delete", "secret/plugate-tls")
    follow("installing.md", "Over an install by kubectl", cluster, tmp_path)
    # An upgrade changes fields that kubectl wrote.
    plain.apply(older_chart(tmp_path), args=site.args)
    assert short_names(cluster) == ["older"]
    pod = site.node.run("plugate-system", "plugate")
    assert serves(pod, tenant, install.accept(), plain.authority())

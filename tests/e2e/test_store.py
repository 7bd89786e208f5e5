"""The store in a bucket, on MinIO, and the sweep."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import web
from harness.black_hole import Link
from harness.bucket import Bucket, Minio
from harness.cluster import Cluster
from harness.commands import run
from harness.files import GUARD, File, changed_hook, prompts_only, review_kit
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.policies import Policy
from harness.replicas import ELECT, Replicas
from harness.repository import Repository
from harness.sandbox import open_sandbox
from harness.sets import PluginSet, artifact_url, read_index
from harness.stack import Stack
from harness.state import State
from harness.tenant import Tenant
from harness.waiting import wait_for

QUICK_SWEEP = ("--sweep-after=1s", "--keep-trash=2s")
LARGE = File(hashlib.shake_128().digest(5 << 20))
JUNK = f"trees/{'a' * 64}.tar"


@pytest.fixture(scope="module")
def minio() -> Iterator[Minio]:
    with open_sandbox() as sandbox:
        yield Minio(sandbox)


@pytest.fixture
def bucket(minio: Minio, cluster: Cluster) -> Iterator[Bucket]:
    with ExitStack() as cleanup:
        bucket = Bucket(minio, cluster.sandbox, cleanup)
        yield bucket
    assert not bucket.metadata.asked


@pytest.fixture
def operator(
    stack: Stack, git: GitServer, bucket: Bucket, request: pytest.FixtureRequest
) -> Operator:
    marker = request.node.get_closest_marker("operator_flags")
    flags = marker.args if marker else ()
    return stack.operator(f"--storage={bucket.url}", *flags, env=bucket.environment())


def move_to_another_machine(operator: Operator, bucket: Bucket) -> None:
    operator.stop()
    operator.env = bucket.environment()
    operator.start()


def tree_of(state: State) -> str:
    return f"trees/{state.installed['content'].removeprefix('sha256:')}.tar"


def test_the_bucket_alone_serves_and_converts(
    accepted: Install, operator: Operator, bucket: Bucket, repository: Repository, tenant: Tenant
) -> None:
    before = accepted.state()
    assert bucket.names("trees") == [tree_of(before)]
    shutil.rmtree(repository.path)
    move_to_another_machine(operator, bucket)
    assert tenant.download(before)[GUARD] == review_kit()[GUARD]
    assert tenant.download(accepted.edit(targets=["oz0"]).expect("Installed"), "oz0")


def test_a_restart_and_polls_ask_the_bucket_for_no_install(
    operator: Operator, bucket: Bucket, git: GitServer, tenant: Tenant
) -> None:
    repositories = [git.repository(f"r{at}", prompts_only(name=f"kit{at}")) for at in range(3)]
    installs = [tenant.install(each, f"kit{at}") for at, each in enumerate(repositories)]
    for install in installs:
        install.accept()
    bucket.relay.requests.clear()
    move_to_another_machine(operator, bucket)
    for install in installs * 2:
        assert install.reconcile().reason == "Installed"
    assert bucket.relay.requests
    assert [each for each in bucket.relay.requests if ".tar" in each] == []


def test_damaged_objects_are_built_again_and_never_served(
    accepted: Install, operator: Operator, bucket: Bucket, tenant: Tenant, git: GitServer
) -> None:
    state = accepted.state()
    (artifact,) = bucket.names("artifacts")
    bucket.write(artifact, "damage")
    move_to_another_machine(operator, bucket)
    git.requests.clear()
    assert tenant.download(state)[GUARD] == review_kit()[GUARD]
    assert git.fetches() == 0

    for name in artifact, tree_of(state):
        bucket.write(name, "damage")
    move_to_another_machine(operator, bucket)
    wait_for("the rebuild", lambda: tenant.request(state).code == 200)
    assert tenant.download(state)[GUARD] == review_kit()[GUARD]


@pytest.mark.parametrize("outage", ["cut", "deleted"])
def test_an_outage_withdraws_nothing_and_fetches_nothing(
    outage: str,
    accepted: Install,
    operator: Operator,
    bucket: Bucket,
    tenant: Tenant,
    git: GitServer,
    cluster: Cluster,
) -> None:
    before = accepted.state()
    index = f"{operator.url}/sets/{tenant.namespace}/-/claude-code/index.json"
    move_to_another_machine(operator, bucket)
    git.requests.clear()
    with ExitStack() as during:
        if outage == "cut":
            during.enter_context(bucket.relay.cut())
        else:
            bucket.delete()
        assert tenant.request(before).code == 503
        # This rule cannot be checked without the tree.
        Policy(cluster.api).create(revoke={"packages": ["npm:another"]})
        failing = accepted.becomes("StorageFailed")
        assert failing.installed == before.installed
        assert "127.0.0.1" not in failing.ready.message
        assert web.get(index, tenant.reader_token).code == 503
        assert git.fetches() == 0
        if outage == "deleted":
            accepted.edit(acceptInventory=None)
            accepted.until("the withdrawal", lambda state: "installed" not in state.status)
            line = re.compile(r'audit="withdrawn".* reason="InventoryNotAccepted"')
            wait_for("its audit line", lambda: line.search(operator.process.output()))
            return
    assert accepted.becomes("Installed").installed == before.installed
    assert tenant.download(before)
    assert git.fetches() == 0


def test_a_put_that_the_bucket_did_not_take_installs_nothing(
    refused: Install, bucket: Bucket
) -> None:
    with bucket.relay.cut():
        refused.edit(**refused.state().lines_to_commit())
        assert "installed" not in refused.expect("StorageFailed").status
    refused.becomes("Installed")
    assert len(bucket.names("artifacts")) == 1


@pytest.mark.parametrize(
    ("url", "env", "words"),
    [
        ("s3://no-such-bucket", {}, "NoSuchBucket"),
        ("s3://{}", {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "SignatureDoesNotMatch"),
        ("s3://{}", {"AWS_ALLOW_HTTP": "false"}, "AWS_"),
        ("s3:/{}", {}, "s3://BUCKET"),
        ("s3://key:wrong-secret@{}", {}, "s3://BUCKET"),
    ],
)
def test_a_bucket_that_cannot_be_used_stops_the_start(
    url: str, env: dict[str, str], words: str, bucket: Bucket, cluster: Cluster, tmp_path: Path
) -> None:
    env = {**bucket.environment(), "KUBECONFIG": str(cluster.operator_kubeconfig), **env}
    flags = [f"--storage={url.format(bucket.name)}", "--listen=127.0.0.1:0"]
    error = run(plugate(), "operator", *flags, env=env, cwd=tmp_path, exit_code=1).stderr
    assert words in error
    assert "wrong-secret" not in error
    assert list(tmp_path.iterdir()) == []


@pytest.mark.operator_flags(*QUICK_SWEEP)
def test_the_sweep_removes_what_no_status_names_and_mends_what_one_does(
    accepted: Install, bucket: Bucket, tenant: Tenant, git: GitServer, repository: Repository
) -> None:
    other = tenant.install(git.repository("other", changed_hook()), "other")
    other.accept()
    other.delete()
    tree = tree_of(accepted.state())
    wait_for("the trash to fill", lambda: bucket.names("trees") == [tree])
    assert bucket.names("trash/trees")
    wait_for("the trash to empty", lambda: not bucket.names("trash/trees"))

    shutil.rmtree(repository.path)
    bucket.remove(tree)
    wait_for("the working copy to go back", lambda: bucket.names("trees") == [tree])


def test_a_store_that_another_cluster_uses_is_not_swept(stack: Stack, tmp_path: Path) -> None:
    record = tmp_path / "operators/other.json"
    tree = tmp_path / JUNK
    for path in record, tree:
        path.parent.mkdir()
        path.write_text(json.dumps({"cluster": "another", "namespaces": []}))
        os.utime(path, (0, 0))
    operator = stack.operator(f"--storage={tmp_path}", *QUICK_SWEEP)
    wait_for("two sweeps", lambda: operator.process.output().count("operators/other.json") > 1)
    assert tree.exists()
    record.unlink()
    wait_for("the sweep", lambda: not tree.exists())


def test_operators_of_different_namespaces_do_not_sweep_each_other(
    stack: Stack, bucket: Bucket, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    def start(own: Tenant) -> Operator:
        flags = [f"--storage={bucket.url}", f"--namespace={own.namespace}", *QUICK_SWEEP]
        return stack.operator(*flags, env=bucket.environment())

    first = start(tenant)
    tree = tree_of(tenant.install(repository).accept())
    bucket.write(JUNK, "unnamed")
    wait_for("its own sweep", lambda: bucket.names("trees") == [tree])
    first.stop()
    second = start(neighbour)
    wait_for("two sweeps", lambda: second.process.output().count("is not swept") > 1)
    assert bucket.names("trees") == [tree]


def test_a_sweeper_with_a_stale_watch_spares_what_another_shard_has_installed(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    replicas.start()
    with Link(cluster) as link:
        sweeper = replicas.start("--shard=blue", "--sweep-after=1s", env=link.env)
        wait_for("the first sweep", lambda: (replicas.storage / "operators").exists())
        # A request of the sweep's that the cut swallowed would outlast the watch's staleness. So
        # the cut comes after a whole sweep, and ends before there is a tree to ask about.
        junk = replicas.storage / JUNK
        junk.write_text("unnamed")
        wait_for("the sweeper's own first sweep", lambda: not junk.exists())
        with link.cut():
            tenant.install(repository, "lost", suspend=True).expect("Suspended")
        tree = replicas.storage / tree_of(tenant.install(repository).accept())
        junk.write_text("unnamed, and newer than the tree")
        wait_for("the sweep", lambda: not junk.exists())
        assert tree.exists()
        assert not sweeper.metric("plugate_installs", tenant=tenant.namespace, reason="Installed")


def test_a_follower_serves_from_the_bucket_and_its_own_parts_outlive_the_leaders_sweep(
    replicas: Replicas, bucket: Bucket, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    replicas.storage_url = bucket.url
    flags = ["--sweep-after=1s", "--storage-cache=0"]
    replicas.leader(*flags, env=bucket.environment())
    follower = replicas.start(*ELECT, *flags, env=bucket.environment())
    assert follower.request(tenant, tenant.install(repository).accept()) == 200
    parts = PluginSet(cluster.api, tenant.namespace).create(installs=[{"parts": ["skill"]}])
    parts.delivers(f"{tenant.namespace}/kit")

    folder = follower.folder(tenant, parts.name)
    market = f"{folder}/marketplace.json"
    wait_for("the follower's zip", lambda: b".zip" in web.get(market, tenant.reader_token).body)
    wait_for("the leader's sweep", lambda: ".zip" in "".join(bucket.names("trash/artifacts")))
    (member,) = read_index(folder, tenant.reader_token)["plugins"]
    url = artifact_url(folder, member).replace(".tar.gz", ".zip")
    assert web.get(url, tenant.reader_token).code == 200


def test_an_artifact_too_large_for_memory_is_checked_at_each_download(
    stack: Stack, git: GitServer, tenant: Tenant
) -> None:
    operator = stack.operator()
    repository = git.repository("large", {**prompts_only(), "data.png": LARGE})
    state = tenant.install(repository).accept()
    assert tenant.download(state)["data.png"] == LARGE
    (stored,) = (operator.storage / "artifacts").iterdir()
    stored.write_bytes(stored.read_bytes()[::-1])
    assert tenant.download(state)["data.png"] == LARGE


def test_a_crowd_that_wants_a_large_artifact_costs_one_pull(
    operator: Operator, bucket: Bucket, git: GitServer, tenant: Tenant
) -> None:
    repository = git.repository("large", {**prompts_only(), "data.png": LARGE})
    state = tenant.install(repository).accept()
    url, token = state.installed.artifact()["url"], tenant.reader_token
    move_to_another_machine(operator, bucket)
    bucket.relay.requests.clear()
    crowd = [web.send("GET", url, token) for _ in range(8)]
    assert {web.receive(connection).code for connection in crowd} == {200}
    assert sum(".tar.gz" in request for request in bucket.relay.requests) == 1


def test_an_edit_that_cannot_be_checked_without_the_lost_tree_withholds_what_is_left(
    stack: Stack, repository: Repository, tenant: Tenant
) -> None:
    operator = stack.operator()
    install = tenant.install(repository, targets=["claude-code", "oz0"])
    before = install.accept()
    assert tenant.download(before)
    shutil.rmtree(operator.storage / "trees")
    lost = before.installed.artifact("oz0")["digest"].removeprefix("sha256:")
    (operator.storage / f"artifacts/{lost}.tar.gz").unlink()
    away = repository.path.rename(repository.path.with_name("away"))
    operator.stop()
    operator.start()

    install.edit(overlay={"name": "renamed"}).expect("RevisionUnavailable")
    assert tenant.request(before).code == 404
    away.rename(repository.path)
    assert install.edit(overlay=None).becomes("Installed").installed == before.installed

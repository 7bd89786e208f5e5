"""Several replicas of one shard: all serve, and one writes."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness import web
from harness.black_hole import Link
from harness.cluster import Cluster
from harness.policies import Policy
from harness.replicas import ELECT, LEASES, Replicas
from harness.repository import Repository
from harness.sets import PluginSet, artifact_url, read_index
from harness.tenant import Tenant
from harness.waiting import wait_for


def test_a_follower_serves_under_the_law_writes_nothing_and_takes_over_on_sigterm(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    # Nobody could wait for this Lease to run out.
    leader = replicas.leader("--lease-duration=1h")
    follower = replicas.start(*ELECT)
    install = tenant.install(repository)
    served = install.accept()
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=[{"parts": ["skill"]}])
    ours.delivers(f"{tenant.namespace}/kit")
    assert follower.request(tenant, served) == 200
    folder = follower.folder(tenant, "agents")
    (member,) = wait_for("the set", lambda: read_index(folder, tenant.reader_token)["plugins"])
    assert web.get(artifact_url(folder, member), tenant.reader_token).code == 200

    policy = Policy(cluster.api).create(revoke={"plugins": ["review-kit"]})
    wait_for("the withdrawal", lambda: follower.request(tenant, served) == 404)
    assert read_index(folder, tenant.reader_token)["plugins"] == []
    policy.denies(install, "revoke.plugins")
    assert not follower.leads()
    assert follower.series("plugate_reconcile_duration_seconds_count") == []

    leader.operator.stop()
    policy.delete()
    install.becomes("Installed")
    ours.delivers(f"{tenant.namespace}/kit")
    assert wait_for("its line", follower.audit) == [("installed", "kit", "Installed")]
    assert cluster.api.get(f"{LEASES}/plugate")["spec"]["leaseTransitions"] == 1


def test_a_killed_leader_interrupts_no_download_and_loses_no_claim_or_audit_line(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    leader, follower = replicas.leader("--lease-duration=1h"), replicas.start(*ELECT)
    served = tenant.install(repository, "owner", targets=["oz0"]).accept()
    digest = served.installed.digest
    doomed = tenant.install(repository, "doomed", acceptInventory=digest)
    doomed.expect("Installed")
    assert follower.request(tenant, served, "oz0") == 200
    done = Event()

    def download() -> set[int]:
        codes = {follower.request(tenant, served, "oz0")}
        while not done.wait(0.02):
            codes.add(follower.request(tenant, served, "oz0"))
        return codes

    with ThreadPoolExecutor() as pool:
        downloads = pool.submit(download)
        try:
            leader.operator.process.stop(signal.SIGKILL)
            doomed.delete()
            rival = tenant.install(repository, "a-rival", targets=["oz0"], acceptInventory=digest)
            assert not follower.leads()
            cluster.api.patch(f"{LEASES}/plugate", {"spec": {"leaseDurationSeconds": 1}})
            assert "PluginInstall owner" in rival.expect("ToolClash").ready.message
        finally:
            done.set()
    assert downloads.result() == {200}
    assert tenant.existing("owner").state() == served
    follower.operator.stop()
    expected = [("withdrawn", "doomed", "Deleted"), ("refused", "a-rival", "ToolClash")]
    assert follower.audit() == expected


def test_a_leader_that_cannot_renew_stops_before_the_next_begins(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    with Link(cluster) as link:
        first = replicas.leader("--lease-duration=4s", "--watch-timeout=8s", env=link.env)
        second = replicas.start(*ELECT)
        with link.cut():
            wait_for("the takeover", second.leads)
            assert not first.leads()
            install = tenant.install(repository)
            install.expect("InventoryNotAccepted")
        ended = [it["timestamp"] for it in first.log() if it["message"] == "no longer leading"]
        began = [it["timestamp"] for it in second.log() if it["message"] == "leading"]
        assert ended[-1] < began[0]
        assert first.audit() == []


def test_a_follower_builds_again_what_the_store_has_lost_and_writes_no_status(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    leader = replicas.leader("--lease-duration=1h")
    served = tenant.install(repository).accept()
    follower = replicas.start(*ELECT)
    leader.operator.process.stop(signal.SIGKILL)
    writes = cluster.status_writes()
    for folder in ("trees", "artifacts"):
        shutil.rmtree(replicas.storage / folder)
    wait_for("the artifact", lambda: follower.request(tenant, served) == 200)
    assert cluster.status_writes() == writes


def test_what_a_follower_cannot_get_back_is_held_back_and_blocks_no_set(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    leader = replicas.leader("--lease-duration=1h")
    tenant.install(repository).accept()
    leader.operator.process.stop(signal.SIGKILL)
    for folder in (replicas.storage / "trees", repository.path):
        shutil.rmtree(folder)
    PluginSet(cluster.api, tenant.namespace).create(installs=[{"parts": ["skill"]}])
    index, token = replicas.start(*ELECT).folder(tenant, "agents"), tenant.reader_token
    wait_for("an index", lambda: web.get(f"{index}/index.json", token).code == 200)
    assert len(read_index(index, token)["heldBack"]) == 1

"""Stopping, starting, and losing the store."""

import shutil
import signal

import pytest

from harness.cluster import Cluster
from harness.files import GUARD, changed_hook, review_kit
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.tenant import Tenant
from harness.waiting import wait_for


def restart_with_an_empty_store(operator: Operator) -> None:
    operator.stop()
    shutil.rmtree(operator.storage)
    operator.start()


def test_a_restart_fetches_nothing_and_writes_nothing(
    accepted: Install,
    operator: Operator,
    cluster: Cluster,
    repository: Repository,
    git: GitServer,
    tenant: Tenant,
) -> None:
    waiting = tenant.install(repository, "waiting")
    before = [accepted.state(), waiting.expect("InventoryNotAccepted")]
    operator.stop()
    git.requests.clear()
    writes = cluster.status_writes()

    operator.start()
    assert tenant.request(before[0]).code == 200
    # This one is queued after the two others, and a graceful stop lets all three finish.
    tenant.install(repository, "last", suspend=True).expect("Suspended")
    operator.stop()

    assert git.fetches() == 0
    assert [accepted.state(), waiting.state()] == before
    assert cluster.status_writes() == writes + 1


def test_after_a_crash_the_store_alone_serves_and_converts(
    accepted: Install, operator: Operator, repository: Repository, tenant: Tenant
) -> None:
    before = accepted.state()
    operator.process.stop(signal.SIGKILL)
    shutil.rmtree(repository.path)
    operator.start()
    assert tenant.download(before)[GUARD] == review_kit()[GUARD]
    state = accepted.edit(targets=["oz0"]).expect("Installed")
    assert tenant.request(state, "oz0").code == 200


def test_a_candidate_shown_before_a_restart_is_the_one_that_its_digest_accepts(
    refused: Install, operator: Operator, repository: Repository
) -> None:
    shown = refused.state().candidate
    operator.stop()
    repository.commit(changed_hook())
    refused.edit(acceptInventory=shown.digest)
    operator.start()
    assert refused.expect("Installed").installed.revision == shown.revision


def test_a_lost_store_is_rebuilt_from_the_lock_to_the_same_bytes(
    refused: Install, operator: Operator, repository: Repository, tenant: Tenant
) -> None:
    targets = ["claude-code", "oz0"]
    before = refused.edit(targets=targets).accept(pin=False)
    repository.commit(changed_hook())
    restart_with_an_empty_store(operator)
    wait_for("the rebuild", lambda: all(tenant.request(before, t).code == 200 for t in targets))
    for target in targets:
        assert tenant.download(before, target)[GUARD] == review_kit()[GUARD]
    assert refused.becomes("Installed").installed == before.installed


def test_a_lost_store_whose_commit_is_gone_takes_no_substitute(
    refused: Install, operator: Operator, repository: Repository, tenant: Tenant
) -> None:
    before = refused.accept(pin=False)
    locked = repository.git("rev-parse", "main")
    # Even the same files, with the same inventory, are not the locked commit.
    repository.force_push(review_kit())
    restart_with_an_empty_store(operator)

    assert locked in refused.becomes("RevisionUnavailable").ready.message
    assert refused.reconcile().reason == "RevisionUnavailable"
    assert tenant.request(before).code != 200


@pytest.mark.operator_flags("--limit=request-time=1h")
def test_sigterm_does_not_wait_for_a_hanging_fetch_and_the_next_start_resumes_it(
    operator: Operator, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    assert operator.get("/healthz").code == 200
    with git.hanging():
        install = tenant.install(repository)
        git.wait_until_a_request_hangs()
        assert operator.process.stop(signal.SIGTERM) == 0
    assert not install.state().settled, "being stopped is not the install's failure"
    operator.start()
    install.expect("InventoryNotAccepted")

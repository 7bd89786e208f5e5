"""The Events that tell an install's story."""

import pytest

from harness.files import changed_hook
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


def test_each_step_of_the_loop_is_an_event(refused: Install, repository: Repository) -> None:
    first = refused.state().candidate
    event = refused.event("InventoryNotAccepted")
    assert event["type"] == "Warning"
    assert first.digest in event["note"]
    assert first.revision in event["note"]

    refused.accept()
    event = refused.event("Installed")
    assert event["type"] == "Normal"
    assert first.revision in event["note"]

    commit = repository.commit(changed_hook())
    second = refused.reconcile().candidate
    assert commit in refused.event("UpdateAvailable")["note"]

    refused.edit(ref=second.revision)
    assert second.digest in refused.event("InventoryChanged")["note"]

    assert refused.events("Withdrawn") == []
    refused.edit(acceptInventory=None)
    assert refused.event("Withdrawn")["regarding"]["kind"] == "PluginInstall"


def test_a_second_refusal_has_an_event_with_its_own_digest(
    accepted: Install, repository: Repository
) -> None:
    digests = [
        accepted.edit(ref=repository.commit(changed_hook(mark)))
        .expect("InventoryChanged")
        .candidate.digest
        for mark in ("first", "second")
    ]
    accepted.accept()
    accepted.until("two Events", lambda _: len(accepted.events("InventoryChanged")) == 2)
    notes = " ".join(event["note"] for event in accepted.events("InventoryChanged"))
    assert all(digest in notes for digest in digests)


def test_polls_that_find_nothing_new_add_no_events(refused: Install) -> None:
    refused.reconcile()
    refused.reconcile()
    refused.accept()
    refused.event("Installed")
    (event,) = refused.events("InventoryNotAccepted")
    assert "series" not in event


def test_a_failure_is_an_event_that_kubectl_describe_shows(
    repository: Repository, tenant: Tenant
) -> None:
    event = tenant.install(repository, ref="no-such-branch").event("RevisionUnavailable")
    assert event["type"] == "Warning"
    described = tenant.kubectl("describe", "plugininstall", "kit").stdout
    assert "no-such-branch" in described.partition("\nEvents:")[2]

"""An artifact is served only while its inventory is the accepted one."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from harness.api import Json
from harness.cli import cli_json
from harness.files import GUARD, changed_hook, prompts_only
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.state import State
from harness.tenant import Tenant
from harness.waiting import wait_for

OTHER_DIGEST = f"sha256:{'0' * 64}"


def assert_withdrawn(install: Install, tenant: Tenant, before: State) -> None:
    install.until("the withdrawal", lambda state: "installed" not in state.status)
    assert tenant.request(before).code == 404


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param({"acceptInventory": None}, id="acceptance removed"),
        pytest.param({"overlay": {"skip": ["mcp:docs"]}}, id="overlay"),
        pytest.param({"harnessExtras": True}, id="opt-in"),
        pytest.param({"acceptInventory": None, "suspend": True}, id="removed while suspended"),
        pytest.param({"harnessExtras": True, "suspend": True}, id="opt-in while suspended"),
        pytest.param(
            {"acceptInventory": None, "overlay": {"skip": ["mcp:absent"]}},
            id="removed while invalid",
        ),
        pytest.param(
            {"harnessExtras": True, "ref": "absent"}, id="opt-in while a fetch is pending"
        ),
    ],
)
def test_an_edit_that_ends_the_acceptance_withdraws_the_artifact_with_no_network(
    accepted: Install, tenant: Tenant, git: GitServer, edit: Json
) -> None:
    before = accepted.state()
    assert tenant.request(before).code == 200
    with git.hanging():
        assert_withdrawn(accepted.edit(**edit), tenant, before)
        assert not accepted.state().holds("Ready")


@pytest.mark.usefixtures("operator")
def test_a_stricter_review_withdraws_a_plugin_whose_prompts_were_not_accepted(
    git: GitServer, tenant: Tenant
) -> None:
    install = tenant.install(git.repository("prompts", prompts_only()), review="Executable")
    before = install.accept()
    install.edit(review="All").expect("InventoryChanged")
    assert_withdrawn(install, tenant, before)


def test_a_deleted_install_goes_at_once_and_so_does_its_artifact(
    accepted: Install, tenant: Tenant
) -> None:
    before = accepted.state()
    assert tenant.request(before).code == 200
    accepted.delete()
    assert tenant.kubectl("get", "plugininstalls", "-o", "name").stdout == ""
    wait_for("a 404", lambda: tenant.request(before).code == 404)


def test_withdrawing_one_install_leaves_another_of_the_same_bytes_served(
    accepted: Install, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    ours, theirs = accepted.state(), neighbour.install(repository).accept()
    assert ours.installed.artifact()["digest"] == theirs.installed.artifact()["digest"]
    assert_withdrawn(accepted.edit(acceptInventory=None), tenant, ours)
    assert neighbour.request(theirs).code == 200


def test_accepting_again_serves_the_same_artifact(accepted: Install, tenant: Tenant) -> None:
    before = accepted.state()
    accepted.edit(acceptInventory=None).expect("InventoryNotAccepted")
    assert accepted.accept().installed == before.installed
    assert tenant.request(before).code == 200


def test_an_acceptance_removed_while_the_operator_was_down_is_never_served(
    accepted: Install, operator: Operator, tenant: Tenant
) -> None:
    before = accepted.state()
    assert tenant.request(before).code == 200
    operator.stop()
    accepted.edit(acceptInventory=None)
    operator.start()
    assert tenant.request(before).code == 404


def test_the_old_version_is_served_while_the_newly_accepted_one_is_fetched(
    accepted: Install, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    before = accepted.state()
    ref = f"main@{repository.commit(changed_hook())}"
    digest = cli_json("preview", repository.url, "--allow-host", git.host)["inventory"]["digest"]

    with git.hanging():
        waiting = accepted.edit(ref=ref, acceptInventory=digest).becomes("Progressing")
        assert tenant.request(before).code == 200
        deadline = datetime.fromisoformat(waiting.installed["servedUntil"][:19] + "+00:00")
        assert timedelta(0) < deadline - datetime.now(UTC) <= timedelta(minutes=5)

    after = accepted.expect("Installed")
    assert "servedUntil" not in after.installed.fields
    assert tenant.download(after)[GUARD] == changed_hook()[GUARD]
    assert tenant.request(before).code == 404


def test_the_old_version_goes_at_once_when_the_newly_accepted_one_is_refused(
    accepted: Install, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    before = accepted.state()
    with git.hanging():
        accepted.edit(ref=repository.commit(changed_hook()), acceptInventory=OTHER_DIGEST)
        git.wait_until_a_request_hangs()
        assert tenant.request(before).code == 200
    assert "installed" not in accepted.expect("InventoryChanged").status
    assert tenant.request(before).code == 404


def shorten_the_grace(operator: Operator, tenant: Tenant) -> None:
    """The deadline is kept in status, so bringing it forward there stands in for five minutes."""
    operator.stop()
    soon = (datetime.now(UTC) + timedelta(seconds=2)).strftime("%Y-%m-%dT%H:%M:%SZ")
    patch = json.dumps({"status": {"installed": {"servedUntil": soon}}})
    tenant.kubectl(
        "patch", "plugininstall/kit", "--subresource=status", "--type=merge", "-p", patch
    )
    operator.start()


def test_the_grace_is_not_prolonged_by_retries_and_ends_at_its_deadline(
    accepted: Install, operator: Operator, tenant: Tenant
) -> None:
    before = accepted.state()
    failed = accepted.edit(ref="absent", acceptInventory=OTHER_DIGEST).expect("RevisionUnavailable")
    assert "servedUntil" in failed.installed.fields
    assert tenant.request(before).code == 200
    shorten_the_grace(operator, tenant)
    accepted.reconcile()
    assert_withdrawn(accepted, tenant, before)


@pytest.mark.operator_flags("--limit=request-time=10m")
def test_the_end_of_the_grace_is_reported_while_the_fetch_still_hangs(
    accepted: Install, git: GitServer, operator: Operator, repository: Repository, tenant: Tenant
) -> None:
    before, ref = accepted.state(), repository.commit(changed_hook())
    with git.hanging():
        accepted.edit(ref=ref, acceptInventory=OTHER_DIGEST).becomes("Progressing")
        shorten_the_grace(operator, tenant)
        assert_withdrawn(accepted, tenant, before)

"""PluginSets: picking, importing, parts, and the serving law wherever an install is imported."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from harness import installs, web
from harness.api import Json
from harness.cluster import Cluster
from harness.examples import with_fields
from harness.files import SKILL, changed_hook, prompts_only, unpack
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import EXAMPLES
from harness.repository import Repository
from harness.sets import PluginSet, artifact_url, read_index
from harness.stack import Stack
from harness.tenant import Tenant

EVERYONE: Json = {"matchLabels": {}}


def name_of(install: Install) -> str:
    return f"{install.namespace}/{install.name}"


def reasons(report: Json) -> dict[str, str]:
    return {held["install"]: held["reason"] for held in report.get("heldBack", [])}


@pytest.fixture
def imported(accepted: Install, cluster: Cluster, neighbour: Tenant) -> PluginSet:
    """The neighbour's set, which delivers `accepted`."""
    accepted.edit(shareWith=EVERYONE).expect("Installed")
    theirs = PluginSet(cluster.api, neighbour.namespace)
    theirs.create(imports=[{"namespace": accepted.namespace}]).delivers(name_of(accepted))
    return theirs


def folder_of(theirs: PluginSet, target: str = "claude-code") -> str:
    return f"{theirs.until('a URL', lambda status: status['url'])['url']}/{target}"


def test_every_namespace_has_the_set_of_its_own_installs(
    accepted: Install, operator: Operator, repository: Repository, tenant: Tenant
) -> None:
    waiting = tenant.install(repository, "waiting")
    waiting.expect("InventoryNotAccepted")
    folder = f"{operator.url}/sets/{tenant.namespace}/-/claude-code"
    index = read_index(folder, tenant.reader_token)
    (member,) = index["plugins"]
    assert (member["name"], member["secrets"]) == ("review-kit", ["DOCS_TOKEN"])
    assert reasons(index) == {name_of(waiting): "InventoryNotAccepted"}
    served = web.get(artifact_url(folder, member), tenant.reader_token)
    assert unpack(served.body) == tenant.download(accepted.state())


def test_installs_are_picked_by_name_or_label(
    accepted: Install, cluster: Cluster, git: GitServer, tenant: Tenant
) -> None:
    prompts = tenant.install(git.repository("prompts", prompts_only()), "prompts")
    prompts.accept()
    picks = [{"name": "kit"}, {"name": "typo"}, {"selector": {"matchLabels": {"tier": "core"}}}]
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=picks)
    before = ours.delivers(name_of(accepted))
    assert reasons(before) == {f"{tenant.namespace}/typo": "NotFound"}
    assert before["secrets"] == ["DOCS_TOKEN"]
    tenant.kubectl("label", "plugininstall", "prompts", "tier=core")
    assert ours.delivers(name_of(accepted), name_of(prompts))["revision"] != before["revision"]
    tenant.kubectl("wait", "pluginset/agents", "--for=condition=Ready")
    assert tenant.kubectl("get", "pluginsets").stdout.split()[7:11] == ["agents", "True", "2", "1"]


def test_the_examples_offer_an_install_to_labelled_namespaces_only(
    cluster: Cluster, neighbour: Tenant, operator: Operator, repository: Repository, stack: Stack
) -> None:
    security = stack.tenant("security")
    offer = (EXAMPLES / "sets/offer.yaml").read_text()
    offer = offer.replace("https://git.example.com/acme/review-kit.git", repository.url)
    security.kubectl("apply", "-f", "-", stdin=offer)
    lines = security.existing("review-kit").expect("InventoryNotAccepted").lines_to_commit()
    security.kubectl("apply", "-f", "-", stdin=with_fields(offer, lines))
    security.existing("review-kit").expect("Installed")

    neighbour.kubectl("apply", "-f", EXAMPLES / "sets/import.yaml")
    theirs = PluginSet(cluster.api, neighbour.namespace)
    assert reasons(theirs.delivers()) == {"security/*": "NotOffered"}
    label = "plugins.example.com/catalog"
    cluster.kubectl("label", "namespace", neighbour.namespace, f"{label}=security")
    theirs.delivers("security/review-kit")
    cluster.kubectl("label", "namespace", neighbour.namespace, f"{label}-")
    theirs.delivers()


def test_what_is_not_offered_looks_like_what_is_not_there(
    accepted: Install, cluster: Cluster, neighbour: Tenant
) -> None:
    picks = [{"namespace": accepted.namespace, "name": name} for name in ("kit", "nothing")]
    theirs = PluginSet(cluster.api, neighbour.namespace).create(imports=picks)
    there, absent = theirs.until("a verdict", reasons)["heldBack"]
    assert {**there, "install": ""} == {**absent, "install": ""}
    url = artifact_url(folder_of(theirs), accepted.state().installed.artifact())
    assert web.get(url, neighbour.reader_token).code == 404


def test_sharing_offers_and_never_pushes(
    imported: PluginSet, neighbour: Tenant, operator: Operator
) -> None:
    implicit = f"{operator.url}/sets/{neighbour.namespace}/-/claude-code"
    assert read_index(implicit, neighbour.reader_token)["plugins"] == []


def test_a_set_is_served_to_its_own_namespace_only(
    imported: PluginSet, neighbour: Tenant, tenant: Tenant
) -> None:
    url = f"{folder_of(imported)}/index.json"
    tokens = (neighbour.reader_token, tenant.reader_token, None)
    assert [web.get(url, token).code for token in tokens] == [200, 403, 401]


@pytest.mark.parametrize(
    "edit", [{"acceptInventory": None}, {"shareWith": None}, {"harnessExtras": True}], ids=str
)
def test_a_withdrawal_reaches_importers(
    accepted: Install, edit: Json, imported: PluginSet, neighbour: Tenant
) -> None:
    folder = folder_of(imported)
    (member,) = read_index(folder, neighbour.reader_token)["plugins"]
    assert web.get(artifact_url(folder, member), neighbour.reader_token).code == 200
    accepted.edit(**edit)
    imported.delivers()
    assert web.get(artifact_url(folder, member), neighbour.reader_token).code == 404


def test_a_refused_update_leaves_the_accepted_one_delivered(
    accepted: Install, imported: PluginSet, neighbour: Tenant, repository: Repository
) -> None:
    before = read_index(folder_of(imported), neighbour.reader_token)
    accepted.edit(ref=repository.commit(changed_hook())).expect("InventoryChanged")
    assert read_index(folder_of(imported), neighbour.reader_token) == before


def test_an_entry_takes_only_the_parts_that_it_names(
    accepted: Install, imported: PluginSet, neighbour: Tenant
) -> None:
    folder, token = folder_of(imported), neighbour.reader_token
    (whole,) = read_index(folder, token)["plugins"]
    imported.edit(imports=[{"namespace": accepted.namespace, "parts": ["skill", "mcp:diffstat"]}])
    imported.until("no secret to be needed", lambda status: "secrets" not in status)
    (member,) = read_index(folder, token)["plugins"]
    files = unpack(web.get(artifact_url(folder, member), token).body)
    assert SKILL in files
    assert list(json.loads(files[".mcp.json"].content)["mcpServers"]) == ["diffstat"]
    assert not any(path.startswith(("hooks/", "agents/", "commands/")) for path in files)
    assert web.get(artifact_url(folder, whole), token).code == 404

    imported.edit(imports=[{"namespace": accepted.namespace, "parts": ["mcp:typo"]}])
    (held,) = imported.delivers()["heldBack"]
    assert (held["reason"], "mcp:diffstat" in held["message"]) == ("InvalidParts", True)


def test_of_two_plugins_with_one_name_the_first_picked_is_delivered(
    accepted: Install, imported: PluginSet, neighbour: Tenant, repository: Repository
) -> None:
    own = neighbour.install(repository, "own")
    own.accept()
    status = imported.edit(installs=[{}]).delivers(name_of(own))
    assert reasons(status) == {name_of(accepted): "NameClash"}


def test_a_target_that_the_install_does_not_build_is_held_back(
    accepted: Install, imported: PluginSet, neighbour: Tenant
) -> None:
    index = read_index(folder_of(imported, "codex"), neighbour.reader_token)
    assert (index["plugins"], reasons(index)) == ([], {name_of(accepted): "NoSuchTarget"})


def test_a_held_request_ends_with_the_change_and_not_before(
    accepted: Install, imported: PluginSet, neighbour: Tenant
) -> None:
    url = urlsplit(f"{folder_of(imported)}/index.json")
    headers = {"Authorization": f"Bearer {neighbour.reader_token}"}
    with closing(http.client.HTTPConnection(url.netloc, timeout=90)) as connection:
        connection.request("GET", url.path, headers=headers)
        first = connection.getresponse()
        first.read()
        headers["If-None-Match"] = first.headers["ETag"]
        connection.request("GET", url.path, headers=headers)
        unchanged = connection.getresponse()
        assert (unchanged.status, unchanged.read()) == (304, b"")

        connection.request("GET", f"{url.path}?wait=60", headers=headers)
        # This edit changes the recipe and nothing that is delivered.
        accepted.edit(pins={"npm:unused": "1.0.0"}).expect("Installed")
        accepted.delete()
        changed = json.loads(connection.getresponse().read())
    assert (changed["plugins"], reasons(changed)) == ([], {f"{accepted.namespace}/*": "NotOffered"})


def test_a_deleted_set_and_a_bad_selector_are_errors_and_no_empty_sets(
    imported: PluginSet, neighbour: Tenant
) -> None:
    url = f"{folder_of(imported)}/index.json"
    imported.edit(installs=[{"selector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}])
    status = imported.until("a stall", lambda status: len(status["conditions"]) == 2)
    assert {each["reason"] for each in status["conditions"]} == {"InvalidSpec"}
    assert web.get(url, neighbour.reader_token).code == 503
    imported.delete()
    neighbour.kubectl("wait", "pluginset/agents", "--for=delete")
    assert web.get(url, neighbour.reader_token).code == 404


def test_forty_teams_import_thirty_installs_with_one_object_each(
    cluster: Cluster, git: GitServer, operator: Operator, stack: Stack, tenant: Tenant
) -> None:
    repository = git.repository("prompts", prompts_only())
    offered = [
        tenant.install(repository, f"p{n}", shareWith=EVERYONE, overlay={"name": f"p{n}"})
        for n in range(30)
    ]
    for install in offered:
        install.accept()
    teams = [stack.tenant(f"{tenant.namespace}-{n}") for n in range(40)]
    imports = [{"namespace": tenant.namespace}]
    sets = [PluginSet(cluster.api, team.namespace).create(imports=imports) for team in teams]
    assert len({each.delivers(*map(name_of, offered))["revision"] for each in sets}) == 1
    cluster.api.delete(f"{installs.collection(tenant.namespace)}/p0")
    for each in sets:
        each.delivers(*map(name_of, offered[1:]))

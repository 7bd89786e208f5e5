"""The resource as kubectl shows and checks it."""

import json
from collections.abc import Iterator

import pytest

from harness import installs
from harness.api import Json
from harness.cluster import Cluster
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.tenant import Tenant

COMMIT = "a" * 40


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        pytest.param({"source": {}}, ["source", "git"], id="no source"),
        pytest.param({"source": {"git": "file:///srv/a.git"}}, ["source.git", "https"], id="file"),
        pytest.param({"acceptInventory": "sha256:92945a"}, ["acceptInventory", "64"], id="digest"),
        pytest.param({"updates": "Follow", "ref": COMMIT}, ["Follow", "commit"], id="follow"),
        pytest.param(
            {"updates": "Follow", "ref": f"main@{COMMIT}"}, ["Follow", "commit"], id="follow name@"
        ),
        pytest.param({"guardedServers": True}, ["guardedServers", "harnessExtras"], id="opt-in"),
        pytest.param({"interval": "100ms"}, ["interval", "1s"], id="short interval"),
        pytest.param({"interval": "soon"}, ["interval"], id="no duration"),
        pytest.param({"targets": ["emacs"]}, ["targets", "claude-code", "oz0"], id="target"),
        pytest.param({"review": "None"}, ["review", "All", "Executable"], id="review"),
    ],
)
def test_an_invalid_spec_is_turned_away_with_a_message_that_says_what_is_allowed(
    tenant: Tenant, git: GitServer, fields: Json, words: list[str]
) -> None:
    spec = {"source": installs.source(git.url), **fields}
    manifest = json.dumps(installs.manifest(tenant.namespace, "kit", spec))
    error = tenant.kubectl("create", "-f", "-", stdin=manifest, exit_code=1).stderr
    assert [word for word in words if word not in error] == [], error
    assert "failed rule" not in error, "the rule needs a message"


def undescribed(schema: Json, path: str) -> Iterator[str]:
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if not field.get("description"):
            yield f"{path}.{name}"
        yield from undescribed(field, f"{path}.{name}")


def test_kubectl_explain_describes_every_field(cluster: Cluster) -> None:
    definition = cluster.kubectl("get", "crd", "plugininstalls.plugate.dev", "-o", "json").stdout
    fields = json.loads(definition)["spec"]["versions"][0]["schema"]["openAPIV3Schema"][
        "properties"
    ]
    assert [*undescribed(fields["spec"], "spec"), *undescribed(fields["status"], "status")] == []

    explained = cluster.kubectl("explain", "plugininstall.spec.acceptInventory").stdout
    description = fields["spec"]["properties"]["acceptInventory"]["description"]
    assert " ".join(description.split()) in " ".join(explained.split())


def test_an_install_that_no_operator_has_seen_does_not_look_healthy(
    repository: Repository, tenant: Tenant
) -> None:
    assert tenant.install(repository).state().status == {"observedGeneration": -1}


def test_the_operator_leaves_spec_and_finalizers_alone(
    refused: Install, repository: Repository
) -> None:
    lines = refused.state().lines_to_commit()
    install = refused.accept().object
    assert install["spec"] == {"source": {"git": repository.url}, **lines}
    assert "finalizers" not in install["metadata"]


def test_kubectl_get_shows_the_verdict_the_revision_and_the_digest(
    refused: Install, tenant: Tenant
) -> None:
    candidate = refused.state().candidate

    def assert_row(ready: str, reason: str) -> None:
        header, row = map(str.split, tenant.kubectl("get", "plugininstalls").stdout.splitlines())
        assert header == ["NAME", "READY", "REASON", "REVISION", "INVENTORY", "AGE"]
        assert row[:3] == ["kit", ready, reason]
        assert row[3].startswith(candidate.revision[: len("main@") + 8])
        assert row[4].startswith(candidate.digest[: len("sha256:") + 6])

    assert_row("False", "InventoryNotAccepted")
    refused.accept()
    assert_row("True", "Installed")


def test_kubectl_wait_ends_only_once_the_inventory_is_accepted(
    refused: Install, tenant: Tenant
) -> None:
    wait = ("wait", "plugininstall/kit", "--for=condition=Ready")
    assert "timed out" in tenant.kubectl(*wait, "--timeout=1s", exit_code=1).stderr
    refused.edit(**refused.state().lines_to_commit())
    assert "condition met" in tenant.kubectl(*wait, "--timeout=60s").stdout

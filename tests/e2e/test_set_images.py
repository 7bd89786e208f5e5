"""A set as an OCI image in a real registry."""

from pathlib import Path

from harness.api import Json
from harness.cluster import Cluster
from harness.files import GUARD, Files, review_kit, unpack
from harness.repository import Repository
from harness.sets import PluginSet
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.oci_registry import OciRegistry, docker_config
from harness.waiting import wait_for

PLUGIN = "current/plugins/review-kit"


def published(status: Json) -> str:
    conditions = status.get("conditions", [])
    return next((each["reason"] for each in conditions if each["type"] == "Published"), "")


def test_a_set_is_an_ordinary_image_whose_tag_follows_withdrawals(
    cluster: Cluster, repository: Repository, stack: Stack, tenant: Tenant, tmp_path: Path
) -> None:
    registry, login = OciRegistry(cluster.sandbox, cluster.authority), tmp_path / "config.json"
    login.write_text(docker_config(registry.host))
    flags = (f"--publish-login={login}", f"--publish-ca={cluster.authority.ca}")
    operator = stack.operator(f"--publish-to={registry.host}/sets", *flags)
    tag = f"{registry.host}/sets/{tenant.namespace}/agents:claude-code"

    def files() -> Files:
        registry.client("crane", "export", tag, tmp_path / "image.tar")
        return unpack((tmp_path / "image.tar").read_bytes())

    install = tenant.install(repository)
    digest = install.accept().installed.digest
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=[{}])
    (image,) = ours.until("an image", lambda status: published(status) == "Published")["images"]
    assert image["image"] == f"{tag}@{registry.client('crane', 'digest', tag)}"
    assert "PASS" in registry.client("crane", "validate", f"--remote={tag}")
    assert files()[f"{PLUGIN}/{GUARD}"] == review_kit()[GUARD]

    operator.stop()
    operator.start()
    install.edit(acceptInventory=None)
    ours.until("another image", lambda status: status["images"] != [image])
    assert not any(path.startswith(PLUGIN) for path in files())

    install.edit(acceptInventory=digest)
    ours.until("the first image again", lambda status: status["images"] == [image])
    ours.delete()
    wait_for("an empty image", lambda: not any(path.startswith(PLUGIN) for path in files()))


def test_a_registry_that_refuses_is_reported_and_holds_up_no_delivery(
    cluster: Cluster, repository: Repository, stack: Stack, tenant: Tenant
) -> None:
    registry = OciRegistry(cluster.sandbox, cluster.authority)
    operator = stack.operator(
        f"--publish-to={registry.host}", f"--publish-ca={cluster.authority.ca}"
    )
    tenant.install(repository).accept()
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=[{}])
    status = ours.until("the failure", lambda status: published(status) == "PublishFailed")
    assert (status["conditions"][0]["status"], len(status["members"])) == ("True", 1)
    assert "cannot publish" in operator.process.output()

"""Each file of examples/sources goes through the same loop, in the operator and the CLI."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.cli import cli, cli_json
from harness.files import (
    Files,
    changed_hook,
    read_folder,
    review_kit,
    text_file,
    under,
    write_folder,
)
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import zipped
from harness.upstream.flux import Flux
from harness.upstream.mcp_registry import McpRegistry, package
from harness.upstream.oci_registry import OciRegistry
from harness.upstream.sshd import Sshd
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import WebServer
from sources.support import REFUSED, allow, digest_in, example, inventory_of, marketplace

RELEASES = (review_kit(), changed_hook())


@dataclass(frozen=True)
class Case:
    manifest: str
    # Publishes the first or the second release, and returns its files.
    publish: Callable[[int], Files]
    flags: list[str]
    secrets: dict[str, dict[str, str]] = field(default_factory=dict)
    name: str = "review-kit"
    # Whether the first release can still be fetched after the second.
    has_history: bool = True
    watched: bool = False


def releasing(put: Callable[[int, Files], object]) -> Callable[[int], Files]:
    def publish(number: int) -> Files:
        put(number, RELEASES[number])
        return RELEASES[number]

    return publish


@pytest.fixture
def marketplace_case(site: WebServer) -> Case:
    repository = site.repository("marketplace")
    listing = marketplace({"name": "review-kit", "source": "./kit"})
    return Case(
        example("marketplace.yaml", {"https://git.example.com/acme": site.url}),
        releasing(lambda _, files: repository.commit({**listing, **under("kit", files)})),
        allow(site),
    )


@pytest.fixture
def ssh_case(site: WebServer, sshd: Sshd) -> Case:
    repository = site.repository("kit")
    written = "ssh://git@git.example.com/acme/review-kit.git"
    return Case(
        example("git-ssh.yaml", {written: sshd.url(repository)}),
        releasing(lambda _, files: repository.commit(files)),
        allow(sshd),
        {"acme-ssh": sshd.secret},
    )


@pytest.fixture
def archive_case(site: WebServer) -> Case:
    return Case(
        example("archive.yaml", {"https://downloads.example.com": site.url}),
        releasing(lambda _, files: site.put("/review-kit.zip", zipped(files))),
        allow(site),
        has_history=False,
    )


@pytest.fixture
def npm_case(verdaccio: Verdaccio) -> Case:
    return Case(
        example("npm.yaml", {"https://npm.example.com": verdaccio.url}),
        releasing(lambda n, files: verdaccio.publish("@private/review-kit", f"1.{n}.0", files)),
        allow(verdaccio),
        {"acme-npm": {"bearerToken": verdaccio.token}},
    )


@pytest.fixture
def oci_case(registry: OciRegistry, tmp_path: Path) -> Case:
    tag = f"{registry.host}/acme/review-kit:stable"
    return Case(
        example("oci.yaml", {"registry.example.com": registry.host}),
        releasing(lambda _, files: registry.flux_push(tag, write_folder(tmp_path / "kit", files))),
        allow(registry),
        {"acme-registry": registry.secret},
    )


@pytest.fixture
def mcp_case(mcp: McpRegistry) -> Case:
    def publish(number: int) -> Files:
        packages = [package("npm", "@acme/notes", f"1.{number}.0")]
        server = mcp.publish("com.example/notes", f"1.{number}.0", packages=packages)
        canonical = json.dumps(server, sort_keys=True, separators=(",", ":"))
        return {"server.json": text_file(canonical)}

    return Case(example("mcp-registry.yaml", {}), publish, [mcp.flag], name="notes")


@pytest.fixture
def folder_case(tenant: Tenant, tmp_path: Path) -> Case:
    folder = tmp_path / "root" / tenant.namespace / "review-kit"
    return Case(
        example("folder.yaml", {}),
        releasing(lambda _, files: write_folder(folder, files)),
        [f"--folder-root={tmp_path / 'root'}"],
        has_history=False,
    )


@pytest.fixture
def flux_case(flux: Flux, tenant: Tenant) -> Case:
    def put(_: int, files: Files) -> None:
        artifact = flux.store(tenant.namespace, "plugins", under("plugins/review-kit", files))
        flux.report(tenant.namespace, "plugins", artifact)

    flux.create(tenant.namespace, "plugins")
    flags = allow(flux.server)
    return Case(example("flux.yaml", {}), releasing(put), flags, has_history=False, watched=True)


@pytest.mark.parametrize(
    "kind", ["marketplace", "ssh", "archive", "npm", "oci", "mcp", "folder", "flux"]
)
def test_the_example_is_locked_reports_an_update_and_has_the_inventory_of_its_files(
    kind: str, request: pytest.FixtureRequest, stack: Stack, tenant: Tenant, tmp_path: Path
) -> None:
    case: Case = request.getfixturevalue(f"{kind}_case")
    first = inventory_of(case.publish(0))
    for name, data in case.secrets.items():
        tenant.create_secret(name, data)
    stack.operator(*case.flags)
    install = tenant.existing(case.name)

    def exported() -> Path:
        """The objects as they are in the cluster, for the CLI."""
        kinds = "plugininstalls,secrets" + (",gitrepositories" if kind == "flux" else "")
        (tmp_path / "objects.json").write_text(tenant.kubectl("get", kinds, "-ojson").stdout)
        return tmp_path / "objects.json"

    tenant.kubectl("apply", "-f", "-", stdin=case.manifest)
    refusal = install.expect(REFUSED)
    assert refusal.candidate.digest == first
    (preview,) = cli_json("preview", exported(), *case.flags)
    assert (preview["revision"], digest_in(preview)) == (refusal.candidate.revision, first)

    accepted = install.accept()
    served = tenant.download(accepted)
    cli("build", exported(), "--out", tmp_path / "out", *case.flags)
    assert read_folder(tmp_path / "out" / tenant.namespace / case.name / "claude-code") == served

    second = inventory_of(case.publish(1))
    if not case.watched:
        install.request_reconcile()
    state = install.until("an update", lambda state: state.holds("UpdateAvailable"))
    assert state.holds("Ready")
    assert state.installed == accepted.installed
    assert state.candidate.digest == second != first
    assert tenant.download(state) == served

    assert (
        install.edit(ref=refusal.candidate.revision).expect("Installed").installed.digest == first
    )
    (locked,) = cli_json("preview", exported(), *case.flags, exit_code=0 if case.has_history else 1)
    if case.has_history:
        assert digest_in(locked) == first
    else:
        assert locked["error"]["reason"] == "RevisionUnavailable"

    moved = install.edit(ref=state.candidate.revision, acceptInventory=second).expect("Installed")
    assert tenant.download(moved) != served

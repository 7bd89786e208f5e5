"""Floating packages and bundles, mirrors, and the oz0 target's question to a remote server."""

import json
from dataclasses import dataclass

import pytest

from harness.cli import cli, cli_json
from harness.files import MANIFEST, File, json_file, review_kit, text_file
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import digest_of, zipped
from harness.upstream.pypi import PypiIndex
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import Reply, WebServer
from sources.support import (
    REFUSED,
    Servers,
    allow,
    digest_in,
    example,
    install,
    inventory_of,
    served_servers,
    warnings,
    with_servers,
)


@dataclass(frozen=True)
class Floating:
    """A plugin that starts one package by npx and one by uvx, and their registries."""

    repository: Repository
    package: str
    verdaccio: Verdaccio
    pypi: PypiIndex
    flags: list[str]

    def release(self, npm: str, pypi: str) -> dict[str, str]:
        """Returns the pins that follow."""
        self.verdaccio.publish(self.package, npm, {}, days_ago=0)
        self.pypi.versions.setdefault("acme-search", []).append(pypi)
        return {f"npm:{self.package}@^1": npm, "pypi:acme-search": pypi}


@pytest.fixture
def floating(site: WebServer, servers: Servers, verdaccio: Verdaccio, tenant: Tenant) -> Floating:
    package, pypi = f"@{tenant.namespace}/notes", PypiIndex(servers.web())
    files = with_servers(
        notes={"command": "npx", "args": ["-y", f"{package}@^1"]},
        search={"command": "uvx", "args": ["acme-search"]},
    )
    flags = [*allow(site), f"--npm-registry={verdaccio.url}", f"--pypi-index={pypi.url}"]
    return Floating(site.repository("notes", files), package, verdaccio, pypi, flags)


def test_a_release_during_review_spoils_nothing_and_a_new_cluster_reaches_the_same_artifact(
    stack: Stack, floating: Floating, tenant: Tenant, neighbour: Tenant
) -> None:
    reviewed = floating.release("1.4.0", "2.0.1")
    operator = stack.operator(*floating.flags)
    notes = tenant.install(floating.repository)
    refusal = notes.expect(REFUSED)
    preview = cli_json("preview", floating.repository.url, *floating.flags)
    assert refusal.candidate["pins"] == preview["pins"] == reviewed
    assert refusal.candidate.digest == digest_in(preview)
    assert preview["inventory"]["items"][1]["packages"] == [f"npm:{floating.package}@1.4.0"]

    newer = floating.release("1.5.0", "2.1.0")
    accepted = notes.accept()
    servers = served_servers(tenant, accepted)
    assert servers["notes"]["args"] == ["-y", f"{floating.package}@1.4.0"]
    assert servers["search"]["args"] in (["acme-search==2.0.1"], ["acme-search@2.0.1"])
    state = notes.reconcile()
    assert state.holds("UpdateAvailable")
    assert (state.installed, state.candidate["pins"]) == (accepted.installed, newer)

    operator.stop()
    tenant.delete_installs()
    stack.operator(*floating.flags)
    source, lines = {"git": floating.repository.url}, refusal.lines_to_commit()
    neighbour.create("unpinned", {"source": source, **lines}).expect("InventoryChanged")
    committed = "\n".join(refusal.ready.message.splitlines()[1:])
    head = "apiVersion: plugate.dev/v1alpha1\nkind: PluginInstall\nmetadata: {name: notes}\nspec:"
    neighbour.kubectl(
        "apply", "-f", "-", stdin=f"{head}\n  source: {json.dumps(source)}\n{committed}"
    )
    rebuilt = neighbour.existing("notes").expect("Installed").installed
    assert rebuilt.artifact()["digest"] == accepted.installed.artifact()["digest"]


def test_the_pins_example_needs_no_release_and_an_unused_pin_warns(
    stack: Stack, site: WebServer, floating: Floating, tenant: Tenant
) -> None:
    stack.operator(*floating.flags)
    own = {"https://git.example.com/acme": site.url, "@acme/notes": floating.package}
    tenant.kubectl("apply", "-f", "-", stdin=example("pins.yaml", own))
    notes = tenant.existing("notes")
    accepted = notes.accept()
    assert served_servers(tenant, accepted)["notes"]["args"][1] == f"{floating.package}@1.4.0"
    assert "spec.pins" not in warnings(accepted)

    state = notes.edit(pins={"npm:left-over": "1.0.0"}).expect("Installed")
    assert "npm:left-over" in warnings(state)
    assert state.installed.digest == accepted.installed.digest
    unpinned = tenant.install(floating.repository).expect("RevisionUnavailable")
    assert "spec.pins" in unpinned.ready.message


def test_a_bundle_is_unpacked_and_one_named_by_url_is_locked(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    def bundle(name: str, code: str) -> bytes:
        config = {"command": "node", "args": ["${__dirname}/index.js"]}
        server = {"type": "node", "entry_point": "index.js", "mcp_config": config}
        about = {"manifest_version": "0.3", "name": name, "version": "1.0.0", "server": server}
        return zipped({"manifest.json": json_file(about), "index.js": text_file(code)})

    url = site.put("/far.mcpb", bundle("far", "// far"))
    files = {
        MANIFEST: json_file(
            {"name": "bundled", "mcpServers": ["./near.mcpb", "./broken.mcpb", url]}
        ),
        "broken.mcpb": text_file("No archive"),
        "near.mcpb": File(bundle("near", "// near")),
    }
    repository = site.repository("bundled", files)
    stack.operator(*allow(site))
    state = tenant.install(repository).accept()

    pins = {f"bundle:{url}": digest_of(site.files["/far.mcpb"])}
    assert state.installed["pins"] == pins
    assert digest_in(cli_json("preview", repository.url, *allow(site))) == state.installed.digest
    assert "does not carry over: mcp:bundle:broken.mcpb" in warnings(state)
    served = tenant.download(state)
    assert "broken.mcpb" not in served
    for name, server in served_servers(tenant, state).items():
        script = server["args"][0].removeprefix("${CLAUDE_PLUGIN_ROOT}/")
        assert served[script].content.decode() == f"// {name}"
    assert served_servers(tenant, state).keys() == {"near", "far"}

    site.put("/far.mcpb", bundle("far", "// replaced"))
    assert tenant.existing("kit").reconcile().installed == state.installed
    pin = "--pin={}={}".format(*pins.popitem())
    refusal = cli("preview", repository.url, pin, *allow(site), exit_code=1)
    assert "is locked to" in refusal.stderr


def test_a_server_that_wants_a_sign_in_is_refused_for_oz0_alone_with_the_same_digest(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    site.routes["/mcp"] = lambda _: Reply(401)
    files = with_servers(wiki={"type": "http", "url": f"{site.url}/mcp"})
    repository = site.repository("notes", files)
    stack.operator(*allow(site))
    digest = tenant.install(repository, "plain").accept().installed.digest
    assert not any(request.path == "/mcp" for request in site.requests)

    closed = tenant.install(repository, targets=["oz0"], acceptInventory=digest)
    assert "401" in closed.expect("InvalidPlugin").ready.message

    site.routes["/mcp"] = lambda _: Reply(200)
    assert closed.reconcile().installed.digest == digest


def test_mirrors_stand_in_for_hosts_out_of_reach_and_change_no_digest(
    stack: Stack, servers: Servers, tenant: Tenant
) -> None:
    origin, mirror = servers.web(), servers.web()
    (mirror.root / "copies").mkdir()
    commit = mirror.repository("copies/kit").commit(review_kit())
    mirror.put("/copies/kit.zip", zipped(review_kit()))
    mirror.put("/internal.zip", zipped(review_kit()))
    flag = f"--mirror={origin.url}/acme/={mirror.url}/copies/"
    stack.operator(flag)

    expected = inventory_of(review_kit())
    for kind, file in {"archive": "kit.zip", "git": "kit.git"}.items():
        url = f"{origin.url}/acme/{file}"
        state = install(tenant, kind, {kind: url}, {"bearerToken": "for-the-origin"}).accept()
        assert state.installed.digest == digest_in(cli_json("preview", url, flag)) == expected
        assert mirror.host not in json.dumps(state.status)
    assert state.installed.revision == f"main@{commit}"
    assert (origin.requests, mirror.logins_seen()) == ([], set())
    install(tenant, "beside", {"archive": f"{mirror.url}/internal.zip"}).expect("PolicyDenied")

"""What the console's server enforces, whatever its page does."""

from collections.abc import Iterator

import pytest

from harness import installs
from harness.api import Json
from harness.cluster import Cluster
from harness.console import Console, open_console
from harness.files import MANIFEST, REVIEW_KIT, changed_hook, json_file, review_kit, text_file
from harness.git_server import GitServer
from harness.installs import Install
from harness.policies import Policy
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.pypi import PypiIndex
from harness.upstream.web_server import WebServer


@pytest.fixture
def console(cluster: Cluster, git: GitServer) -> Iterator[Console]:
    with open_console(cluster, f"--allow-host={git.host}") as console:
        yield console


def test_only_its_own_page_with_the_token_is_answered(console: Console, refused: Install) -> None:
    on_page, port = console.on_page(refused), console.host.split(":")[1]
    for token in (None, "Bearer ", f"Bearer {console.token[::-1]}"):
        assert console.call("/api/installs", Authorization=token).code == 401
        assert console.accept(refused, on_page, Authorization=token).code == 401
    for origin in (None, "null", "http://example.com", "http://127.0.0.1:1"):
        assert console.accept(refused, on_page, Origin=origin).code == 403
    for path in ("/", "/api/installs"):
        assert console.call(path, Host=f"example.com:{port}", Origin=None).code == 403
    assert console.accept(refused, {"offer": 1}).code == 400
    assert "acceptInventory" not in refused.state().object["spec"]

    page = console.call("/", Authorization=None, Origin=None)
    assert page.code == 200
    assert console.token.encode() not in page.body
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_it_accepts_exactly_what_is_on_the_page(console: Console, refused: Install) -> None:
    shown = refused.edit(pins={"npm:unused@^1": "1.0.0"}).expect("InventoryNotAccepted").candidate
    on_page = console.on_page(refused)
    others: Json = {"digest": f"sha256:{'0' * 64}", "revision": "main", "pins": [["a", "1"]]}
    for name, other in others.items():
        offer = {**on_page["offer"], name: other}
        assert console.accept(refused, {**on_page, "offer": offer}).code == 412
    assert console.accept(refused, {**on_page, "version": "other/1"}).code == 412

    assert console.accept(refused, on_page).code == 200
    spec = refused.expect("Installed").object["spec"]
    assert (spec["ref"], spec["acceptInventory"]) == (shown.revision, shown.digest)
    assert not spec.get("pins")


def test_the_pins_on_the_page_are_kept_though_a_package_is_released(
    stack: Stack, git: GitServer, tenant: Tenant
) -> None:
    servers = json_file({"mcpServers": {"notes": {"command": "uvx", "args": ["notes"]}}})
    repository = git.repository("floating", {**review_kit(), ".mcp.json": servers})
    with WebServer(stack.cluster.sandbox.folder("pypi")) as server:
        index = PypiIndex(server)
        index.versions["notes"] = ["1.0"]
        flags = (f"--allow-host={server.host}", f"--pypi-index={index.url}")
        stack.operator(*flags)
        install = tenant.install(repository)
        install.expect("InventoryNotAccepted")
        with open_console(stack.cluster, *flags, f"--allow-host={git.host}") as console:
            on_page = console.on_page(install)
            found = console.call(f"/api/review?source={repository.url}").json["offer"]
            index.versions["notes"].append("2.0")

            assert console.accept(install, on_page).code == 200
            new = {"namespace": tenant.namespace, "name": "found", "targets": ["claude-code"]}
            body = {**new, "subject": {"source": repository.url}, "offer": found}
            assert console.call("/api/installs", body).code == 200
        for each in (install, tenant.existing("found")):
            assert each.expect("Installed").object["spec"]["pins"] == {"pypi:notes": "1.0"}


def test_one_unreadable_install_does_not_fail_the_list(
    console: Console, refused: Install, tenant: Tenant, repository: Repository
) -> None:
    overlay: Json = {}
    for _ in range(200):
        overlay = {"a": overlay}
    tenant.install(repository, "deep", overlay=overlay).expect("InvalidSpec")
    rows = console.call("/api/installs").json["installs"]
    assert [(it["name"], it["standing"]) for it in rows] == [
        ("kit", "refused"),
        ("deep", "failing"),
    ]


def test_under_follow_the_ref_stays_bare(console: Console, refused: Install) -> None:
    refused.edit(updates="Follow").expect("InventoryNotAccepted")
    assert console.accept(refused, console.on_page(refused)).code == 200
    assert refused.expect("Installed").object["spec"]["ref"] == "main"


def test_an_update_can_be_accepted_unless_it_would_be_refused(
    console: Console, accepted: Install, repository: Repository
) -> None:
    repository.commit({**review_kit(), MANIFEST: text_file("{")})
    accepted.reconcile()
    assert console.accept(accepted, console.on_page(accepted)).code == 412

    commit = repository.commit(changed_hook())
    accepted.reconcile()
    assert console.accept(accepted, console.on_page(accepted)).code == 200
    assert accepted.expect("Installed").installed.revision == f"main@{commit}"


def test_what_flux_or_argo_cd_applies_is_never_edited(
    console: Console, refused: Install, tenant: Tenant
) -> None:
    def turned_away_by(tool: str) -> bool:
        answer = console.accept(refused, console.on_page(refused))
        return answer.code == 409 and tool in answer.json["error"]

    path = f"{installs.collection(tenant.namespace)}/kit"
    for where, key, tool in (
        ("labels", "kustomize.toolkit.fluxcd.io/name", "Flux"),
        ("labels", "helm.toolkit.fluxcd.io/name", "Flux"),
        ("annotations", "argocd.argoproj.io/tracking-id", "Argo CD"),
    ):
        refused.api.patch(path, {"metadata": {where: {key: "apps"}}})
        assert turned_away_by(tool)
        refused.api.patch(path, {"metadata": {where: {key: None}}})
    manager = "--field-manager=argocd-controller"
    tenant.kubectl("label", "plugininstall/kit", "app.kubernetes.io/instance=apps", manager)
    assert turned_away_by("Argo CD")
    assert "acceptInventory" not in refused.state().object["spec"]


def test_it_can_do_only_what_the_kubeconfig_can(
    cluster: Cluster, refused: Install, tenant: Tenant, neighbour: Tenant, repository: Repository
) -> None:
    neighbour.install(repository)
    tenant.kubectl("create", "serviceaccount", "viewer")
    tenant.kubectl("create", "role", "viewer", "--verb=get,list", "--resource=plugininstalls")
    account = f"--serviceaccount={tenant.namespace}:viewer"
    tenant.kubectl("create", "rolebinding", "viewer", "--role=viewer", account)
    token = cluster.token(tenant.namespace, "viewer")
    kubeconfig = cluster.write_kubeconfig("viewer", token, tenant.namespace)
    with open_console(cluster, kubeconfig=kubeconfig) as console:
        listing = console.call("/api/installs").json
        assert [row["namespace"] for row in listing["installs"]] == [listing["only"]]
        answer = console.accept(refused, console.on_page(refused))
    assert answer.code == 403
    assert "cannot patch" in answer.json["error"]


def test_a_creation_is_held_to_what_its_source_gives(
    console: Console, tenant: Tenant, repository: Repository
) -> None:
    def create(source: str, **changed: str) -> int:
        offer = console.call(f"/api/review?source={source}").json["offer"]
        install = {"namespace": tenant.namespace, "name": "kit", "targets": ["claude-code"]}
        body = {**install, "subject": {"source": source}, "offer": {**offer, **changed}}
        return console.call("/api/installs", body).code

    assert create(repository.url, digest=f"sha256:{'0' * 64}") == 412
    assert create(str(REVIEW_KIT)) == 422
    assert create(repository.url) == 200
    assert create(repository.url) == 409, "it must not overwrite an install"


def test_what_a_policy_withholds_is_still_shown(
    console: Console, accepted: Install, cluster: Cluster
) -> None:
    digest = accepted.state().installed.digest
    Policy(cluster.api).create(revoke={"inventories": [digest]}).denies(
        accepted, "revoke.inventories"
    )
    path = f"/api/installs/{accepted.namespace}/{accepted.name}"
    detail = console.call(path).json
    assert (detail["shown"]["offer"]["digest"], detail["isWithheld"]) == (digest, True)
    assert (detail["served"], detail["lines"]) == (None, None)
    assert console.call(f"{path}/reading?version={detail['version']}").json["files"]

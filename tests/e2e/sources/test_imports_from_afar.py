"""Entries, registry servers and remote servers: what is sent, what is refused and what moves."""

import json
from pathlib import Path

from harness import installs
from harness.api import Json
from harness.cli import cli
from harness.commands import run
from harness.files import SKILL, changed_hook, review_kit
from harness.paths import plugate
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import zipped
from harness.upstream.mcp_registry import McpRegistry, package
from harness.upstream.web_server import Call, Reply, WebServer
from sources.support import allow, install, marketplace, with_servers


def accepted_file(folder: Path, spec: Json, *flags: str) -> Path:
    file = installs.write_manifests(folder, installs.manifest("team", "kit", spec))
    cli("accept", file, "--yes", *flags)
    return file


def spec_in(file: Path) -> Json:
    return dict(json.loads(file.read_text())["spec"])


def test_an_entrys_headers_are_not_sent(site: WebServer) -> None:
    calls: list[Call] = []

    def download(call: Call) -> Reply:
        calls.append(call)
        return Reply(200, zipped(review_kit()))

    site.routes["/kit.zip"] = download
    headers = {"X-Team": "a", "Authorization": "Bearer a"}
    source = {"source": "archive", "url": f"{site.url}/kit.zip", "headers": headers}
    market = site.repository("market", marketplace({"name": "kit", "source": source}))
    assert "`headers`" in cli("preview", market.url, "--plugin=kit", *allow(site)).stdout
    assert calls
    assert not any(name in call.headers for call in calls for name in headers)


def test_an_update_keeps_the_opt_ins_and_the_name_of_the_entry(
    site: WebServer, tmp_path: Path
) -> None:
    listing = marketplace({"name": "listed", "source": "./kit"})
    market = site.repository("market", {**listing, f"kit/{SKILL}": review_kit()[SKILL]})
    opt_ins = {"harnessExtras": True, "guardedServers": True}
    spec = {"source": {"git": market.url, "plugin": "listed"}, **opt_ins}
    file = accepted_file(tmp_path, spec, *allow(site))
    commit = market.commit({**listing, "kit/skills/other/SKILL.md": review_kit()[SKILL]})

    (moved,) = json.loads(cli("accept", file, "--update", "--yes", "-ojson", *allow(site)).stdout)

    assert (moved["plugin"]["name"], moved["revision"]) == ("listed", f"main@{commit}")
    assert spec_in(file).items() >= opt_ins.items()
    cli("check", file, *allow(site))


def test_an_archive_entry_moves_only_when_an_update_is_asked_for(
    site: WebServer, tmp_path: Path
) -> None:
    source = {"source": "archive", "url": site.put("/kit.zip", zipped(review_kit()))}
    market = site.repository("market", marketplace({"name": "kit", "source": source}))
    file = accepted_file(tmp_path, {"source": {"git": market.url, "plugin": "kit"}}, *allow(site))
    before = spec_in(file)
    site.put("/kit.zip", zipped(changed_hook()))

    assert "RevisionUnavailable" in cli("accept", file, "--yes", *allow(site), exit_code=1).stderr
    assert spec_in(file) == before
    cli("accept", file, "--update", "--yes", *allow(site))
    assert spec_in(file)["pins"] != before["pins"]


def test_a_registry_server_moves_only_when_an_update_is_asked_for(
    mcp: McpRegistry, tmp_path: Path
) -> None:
    name = "com.example/notes"
    mcp.publish(name, "1.0.0", packages=[package("npm", "@acme/notes")])
    file = accepted_file(tmp_path, {"source": {"mcpRegistry": name}, "ref": "1.0.0"}, mcp.flag)
    mcp.publish(name, "2.0.0", packages=[package("pypi", "acme-notes")])

    assert "nothing to write" in cli("accept", file, "--yes", mcp.flag).stdout
    env = {"PLUGATE_MCP_REGISTRY": mcp.flag.partition("=")[2]}
    run(plugate(), "accept", file, "--update", "--yes", env=env)
    assert spec_in(file)["ref"].endswith("2.0.0")


def test_403_refuses_a_server_for_oz0_unless_it_gets_a_secret(
    site: WebServer, tmp_path: Path
) -> None:
    site.routes["/mcp"] = lambda _: Reply(403)

    def build(name: str, exit_code: int, **fields: Json) -> str:
        files = with_servers(wiki={"type": "http", "url": f"{site.url}/mcp", **fields})
        spec = {"source": {"git": site.repository(name, files).url}, "targets": ["oz0"]}
        file = accepted_file(tmp_path, spec, *allow(site))
        result = cli("build", file, "--out", tmp_path / name, *allow(site), exit_code=exit_code)
        return result.stdout + result.stderr

    assert "403" in build("open", 3)
    site.requests.clear()
    build("signed", 0, headers={"Authorization": "Bearer ${WIKI_TOKEN}"})
    assert not any(request.path == "/mcp" for request in site.requests)


def test_a_skip_ends_a_tool_clash_and_dropping_an_opt_in_withdraws(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    source = {"git": site.repository("notes", with_servers(wiki={"command": "node"})).url}
    stack.operator(*allow(site))
    owner = install(tenant, "owner", source, targets=["oz0"], harnessExtras=True)
    served = owner.accept()
    rival = install(tenant, "rival", source, targets=["oz0"])
    rival.edit(**rival.expect("InventoryNotAccepted").lines_to_commit()).expect("ToolClash")
    rival.edit(overlay={"skip": ["mcp:wiki"]}).accept()

    assert "installed" not in owner.edit(harnessExtras=None).expect("InventoryChanged").status
    assert tenant.request(served, "oz0").code == 404

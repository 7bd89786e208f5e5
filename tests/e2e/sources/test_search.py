"""`plugate search`."""

from harness.cli import cli, cli_json
from harness.files import review_kit, under
from harness.upstream.mcp_registry import McpRegistry, package
from harness.upstream.web_server import WebServer
from sources.support import allow, marketplace


def test_a_marketplaces_entries_are_listed_with_what_keeps_one_from_installing(
    site: WebServer,
) -> None:
    listing = marketplace(
        {"name": "kit", "source": "./kit", "version": "1.3.0", "description": "Reviews\u202e code"},
        {"name": "built", "source": {"source": "command", "command": "make"}},
        {"name": "gone", "source": "./gone"},
    )
    url = site.repository("market", {**listing, **under("kit", review_kit())}).url

    kit, built, gone = cli_json("search", url, *allow(site))
    assert (kit["name"], kit["version"], kit["installable"]) == ("kit", "1.3.0", True)
    assert (built["installable"], "`command`" in built["reason"]) == (False, True)
    assert (gone["installable"], "does not exist" in gone["reason"]) == (False, True)
    assert cli_json("search", url, "REVIEW", *allow(site)) == [kit]
    shown = cli("search", url, *allow(site)).stdout
    assert "Reviews\\u{202E} code" in shown
    assert shown.count("cannot be installed") == 2


def test_the_registrys_servers_are_listed_over_all_its_pages(mcp: McpRegistry) -> None:
    for name in ("a-notes", "b-notes", "c-old", "d-gone"):
        mcp.publish(f"com.example/{name}", packages=[package("npm", name)])
    mcp.publish("com.example/e-dotnet", packages=[package("nuget", "Acme.Notes")])
    mcp.mark("com.example/c-old", "1.0.0", "deprecated")
    mcp.mark("com.example/d-gone", "1.0.0", "deleted")

    found = cli_json("search", "mcp", mcp.flag)

    assert [(it["name"], it["installable"], it["deprecated"]) for it in found] == [
        ("com.example/a-notes", True, False),
        ("com.example/b-notes", True, False),
        ("com.example/c-old", True, True),
        ("com.example/e-dotnet", False, False),
    ]
    assert cli_json("search", "mcp", "notes", mcp.flag) == found[:2]
    assert "raise --max-results" in cli("search", "mcp", "--max-results=3", mcp.flag).stdout

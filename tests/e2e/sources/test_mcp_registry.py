"""Servers of the MCP Registry."""

from harness.api import Json
from harness.cli import cli, cli_json
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.mcp_registry import McpRegistry, package
from sources.support import REFUSED, digest_in, install, served_servers, warnings

NOTES = "com.example/notes"
IMAGE = f"registry.example.com/notes@sha256:{'a' * 64}"


def test_npm_is_taken_before_pypi_an_image_and_a_remote_server(
    stack: Stack, mcp: McpRegistry, tenant: Tenant
) -> None:
    npm = package(
        "npm",
        "@acme/notes",
        packageArguments=[{"type": "named", "name": "--mode", "value": "read"}],
        environmentVariables=[
            {"name": "NOTES_KEY", "isSecret": True, "isRequired": True},
            {"name": "LEVEL", "default": "info"},
        ],
    )
    packages = [package("oci", IMAGE), package("pypi", "acme-notes"), npm]
    url = f"{mcp.server.url}/mcp"
    header = {"name": "X-Api-Key", "isSecret": True, "isRequired": True}
    remotes = [{"type": "streamable-http", "url": url, "headers": [header]}]
    expected: list[Json] = [
        {"url": url, "headers": {"X-Api-Key": "${X_API_KEY}"}},
        {"command": "docker", "args": ["run", "-i", "--rm", IMAGE]},
        {"command": "uvx", "args": ["acme-notes==1.0.0"]},
        {
            "command": "npx",
            "args": ["-y", "@acme/notes@1.0.0", "--mode=read"],
            "env": {"NOTES_KEY": "${NOTES_KEY}", "LEVEL": "info"},
        },
    ]
    stack.operator(mcp.flag)
    for count, fields in enumerate(expected):
        version = f"1.{count}.0"
        mcp.publish(NOTES, version, packages=packages[:count], remotes=remotes)
        state = install(tenant, f"with-{count}", {"mcpRegistry": NOTES}, ref=version).accept()
        server = served_servers(tenant, state)["com-example-notes"]
        assert {key: server[key] for key in fields} == fields
        preview = cli_json("preview", f"mcp:{NOTES}@{version}", mcp.flag)
        assert digest_in(preview) == state.installed.digest
    assert state.installed["secrets"] == ["NOTES_KEY"]


def test_a_deprecated_entry_warns_and_an_image_without_a_digest_is_refused(
    stack: Stack, mcp: McpRegistry, tenant: Tenant
) -> None:
    mcp.publish(NOTES, packages=[package("npm", "@acme/notes")])
    mcp.mark(NOTES, "1.0.0", "deprecated")
    mcp.publish("com.example/tagged", packages=[package("oci", "registry.example.com/notes:1")])
    stack.operator(mcp.flag)
    assert "deprecated" in warnings(install(tenant, "old", {"mcpRegistry": NOTES}).accept())
    tagged = install(tenant, "tagged", {"mcpRegistry": "com.example/tagged"})
    assert "digest" in tagged.expect("InvalidPlugin").ready.message
    install(tenant, "absent", {"mcpRegistry": "com.example/absent"}).expect("RevisionUnavailable")


def test_once_an_entry_is_deleted_no_cache_or_earlier_review_installs_it(
    stack: Stack, mcp: McpRegistry, tenant: Tenant
) -> None:
    mcp.publish(NOTES, packages=[package("npm", "@acme/notes")])
    stack.operator(mcp.flag)
    source = {"mcpRegistry": NOTES}
    served = install(tenant, "served", source)
    lines = served.expect(REFUSED).lines_to_commit()
    before = served.accept()
    reviewed = install(tenant, "reviewed", source, ref=lines["ref"])
    reviewed.expect(REFUSED)

    mcp.mark(NOTES, "1.0.0", "deleted")

    for late in (
        install(tenant, "unaccepted", source, ref=lines["ref"]),
        tenant.create("accepted", {"source": source, **lines}),
        reviewed.edit(**lines),
    ):
        assert "was deleted" in late.expect("InvalidPlugin").ready.message
        assert "installed" not in late.reconcile().status
    assert "was deleted" in cli("preview", f"mcp:{NOTES}", mcp.flag, exit_code=1).stderr
    served.reconcile()
    # An edit is reconciled without a poll, and must not lose what the last one found.
    state = served.edit(interval="1h").expect("Installed")
    assert state.installed == before.installed
    assert "was deleted" in state.conditions["UpdateAvailable"].message

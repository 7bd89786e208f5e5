"""Plugins that are within every limit, and too large to hold all at once."""

import threading
from pathlib import Path

from bench.usage import peak_bytes
from harness.files import MANIFEST, File, json_file
from harness.hostile.offers import plugin
from harness.paths import plugate
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.web_server import Reply, WebServer
from harness.waiting import TIMEOUT, wait_for

MIB = 1 << 20
BULK = {f"data/{n}.png": File(bytes([n]) * 8 * MIB) for n in range(4)}
MANY = 24


def test_a_tenants_large_plugins_take_turns_and_hold_up_nobody_else(
    stack: Stack, tenant: Tenant, neighbour: Tenant, tmp_path: Path
) -> None:
    answering = threading.Event()
    with WebServer(tmp_path) as site:
        site.routes["/slow.mcpb"] = lambda _: Reply(200 if answering.wait(TIMEOUT) else 500, b"x")
        manifest = json_file({"name": "kit", "mcpServers": f"{site.url}/slow.mcpb"})
        waiting = plugin(lambda: {**BULK, MANIFEST: manifest})(site, "/waiting")
        stack.operator(f"--allow-host={site.host}")
        # Under other names they share the fetch, and nothing after it.
        crowd = [
            tenant.create(f"kit-{n}", {"source": waiting, "overlay": {"name": f"kit-{n}"}})
            for n in range(MANY)
        ]
        wait_for("the bundle", lambda: any(it.path == "/slow.mcpb" for it in site.requests))
        for install in crowd:
            install.becomes("Progressing")

        other = neighbour.create("kit", {"source": plugin(lambda: BULK)(site, "/other")})
        assert neighbour.request(other.accept()).code == 200
        answering.set()
        wait_for("three turns", lambda: sum(it.state().settled for it in crowd) >= 3)

    (pid,) = stack.cluster.sandbox.pids(plugate().name)
    assert peak_bytes(pid) < MANY * 32 * MIB * 2 // 3

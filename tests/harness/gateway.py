"""`plugate gateway` as a process, and a folder of `plugate build` for it."""

import json
import re
import signal
import sys
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from harness import installs
from harness.api import Json
from harness.cli import cli
from harness.files import MANIFEST, Files, json_file, write_folder
from harness.mcp_client import WITH_SESSION, McpClient
from harness.paths import plugate
from harness.sandbox import Process, Sandbox
from harness.tools import everything
from harness.waiting import wait_for

TOKEN = "the-gateways-token"
PATH = f"{Path(sys.executable).parent}:/usr/bin:/bin"
# It would listen on every interface.
ON_LOOPBACK = """data:text/javascript,import { Server } from "node:http";
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, then) { return listen.call(this, port, "127.0.0.1", then) }"""  # noqa: E501


def plugin(name: str, **servers: Json) -> Files:
    return {MANIFEST: json_file({"name": name}), ".mcp.json": json_file({"mcpServers": servers})}


def everything_on_stdio(**env: str) -> Json:
    command, *args = everything.command()
    return {"command": command, "args": args, "env": env}


def everything_on_http(sandbox: Sandbox, port: int = 0) -> str:
    """Starts it, and returns its URL."""
    (node, script), port = everything.command(), port or sandbox.free_port()
    command = [node, f"--import={ON_LOOPBACK}", script, "streamableHttp"]
    server = sandbox.start(command, {"PORT": str(port)}, sandbox.folder("everything") / "log")
    server.wait_until(lambda: "listening" in server.output())
    return f"http://127.0.0.1:{port}/mcp"


class Built:
    """Installs of folders in one file, and what `plugate build` makes of them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._sources = folder, f"--folder-root={folder / 'sources'}"
        self.specs: dict[str, Json] = {}
        self.namespace = folder / "out/team"

    def accept(self, name: str, files: Files, **spec: object) -> None:
        write_folder(self._folder / "sources/team" / name, files)
        self.specs[name] = {"source": {"folder": name}, **spec}
        refused = self.build(exit_code=3)[name]["status"]["candidate"]
        self.specs[name]["acceptInventory"] = refused["inventory"]["digest"]
        self.build()

    def build(self, exit_code: int = 0) -> dict[str, Json]:
        manifests = [installs.manifest("team", name, spec) for name, spec in self.specs.items()]
        file = installs.write_manifests(self._folder, *manifests)
        flags = [self._sources, f"--out={self.namespace.parent}", "--output=json"]
        reports = json.loads(cli("build", file, *flags, exit_code=exit_code).stdout)
        return {report["name"]: report for report in reports}


class Gateway:
    process: Process

    def __init__(self, sandbox: Sandbox, folder: Path, env: Mapping[str, str], *flags: str) -> None:
        self._sandbox, self.home = sandbox, sandbox.folder("gateway")
        self.token_file = self.home / "token"
        self.token_file.write_text(f"{TOKEN}\n")
        self._env = {"HOME": str(self.home), "PATH": PATH, **env}
        self._command = [str(plugate()), "gateway", f"--dir={folder}", "--listen=127.0.0.1:0"]
        self._command += [f"--token-file={self.token_file}", *flags]
        self._start()

    def _start(self) -> None:
        self.process = self._sandbox.start(self._command, self._env, self.home / uuid.uuid4().hex)
        self.process.wait_until(lambda: "/mcp\n" in self.process.output())
        (self.url,) = re.findall(r"listening at (\S+)", self.process.output())

    def stop(self) -> None:
        assert self.process.stop(signal.SIGTERM) == 0
        assert "panicked" not in self.process.output()

    def restart(self) -> None:
        self.stop()
        self._start()

    def client(
        self, version: str = WITH_SESSION, user: Callable[[str], Json] | None = None
    ) -> McpClient:
        return McpClient(self.url, TOKEN, version, user).start()

    def logs(self, text: str) -> None:
        wait_for(f"`{text}` in the gateway's log", lambda: text in self.process.output())

"""What the tests of sources share."""

import json
import os
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

from harness.api import Json
from harness.certificates import Authority
from harness.cli import cli_json
from harness.cluster import Cluster
from harness.commands import run
from harness.files import MANIFEST, Files, json_file, write_folder
from harness.installs import Install
from harness.paths import EXAMPLES, plugate
from harness.state import State
from harness.tenant import Tenant
from harness.upstream.sshd import Sshd
from harness.upstream.web_server import WebServer

REFUSED = "InventoryNotAccepted"


class Servers:
    """Starts servers that end with the test."""

    def __init__(self, cluster: Cluster, cleanup: ExitStack) -> None:
        self._cluster, self._cleanup = cluster, cleanup

    def web(self, tls: Authority | None = None) -> WebServer:
        server = WebServer(self._cluster.sandbox.folder("web"), tls)
        self._cleanup.callback(server.server_close)
        return server

    def https(self) -> WebServer:
        return self.web(self._cluster.authority)

    def sshd(self, protocol_2: bool = True, passphrase: str = "") -> Sshd:
        server = Sshd(self._cluster.sandbox, protocol_2, passphrase)
        self._cleanup.callback(server.process.stop, signal.SIGKILL)
        return server


class Reachable(Protocol):
    host: str


def allow(*servers: Reachable) -> list[str]:
    return [f"--allow-host={server.host}" for server in servers]


def example(name: str, replacements: dict[str, str]) -> str:
    text = (EXAMPLES / "sources" / name).read_text()
    for old, new in replacements.items():
        assert old in text, f"{name} does not name {old}"
        text = text.replace(old, new)
    return text


def install(
    tenant: Tenant, name: str, source: Json, secret: dict[str, str] | None = None, **spec: Any
) -> Install:
    """Create a PluginInstall, and a Secret of the same name if it has one."""
    if secret:
        tenant.create_secret(name, secret)
        source = {**source, "secretRef": {"name": name}}
    return tenant.create(name, {"source": source, **spec})


def inventory_of(files: Files) -> str:
    """The digest of these files as a plain folder, which every source must reach too."""
    with tempfile.TemporaryDirectory() as folder:
        return digest_in(cli_json("preview", write_folder(Path(folder), files)))


def digest_in(preview: Json) -> str:
    return str(preview["inventory"]["digest"])


def warnings(state: State) -> str:
    version = state.status.get("candidate") or state.status["installed"]
    return "\n".join(version.get("warnings", []))


def with_servers(**servers: Json) -> Files:
    """The plugin `notes`, which has only these MCP servers."""
    return {MANIFEST: json_file({"name": "notes"}), ".mcp.json": json_file({"mcpServers": servers})}


def served_servers(tenant: Tenant, state: State) -> Json:
    servers: Json = json.loads(tenant.download(state)[".mcp.json"].content)["mcpServers"]
    return servers


def marketplace(*entries: Json, **fields: object) -> Files:
    listing = {"name": "acme", "owner": {"name": "Acme"}, "plugins": list(entries), **fields}
    return {".claude-plugin/marketplace.json": json_file(listing)}


def as_person(home: Path, *arguments: str | Path, exit_code: int = 0, **variables: str) -> str:
    """Run plugate for someone whose settings are in `home`. Returns its output, or its error."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **variables}
    result = run(plugate(), *arguments, env=env, cwd=home, exit_code=exit_code)
    return result.stderr if exit_code else result.stdout

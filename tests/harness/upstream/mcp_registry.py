"""The two read endpoints of the MCP Registry's API v0.1."""

from urllib.parse import unquote

from harness.api import Json
from harness.upstream.web_server import Call, Reply, WebServer, json_reply

SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
SERVERS = "/v0.1/servers"
# The API may give fewer than `limit`, and a small page makes a client follow the cursor.
PAGE = 2


def package(kind: str, identifier: str, version: str = "1.0.0", **fields: object) -> Json:
    named = {"registryType": kind, "identifier": identifier, "transport": {"type": "stdio"}}
    return {**named, **({} if kind == "oci" else {"version": version}), **fields}


class McpRegistry:
    def __init__(self, server: WebServer) -> None:
        self.server = server
        self.flag = f"--mcp-registry={server.url}"
        self._servers: dict[str, dict[str, Json]] = {}
        self._statuses: dict[tuple[str, str], str] = {}
        server.routes[f"{SERVERS}/"] = self._version
        server.routes[SERVERS] = self._listing

    def publish(self, name: str, version: str = "1.0.0", **fields: object) -> Json:
        """Returns its server.json."""
        about = {"$schema": SCHEMA, "name": name, "description": "Keeps notes", "version": version}
        self._servers.setdefault(name, {})[version] = {**about, **fields}
        self.mark(name, version, "active")
        return self._servers[name][version]

    def mark(self, name: str, version: str, status: str) -> None:
        self._statuses[name, version] = status

    def _item(self, name: str, version: str, call: Call) -> Json | None:
        versions = self._servers.get(name, {})
        latest = next(reversed(versions), "")
        version = latest if version == "latest" else version
        status = self._statuses.get((name, version))
        if not status or (status == "deleted" and call.query.get("include_deleted") != "true"):
            return None
        official = {"status": status, "isLatest": version == latest}
        meta = {"io.modelcontextprotocol.registry/official": official}
        return {"server": versions[version], "_meta": meta}

    def _version(self, call: Call) -> Reply:
        name, _, version = map(unquote, call.path.split("/")[3:])
        item = self._item(name, version, call)
        return json_reply(item) if item else json_reply({"error": "Server not found"}, 404)

    def _listing(self, call: Call) -> Reply:
        text, cursor = call.query.get("search", "").lower(), call.query.get("cursor", "")
        names = (name for name in sorted(self._servers) if name > cursor and text in name.lower())
        items = [item for name in names if (item := self._item(name, "latest", call))]
        page = items[: min(PAGE, int(call.query.get("limit", PAGE)))]
        more = {"nextCursor": page[-1]["server"]["name"]} if len(page) < len(items) else {}
        return json_reply({"servers": page, "metadata": {"count": len(page), **more}})

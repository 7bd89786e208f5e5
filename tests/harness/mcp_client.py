"""A small MCP client over Streamable HTTP, with a session or, as since 2026-07-28, without."""

import http.client
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from harness.api import Json
from harness.waiting import TIMEOUT

WITH_SESSION, WITHOUT_SESSION = "2025-11-25", "2026-07-28"


class McpClient:
    def __init__(
        self,
        url: str,
        token: str | None,
        version: str = WITH_SESSION,
        user: Callable[[str], Json] | None = None,
    ) -> None:
        """`user` answers the server's questions. Without one, the client cannot ask."""
        self._url, self._version, self._user = urlsplit(url), version, user
        self._ids = itertools.count(1)
        self._connection = self._connect()
        self._capabilities: Json = {"elicitation": {"form": {}}} if user else {}
        self.notifications: list[Json] = []
        self.headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": version,
            **({"Authorization": f"Bearer {token}"} if token else {}),
        }

    def start(self) -> McpClient:
        if self._version == WITH_SESSION:
            about = {"capabilities": self._capabilities, "protocolVersion": self._version}
            client = {"name": "test", "version": "1"}
            self.about = self.request("initialize", clientInfo=client, **about)["result"]
            self.notify({"method": "notifications/initialized"})
        return self

    def status(self, body: bytes = b"{}", **headers: str) -> int:
        """The HTTP status of a POST with these headers too."""
        with closing(self._connect()) as connection:
            connection.request("POST", self._url.path, body, {**self.headers, **headers})
            return connection.getresponse().status

    def notify(self, message: Json) -> None:
        assert self.status(json.dumps({"jsonrpc": "2.0", **message}).encode()) == 202

    def messages(self, method: str, **params: Any) -> Iterator[Json]:
        """Send a request, whose ID is then `last_id`, and give all that comes back."""
        headers, self.last_id = dict(self.headers), next(self._ids)
        if self._version == WITHOUT_SESSION:
            meta = {"protocolVersion": self._version, "clientCapabilities": self._capabilities}
            meta["clientInfo"] = {"name": "test", "version": "1"}
            own = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
            params["_meta"] = {**params.get("_meta", {}), **own}
            headers["Mcp-Method"] = method
            headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        self._connection.request("POST", self._url.path, json.dumps(request).encode(), headers)
        response = self._connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return _read(response)

    def request(self, method: str, **params: Any) -> Json:
        answer: Json = {}
        for message in self.messages(method, **params):
            if "method" not in message:
                answer = message
            elif "id" in message:
                assert self._user, message
                result = self._user(message["params"]["message"])
                self.notify({"id": message["id"], "result": result})
            else:
                self.notifications.append(message)
        return answer

    def listen(self) -> Iterator[Json]:
        """What the server sends by itself. Without a session, it takes the connection."""
        if self._version == WITHOUT_SESSION:
            return self.messages("subscriptions/listen", notifications={"toolsListChanged": True})
        connection = self._connect()
        connection.request("GET", self._url.path, headers=self.headers)
        return _read(connection.getresponse())

    def hang_up(self) -> None:
        self._connection.close()

    def tools(self) -> dict[str, Json]:
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def call(self, tool: str, /, **arguments: Any) -> str:
        """The result's text, which starts `error: ` for any kind of failure."""
        call: Json = {"name": tool, "arguments": arguments}
        answer = self.request("tools/call", **call)
        if questions := answer.get("result", {}).get("inputRequests"):
            assert self._user, answer
            answers = {key: self._user(it["params"]["message"]) for key, it in questions.items()}
            state = answer["result"]["requestState"]
            answer = self.request("tools/call", **call, inputResponses=answers, requestState=state)
        if "error" in answer:
            return f"error: {answer['error']['message']} {answer['error'].get('data', '')}"
        text = "".join(block["text"] for block in answer["result"]["content"])
        return f"error: {text}" if answer["result"].get("isError") else text

    def _connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self._url.netloc, timeout=TIMEOUT)


def _read(response: http.client.HTTPResponse) -> Iterator[Json]:
    if "event-stream" not in response.getheader("Content-Type", ""):
        body = response.read()
        assert body.startswith(b"{"), (response.status, body)
        yield json.loads(body)
        return
    for line in response:
        if line.startswith(b"data:") and line[5:].strip():
            yield json.loads(line[5:])

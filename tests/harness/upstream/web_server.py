"""A git server that also has downloads and APIs, as a forge does, and can act as a proxy."""

import json
import socket
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from harness.api import Json
from harness.certificates import Authority
from harness.git_server import GitServer, Request, _Handler
from harness.tunnel import relay


@dataclass(frozen=True)
class Call:
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Reply:
    code: int
    # Pieces are sent as they come, so `headers` must then give the length.
    body: bytes | Iterable[bytes] = b""
    headers: Mapping[str, str] = field(default_factory=dict)


def json_reply(value: Json, code: int = 200, kind: str = "application/json") -> Reply:
    return Reply(code, json.dumps(value).encode(), {"Content-Type": kind})


class WebServer(GitServer):
    def __init__(self, root: Path, tls: Authority | None = None) -> None:
        super().__init__(root, tls)
        self.RequestHandlerClass = _WebHandler
        # By path. A password or a redirect holds for these as for the repositories.
        self.files: dict[str, bytes] = {}
        # By the start of the path. Each checks its own callers.
        self.routes: dict[str, Callable[[Call], Reply]] = {}
        # The only servers that CONNECT leads to.
        self.tunnels: list[GitServer] = []

    def put(self, path: str, content: bytes) -> str:
        self.files[path] = content
        return self.url + path

    def logins_seen(self) -> set[str]:
        return {request.authorization for request in self.requests if request.authorization}


class _WebHandler(_Handler):
    server: WebServer

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        routes = [it for start, it in self.server.routes.items() if url.path.startswith(start)]
        if not routes:
            super().do_GET()
            return
        self.server.requests.append(Request(self.path, self.headers["Authorization"], False))
        call = Call(url.path, dict(parse_qsl(url.query)), self.headers, self._read_body())
        reply = routes[0](call)
        if isinstance(reply.body, bytes):
            self._answer(reply.code, dict(reply.headers), reply.body)
            return
        self.send_response(reply.code)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in reply.body:
            self.wfile.write(piece)

    do_POST = do_GET

    def do_CONNECT(self) -> None:
        login = self.headers["Proxy-Authorization"]
        self.server.requests.append(Request(self.path, login, False))
        targets = [each for each in self.server.tunnels if each.host == self.path]
        if not targets or self.server.required_authorization not in (None, login):
            self._answer(407 if targets else 403, {})
            return
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", targets[0].server_port)) as far:
            relay(self.connection, far)

    def _run_backend(self, body: bytes) -> None:
        if self.path in self.server.files:
            self._answer(200, {}, self.server.files[self.path])
        else:
            super()._run_backend(body)

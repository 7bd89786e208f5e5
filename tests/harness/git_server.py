"""`git http-backend` on loopback, which records its requests and misbehaves when asked."""

import base64
import gzip
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness.certificates import Authority
from harness.commands import run
from harness.files import Files
from harness.repository import GIT_ENV, Repository
from harness.waiting import wait_for


@dataclass(frozen=True)
class Request:
    path: str
    authorization: str | None
    wants_pack: bool


class GitServer(ThreadingHTTPServer):
    """Serves the repositories in `root`, over TLS when given an authority."""

    request_queue_size = 256

    def __init__(self, root: Path, tls: Authority | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.server_context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.root = root
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.requests: list[Request] = []
        self.required_authorization: str | None = None
        self.redirect_to: GitServer | None = None
        self.answering = threading.Event()
        self.answering.set()
        self.held = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def repository(self, name: str, files: Files | None = None) -> Repository:
        """A new repository, with `files` as the first commit of main."""
        repository = self._named(name)
        repository.path.parent.mkdir(exist_ok=True)
        repository.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
        if files:
            repository.commit(files)
        return repository

    def copy_of(self, source: Path) -> Repository:
        """A copy of a local repository, bare or checked out."""
        repository = self._named("copy")
        run("git", "clone", "--quiet", "--bare", source, repository.path)
        return repository

    def require_password(self, username: str, password: str) -> None:
        pair = base64.b64encode(f"{username}:{password}".encode()).decode()
        self.required_authorization = f"Basic {pair}"

    def fetches(self) -> int:
        """How many requests asked for a pack."""
        return sum(request.wants_pack for request in self.requests)

    @contextmanager
    def hanging(self) -> Iterator[None]:
        """Take requests, and answer none until the block ends."""
        self.held.clear()
        self.answering.clear()
        try:
            yield
        finally:
            self.answering.set()

    def wait_until_a_request_hangs(self) -> None:
        wait_for("a request to the hanging git server", self.held.is_set)

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients that time out, reach a size limit or distrust the certificate hang up on us.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def _named(self, name: str) -> Repository:
        return Repository(self.root / f"{name}.git", f"{self.url}/{name}.git")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: GitServer

    def do_GET(self) -> None:
        server, body = self.server, self._read_body()
        authorization = self.headers["Authorization"]
        wants_pack = bool(re.search(rb"want [0-9a-f]{40}", body))
        server.requests.append(Request(self.path, authorization, wants_pack))
        if not server.answering.is_set():
            server.held.set()
            server.answering.wait()

        if server.redirect_to:
            self._answer(302, {"Location": server.redirect_to.url + self.path})
        elif server.required_authorization not in (None, authorization):
            self._answer(401, {"WWW-Authenticate": 'Basic realm="git"'})
        else:
            self._run_backend(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] == "chunked":
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body

    def _run_backend(self, body: bytes) -> None:
        path, _, query = self.path.partition("?")
        env = {
            **GIT_ENV,
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._answer(int(headers.pop("Status", "200").split()[0]), headers, content)

    def _answer(self, code: int, headers: dict[str, str], content: bytes = b"") -> None:
        self.send_response(code)
        for name, value in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

"""A stand-in for the operator's set server, which can send what the operator never would."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
from email.message import Message
from urllib.parse import parse_qs, urlsplit

from harness.api import Json
from harness.files import Files
from harness.loopback import LoopbackServer, Reply


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def pack(files: Files, *more: tarfile.TarInfo) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(file.content), 0o755 if file.executable else 0o644
            tar.addfile(entry, io.BytesIO(file.content))
        for entry in more:
            tar.addfile(entry)
    return gzip.compress(packed.getvalue(), mtime=0)


class SetServer(LoopbackServer):
    """Serves one set under whatever name and target it is asked for."""

    def __init__(self) -> None:
        self.archives: dict[str, bytes] = {}
        self.downloads: list[str] = []
        self.tokens: list[str] = []
        # Answers every request while it is set.
        self.instead: Reply | None = None
        self.delivering = threading.Event()
        self.delivering.set()
        self._members: list[Json] = []
        self._change = threading.Condition()
        super().__init__()

    def publish(self, plugins: dict[str, bytes], **fields: object) -> None:
        """`fields` go over those of each member."""
        with self._change:
            self.archives = {digest(packed): packed for packed in plugins.values()}
            self._members = [
                {"name": name, "install": "team/kit", "inventory": digest(b""), "secrets": []}
                | {"digest": digest(packed), "size": len(packed), **fields}
                for name, packed in sorted(plugins.items())
            ]
            self._change.notify_all()

    def answer_with(self, reply: Reply | None) -> None:
        with self._change:
            self.instead = reply
            self._change.notify_all()

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        self.tokens.append(headers["Authorization"].removeprefix("Bearer "))
        url = urlsplit(path)
        *_, namespace, name, target, file = url.path.split("/")
        if file != "index.json":
            wanted = f"sha256:{file.removesuffix('.tar.gz')}"
            self.downloads.append(wanted)
            self.delivering.wait()
            return Reply(200, self.archives[wanted]) if wanted in self.archives else Reply(404)

        with self._change:
            known, wait = headers["If-None-Match"], parse_qs(url.query).get("wait", ["0"])[0]
            if not self._change.wait_for(lambda: self.instead or self._tag() != known, int(wait)):
                return Reply(304)
            index = {"namespace": namespace, "name": name, "target": target, "heldBack": []}
            content = {**index, "revision": self._tag().strip('"'), "plugins": self._members}
            return self.instead or Reply(200, json.dumps(content).encode(), {"ETag": self._tag()})

    def _tag(self) -> str:
        return f'"{digest(json.dumps(self._members).encode())}"'

"""Git packs that git itself would not make, and just enough of a server to hand one out."""

import hashlib
import struct
import zlib
from collections.abc import Iterable
from itertools import chain

from harness.files import Files
from harness.hostile.zeros import MIB, deflated_zeros
from harness.upstream.web_server import Call, Reply, WebServer

FILE, LINK, FOLDER = b"100644", b"120000", b"40000"
_KINDS = {"commit": 1, "tree": 2, "blob": 3, "delta": 6}

# A mode, a name and an object's id.
Entry = tuple[bytes, bytes, bytes]


def object_id(kind: str, content: bytes) -> bytes:
    return hashlib.sha1(b"%b %d\0%b" % (kind.encode(), len(content), content)).digest()


class Pack:
    def __init__(self) -> None:
        self._entries: list[bytes] = []
        self.commit = b""

    def add(self, kind: str, content: bytes) -> bytes:
        self._append(kind, len(content), zlib.compress(content))
        return object_id(kind, content)

    def tree(self, entries: Iterable[Entry]) -> bytes:
        return self.add("tree", b"".join(b"%b %b\0%b" % entry for entry in entries))

    def entries(self, files: Files) -> list[Entry]:
        """What the top folder of `files` holds."""
        entries, folders = [], dict[str, Files]()
        for path, file in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = file
            else:
                entries.append((FILE, name.encode(), self.add("blob", file.content)))
        for name, inner in folders.items():
            entries.append((FOLDER, name.encode(), self.tree(self.entries(inner))))
        return entries

    def empties(self, count: int) -> None:
        self.add("blob", b"")
        self._entries += self._entries[-1:] * (count - 1)

    def zeros(self, mebibytes: int) -> None:
        checksum = (mebibytes * MIB % 65521) << 16 | 1
        stream = b"\x78\x9c" + deflated_zeros(mebibytes) + struct.pack(">I", checksum)
        self._append("blob", mebibytes * MIB, stream)

    def delta(self, base_size: int, size: int, instructions: bytes) -> None:
        """An object that is made from the one added last."""
        delta = _number(base_size) + _number(size) + instructions
        distance = len(self._entries[-1])
        offset = [distance & 0x7F]
        while distance := distance >> 7:
            distance -= 1
            offset.insert(0, 0x80 | distance & 0x7F)
        self._append("delta", len(delta), bytes(offset) + zlib.compress(delta))

    def finish(self, top: Iterable[Entry], claimed_objects: int | None = None) -> bytes:
        who = b"A <a@example.com> 0 +0000"
        tree = self.tree(top).hex().encode()
        self.commit = self.add("commit", b"tree %b\nauthor %b\ncommitter %b\n\n" % (tree, who, who))
        count = claimed_objects or len(self._entries)
        body = b"PACK" + struct.pack(">II", 2, count) + b"".join(self._entries)
        return body + hashlib.sha1(body).digest()

    def _append(self, kind: str, size: int, rest: bytes) -> None:
        first = _KINDS[kind] << 4 | size & 0xF
        header = bytes([first | 0x80]) + _number(size >> 4) if size >> 4 else bytes([first])
        self._entries.append(header + rest)


def _number(value: int) -> bytes:
    """Seven bits in each byte, lowest first."""
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)


def packet(content: bytes) -> bytes:
    return b"%04x%b" % (len(content) + 4, content)


def in_packets(pack: bytes) -> list[bytes]:
    return [packet(b"\1" + pack[at : at + 65000]) for at in range(0, len(pack), 65000)]


def serve(
    site: WebServer,
    path: str,
    commit: bytes,
    packets: Iterable[bytes],
    refs: Iterable[bytes] = (),
) -> str:
    """Answer git's protocol 2 at `path`, with `refs` after HEAD. Returns the URL."""

    def answer(call: Call) -> Reply:
        kind = "result"
        body: Iterable[bytes]
        if call.path.endswith("/info/refs"):
            kind = "advertisement"
            body = map(packet, [b"version 2\n", b"ls-refs\n", b"fetch=shallow\n"])
        elif b"command=ls-refs" in call.body:
            body = chain([packet(commit.hex().encode() + b" HEAD\n")], refs)
        else:
            body = chain([packet(b"packfile\n")], packets)
        headers = {"Content-Type": f"application/x-git-upload-pack-{kind}", "Connection": "close"}
        return Reply(200, chain(body, [b"0000"]), headers)

    site.routes[f"{path}/"] = answer
    return site.url + path

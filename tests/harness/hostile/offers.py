"""Putting a hostile source on a test's own server."""

import gzip
import io
import tarfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from harness.api import Json
from harness.files import MANIFEST, Files, json_file
from harness.hostile import packs
from harness.hostile.packs import Entry, Pack
from harness.upstream.web_server import Reply, WebServer

PLUGIN = {MANIFEST: json_file({"name": "kit"})}

# Serves something below a path, and gives the `spec.source` that names it.
Offer = Callable[[WebServer, str], Json]


def commit(build: Callable[[Pack], Iterable[Entry] | None], objects: int | None = None) -> Offer:
    """An empty plugin, with the objects that `build` adds and the entries that it returns."""

    def offer(site: WebServer, path: str) -> Json:
        pack = Pack()
        whole = pack.finish([*pack.entries(PLUGIN), *(build(pack) or ())], objects)
        return {"git": packs.serve(site, path, pack.commit, packs.in_packets(whole))}

    return offer


def plugin(files: Callable[[], Files]) -> Offer:
    def offer(site: WebServer, path: str) -> Json:
        pack = Pack()
        whole = pack.finish(pack.entries({**PLUGIN, **files()}))
        return {"git": packs.serve(site, path, pack.commit, packs.in_packets(whole))}

    return offer


def git_stream(packets: Iterable[bytes] = (), refs: Iterable[bytes] = ()) -> Offer:
    return lambda site, path: {"git": packs.serve(site, path, b"\1" * 20, packets, refs)}


def archive(build: Callable[[], bytes]) -> Offer:
    return lambda site, path: {"archive": site.put(f"{path}/kit", build())}


def answer(reply: Callable[[str], Reply]) -> Offer:
    """An archive's URL, at which `reply` is given its own path."""

    def offer(site: WebServer, path: str) -> Json:
        site.routes[f"{path}/"] = lambda call: reply(call.path)
        return {"archive": f"{site.url}{path}/kit"}

    return offer


def tar(*names: str, links: Iterable[tuple[str, str]] = (), hard: bool = False) -> Offer:
    """An empty plugin, with files that all differ. A lone surrogate in a name is a raw byte."""

    def build() -> bytes:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as output:
            for name, content in _contents(names):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                output.addfile(member, io.BytesIO(content))
            for name, target in links:
                member = tarfile.TarInfo(name)
                member.type, member.linkname = tarfile.LNKTYPE if hard else tarfile.SYMTYPE, target
                output.addfile(member)
        return gzip.compress(packed.getvalue(), 1)

    return archive(build)


def zipped(*names: str) -> Offer:
    def build() -> bytes:
        packed = io.BytesIO()
        with warnings.catch_warnings(), zipfile.ZipFile(packed, "w") as output:
            warnings.filterwarnings("ignore", "Duplicate name")
            for name, content in _contents(names):
                output.writestr(name, content)
        return packed.getvalue()

    return archive(build)


def _contents(names: Iterable[str]) -> list[tuple[str, bytes]]:
    numbered = [(name, str(number).encode()) for number, name in enumerate(names)]
    return [(MANIFEST, PLUGIN[MANIFEST].content), *numbered]


@dataclass(frozen=True)
class Endless:
    """A body that repeats one piece until the client hangs up."""

    piece: bytes
    pause: float = 0

    def __iter__(self) -> Iterator[bytes]:
        while True:
            yield self.piece
            time.sleep(self.pause)

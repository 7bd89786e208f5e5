"""Every hostile source, and the refusal that it must get."""

import json
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from harness.api import Json
from harness.files import MANIFEST, SKILL, Files, json_file, text_file
from harness.hostile.offers import (
    Endless,
    Offer,
    answer,
    archive,
    commit,
    git_stream,
    plugin,
    tar,
    zipped,
)
from harness.hostile.packs import FILE, FOLDER, LINK, Entry, Pack, object_id, packet
from harness.hostile.zeros import MIB, tar_gz_of_zeros, zip_of_zeros
from harness.upstream.web_server import Reply, WebServer

HOOKS = "hooks/hooks.json"
OVERLAY = "oz0-plugin.yaml"
UNSIZED = {"Connection": "close"}


@dataclass(frozen=True)
class Hostile:
    name: str
    offer: Offer
    reason: str
    # What the refusal must say.
    words: str

    @property
    def slug(self) -> str:
        return re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-")

    @property
    def is_slow(self) -> bool:
        return "request-time" in self.words

    def source(self, site: WebServer) -> Json:
        return self.offer(site, f"/{self.slug}")


def past(limit: str, name: str, offer: Offer) -> Hostile:
    reason = "FetchFailed" if limit == "request-time" else "LimitExceeded"
    return Hostile(name, offer, reason, f"or raise `--limit {limit}`")


def invalid(words: str, name: str, offer: Offer) -> Hostile:
    return Hostile(name, offer, "InvalidPlugin", words)


def hooks(count: int, line: str = "true") -> Files:
    handlers = ({"type": "command", "command": f"{line} {number}"} for number in range(count))
    groups = [{"matcher": "Bash", "hooks": [handler]} for handler in handlers]
    return {HOOKS: json_file({"hooks": {"PreToolUse": groups}})}


def laughs(power: int = 9) -> str:
    """YAML whose aliases stand for 10**power words."""
    levels = [f"l{n + 1}: &l{n + 1} [{f'*l{n},' * 10}]\n" for n in range(power)]
    return "l0: &l0 lol\n" + "".join(levels)


def _with(path: str, text: str) -> Offer:
    return plugin(lambda: {path: text_file(text)})


def _skill(front_matter: str) -> Offer:
    return _with(SKILL, f"---\n{front_matter}\n---\n")


def _entries(*entries: tuple[bytes, bytes, bytes]) -> Offer:
    """Each is a mode, a name, and the content of a file or link."""
    return commit(lambda pack: [(mode, name, pack.add("blob", it)) for mode, name, it in entries])


def _tree_bomb(mode: bytes, kind: str, content: bytes) -> Offer:
    def build(pack: Pack) -> list[Entry]:
        entry = (mode, pack.add(kind, content))
        for _ in range(10):
            entry = (FOLDER, pack.tree((entry[0], b"%d" % n, entry[1]) for n in range(10)))
        return [(FOLDER, b"bomb", entry[1])]

    return commit(build)


def _deep_tree(pack: Pack) -> list[Entry]:
    entry = (FILE, b"a", pack.add("blob", b""))
    for _ in range(5000):
        entry = (FOLDER, b"a", pack.tree([entry]))
    return [entry]


def _many_zeros(pack: Pack) -> None:
    for _ in range(32):
        pack.zeros(60)


def _swelling_deltas(pack: Pack) -> None:
    for number in range(32):
        pack.add("blob", bytes([number]) * 0x10000)
        # The byte 0x80 copies the base's first 64 KiB.
        pack.delta(0x10000, 100 * MIB, b"\x80" * 1600)


def _chained_deltas(pack: Pack) -> list[Entry]:
    names = [b"%05d" % number for number in range(20_000)]
    pack.add("blob", b"first")
    for name in names:
        pack.delta(5, 5, b"\5" + name)
    return [(FILE, name, object_id("blob", name)) for name in names]


def _bombs() -> Iterator[Hostile]:
    size = "unpacked-size"
    yield past(size, "zip bomb", archive(lambda: zip_of_zeros(32, 60, 60 * MIB)))
    understated = archive(lambda: zip_of_zeros(32, 60, 1))
    yield invalid("cannot be read", "zip bomb that understates its sizes", understated)
    overlapping = archive(lambda: zip_of_zeros(5000, 60, 1, overlap=True))
    yield invalid("overlap", "zip bomb of overlapping entries", overlapping)
    yield past(size, "gzip bomb of one file", archive(lambda: tar_gz_of_zeros(1, 4096)))
    yield past(size, "gzip bomb of many files", archive(lambda: tar_gz_of_zeros(128, 16)))
    long_name = archive(lambda: tar_gz_of_zeros(1, 2048, tarfile.GNUTYPE_LONGNAME))
    yield Hostile("gzip bomb in a name", long_name, "LimitExceeded", "header larger than 1 MiB")
    yield past(size, "pack bomb", commit(_many_zeros))
    yield past(size, "pack bomb of deltas", commit(_swelling_deltas))
    yield past(size, "pack of one long chain of deltas", commit(_chained_deltas))
    yield past("file-size", "pack bomb of one object", commit(lambda pack: pack.zeros(900)))
    yield past("entries", "pack of a million objects", commit(lambda pack: pack.empties(10**6)))
    boastful = commit(lambda _: (), 4 * 10**9)
    yield Hostile("pack that claims 4 billion objects", boastful, "FetchFailed", "object count")
    yield past("files", "tree bomb of files", _tree_bomb(FILE, "blob", b""))
    yield past("plugin-size", "tree bomb of large files", _tree_bomb(FILE, "blob", bytes(MIB)))
    yield past("files", "tree bomb of links", _tree_bomb(LINK, "blob", b"./" * 2000))
    yield past("files", "tree bomb of empty folders", _tree_bomb(FOLDER, "tree", b""))
    yield past("path-depth", "tree of 5000 levels", commit(_deep_tree))
    yield past("path-length", "long path", tar("/".join(["a" * 200] * 6)))


def _texts() -> Iterator[Hostile]:
    long_alias = f"a: &a {'x' * 30_000}\nb: [{'*a,' * 1000}]"
    yield past("alias-growth", "alias bomb in a skill", _skill(laughs()))
    yield past(
        "alias-growth",
        "alias bomb in broken YAML",
        _skill(f"a: b: c\nz: {{{laughs().replace(chr(10), ', ')}}}"),
    )
    yield past("alias-growth", "alias bomb of long text", _skill(long_alias))
    yield past("alias-growth", "alias bomb in an overlay", _with(OVERLAY, laughs()))
    yield past("nesting", "deep YAML in a skill", _skill(f"a: {'[' * 60_000}"))
    yield past("nesting", "deep YAML in an overlay", _with(OVERLAY, f"a:\n{'- ' * 100_000}"))
    for path in (MANIFEST, HOOKS, ".mcp.json"):
        yield past("nesting", f"deep JSON in {path}", _with(path, '{"a":[' * 500_000))
    for name, opening in {"substitutions": "$(", "subshells": "(", "wrappers": "env "}.items():
        line = json.dumps({"type": "command", "command": opening * 20_000})
        deep = _with(HOOKS, f'{{"hooks": {{"Stop": [{{"hooks": [{line}]}}]}}}}')
        yield past("nesting", f"deep shell {name}", deep)
    yield past("nesting", "deep shell in a prompt", _with(SKILL, f"!`{'${a:-' * 20_000}`"))
    yield past("items", "800,000 shell lines", _with(SKILL, "!`a`" + " !`a`" * 800_000))


def _links() -> Iterator[Hostile]:
    for limit, name, links in (
        ("link-depth", "link to itself", [("a", "a")]),
        ("link-depth", "loop of links", [("a", "b"), ("b", "a")]),
        ("stray-links", "link above the root", [("a", "../../outside")]),
        ("stray-links", "absolute link", [("a", "/outside")]),
    ):
        in_git = _entries(*((LINK, path.encode(), target.encode()) for path, target in links))
        yield past(limit, f"{name} in git", in_git)
        yield past(limit, f"{name} in a tar", tar(links=links))
    hard = tar(links=[("a", "../outside")], hard=True)
    yield invalid("leaves its root", "hard link above the root", hard)


def _names() -> Iterator[Hostile]:
    for kind, pack in (("tar", tar), ("zip", zipped)):
        yield invalid("leaves its root", f"parent path in a {kind}", pack("a/../../outside"))
        yield invalid("leaves its root", f"absolute path in a {kind}", pack("/outside"))
        yield invalid("lead out of its folder", f"backslashes in a {kind}", pack(r"..\outside"))
        yield invalid("keep one", f"duplicate in a {kind}", pack("a", "a"))
        yield past("case-twins", f"case twins in a {kind}", pack("a/é.md", "A/É.md"))
    # The last three are how Windows and macOS can spell it.
    for number, name in enumerate((".git", ".GIT", ".gIt", "GIT~1", ".git. ", ".g\u200cit")):
        yield invalid("`.git`", f"dot-git {number} in git", _entries((FILE, name.encode(), b"")))
        yield invalid("`.git`", f"dot-git {number} in a tar", tar(f"a/{name}/config"))
        yield invalid("`.git`", f"dot-git {number} in a zip", zipped(f"{name}/config"))
    yield invalid("lead out of its folder", "parent path in git", _entries((FILE, b"..", b"")))
    yield invalid("lead out", "absolute path in git", _entries((FILE, b"/outside", b"")))
    yield invalid("keep one", "duplicate in git", _entries((FILE, b"a", b"1"), (LINK, b"a", b"2")))
    yield past("case-twins", "case twins in git", _entries((FILE, b"A", b""), (FILE, b"a", b"")))
    yield invalid("not UTF-8", "Latin-1 name in git", _entries((FILE, b"caf\xe9", b"")))
    yield invalid("not UTF-8", "Latin-1 name in a tar", tar("caf\udce9"))


def _responses() -> Iterator[Hostile]:
    def body(pieces: Endless) -> Offer:
        return answer(lambda _: Reply(200, pieces, UNSIZED))

    yield past("download-size", "endless archive", body(Endless(bytes(MIB))))
    huge = answer(lambda _: Reply(200, Endless(b"a", 0.2), {"Content-Length": str(1 << 50)}))
    yield past("download-size", "archive that announces a petabyte", huge)
    yield past("download-size", "endless pack", git_stream(Endless(packet(b"\1" * 65000) * 16)))
    refs = Endless(packet(b"%b refs/heads/%b\n" % (b"1" * 40, b"a" * 400)) * 1000)
    yield Hostile("endless refs", git_stream(refs=refs), "LimitExceeded", "limit of 32 MiB")
    circle = answer(lambda path: Reply(302, b"", {"Location": path}))
    yield Hostile("endless redirects", circle, "FetchFailed", "5 times")
    yield past("request-time", "slow archive", body(Endless(b"a", 0.2)))
    yield past("request-time", "slow pack", git_stream(Endless(packet(b"\1a"), 0.2)))
    yield past("request-time", "endless progress", git_stream(Endless(packet(b"\2wait\n"), 0.2)))


INPUTS = [*_bombs(), *_texts(), *_links(), *_names(), *_responses()]

"""What `plugate sync` promises, against a server that fails and lies when asked to."""

import json
import os
import shutil
import signal
import tarfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import File, Files, read_folder, text_file, write_folder
from harness.loopback import Reply
from harness.paths import plugate
from harness.sandbox import Process, Sandbox, open_sandbox
from harness.set_server import SetServer, digest, pack
from harness.waiting import wait_for

NO_SUCH_SET = Reply(404, headers={"Plugate-Reason": "NoSuchSet"})


def files(mark: str) -> Files:
    return {"skills/a/SKILL.md": text_file(mark), "run.sh": File(mark.encode(), executable=True)}


def plugins(**marks: str) -> dict[str, bytes]:
    return {name: pack(files(mark)) for name, mark in marks.items()}


@dataclass
class Synced:
    server: SetServer
    sandbox: Sandbox
    folder: Path
    token: Path

    @property
    def arguments(self) -> list[str]:
        where = [f"--dir={self.folder}", f"--url={self.server.url}"]
        return ["sync", "kits", "-n", "team", *where, f"--token-file={self.token}"]

    def once(self, *flags: str, exit_code: int = 0) -> Any:
        return cli_json(*self.arguments, *flags, exit_code=exit_code)

    @property
    def home(self) -> Path:
        return self.token.with_name("home")

    def on_laptop(self, name: str, *flags: str, exit_code: int = 0) -> str:
        self.home.mkdir(exist_ok=True)
        reach = ["-n", "team", f"--url={self.server.url}", f"--token-file={self.token}"]
        env = {"HOME": str(self.home)}
        return run(plugate(), "sync", name, *reach, *flags, env=env, exit_code=exit_code).stdout

    def watch(self, *flags: str) -> Process:
        command = [str(plugate()), *self.arguments, "--watch", *flags]
        process = self.sandbox.start(command, {}, self.token.with_name("log"))
        process.wait_until(lambda: "synced" in process.output())
        return process

    def plugin(self, name: str) -> Path:
        return self.folder / "current/plugins" / name

    def names(self) -> list[str]:
        listed = json.loads((self.folder / "current/plugins.json").read_text())
        return [Path(root).name for root in listed]


@pytest.fixture
def synced(tmp_path: Path) -> Iterator[Synced]:
    token = tmp_path / "token"
    token.write_text("first\n")
    with SetServer() as server, open_sandbox() as sandbox:
        server.publish(plugins(a="one", b="two"))
        yield Synced(server, sandbox, tmp_path / "plugins", token)


def within_five_seconds(what: str, holds: Callable[[], bool]) -> None:
    start = time.monotonic()
    wait_for(what, holds)
    assert time.monotonic() - start < 5


def test_only_what_changed_is_downloaded_and_touched(synced: Synced) -> None:
    assert synced.once()["added"] == ["a", "b"]
    assert read_folder(synced.plugin("a")) == files("one")
    again = synced.once()
    assert (again["downloaded"], again["added"], again["repaired"]) == (0, [], [])

    working_folder = synced.plugin("a").stat().st_ino
    synced.server.downloads.clear()
    synced.server.publish(plugins(a="one", b="changed"), secrets=["DOCS_TOKEN"])
    report = synced.once()
    assert (report["updated"], report["unsetSecrets"]) == (["b"], {"DOCS_TOKEN": ["a", "b"]})
    assert synced.server.downloads == [digest(pack(files("changed")))]
    assert synced.plugin("a").stat().st_ino == working_folder


def test_nothing_of_a_withdrawn_plugin_stays(synced: Synced) -> None:
    synced.once()
    opened = os.open(synced.plugin("b"), os.O_RDONLY)
    synced.server.publish(plugins(a="one"))
    assert synced.once()["removed"] == ["b"]
    left = {file.content for file in read_folder(synced.folder).values()}
    assert not left & {b"two", pack(files("two"))}
    with pytest.raises(FileNotFoundError):
        os.stat("run.sh", dir_fd=opened)
    os.close(opened)


def test_damage_is_repaired_without_the_operator(synced: Synced, tmp_path: Path) -> None:
    synced.once()
    whole = read_folder(synced.folder)
    outside = write_folder(tmp_path / "outside", files("mine"))
    (synced.plugin("a") / "skills/a/SKILL.md").write_text("two")
    (synced.plugin("a") / "run.sh").chmod(0o644)
    shutil.rmtree(synced.plugin("b"))
    synced.plugin("b").symlink_to(outside)
    write_folder(synced.folder, {"etc/claude-code/managed-settings.d/x.json": text_file("{}")})
    synced.server.answer_with(Reply(503))
    assert "current/plugins/a/run.sh" in synced.once(exit_code=1)["repaired"]
    assert read_folder(synced.folder) == whole
    assert read_folder(outside) == files("mine")


@pytest.mark.parametrize(
    "reply",
    [
        *map(Reply, (200, 204, 304, 401, 403, 404, 500)),
        Reply(200, b'{"plugins": []}'),
        Reply(302, headers={"Location": "/elsewhere"}),
        Reply(503, headers=NO_SUCH_SET.headers),
    ],
)
def test_an_error_is_never_an_empty_set(synced: Synced, reply: Reply) -> None:
    synced.once()
    synced.server.answer_with(reply)
    assert "cannot get the index" in synced.once(exit_code=1)["errors"][0]
    assert synced.names() == ["a", "b"]


def test_a_set_that_does_not_exist_is_withdrawn(synced: Synced) -> None:
    synced.once()
    synced.server.answer_with(NO_SUCH_SET)
    assert "no PluginSet team/kits" in synced.once(exit_code=1)["errors"][0]
    assert synced.names() == []


@pytest.mark.parametrize("reply", [NO_SUCH_SET, Reply(503)])
def test_a_first_sync_that_fails_changes_nothing(synced: Synced, reply: Reply) -> None:
    synced.server.answer_with(reply)
    assert synced.on_laptop("agnets", exit_code=1) == ""
    assert not list(synced.home.iterdir())
    mount = synced.folder / "etc/claude-code"
    mount.mkdir(parents=True)
    synced.once(exit_code=1)
    assert sorted(synced.folder.rglob("*")) == [mount.parent, mount]


def test_a_first_sync_that_cannot_edit_the_settings_is_taken_back(synced: Synced) -> None:
    write_folder(synced.home, {".claude/settings.json": text_file("{")})
    assert synced.on_laptop("kits", exit_code=1) == ""
    assert sorted(path.name for path in synced.home.rglob("*")) == [".claude", "settings.json"]


def test_a_plugin_that_is_off_comes_back_off(synced: Synced) -> None:
    synced.on_laptop("kits")
    settings = synced.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("true", "false", 1))
    before = json.loads(settings.read_text())
    synced.server.publish({})
    synced.on_laptop("kits")
    assert json.loads(settings.read_text())["enabledPlugins"] == {"a@plugate-team-kits": False}
    synced.server.publish(plugins(a="one", b="two"))
    synced.on_laptop("kits")
    assert json.loads(settings.read_text()) == before
    synced.server.publish({})
    synced.on_laptop("kits")
    synced.on_laptop("kits", "--undo")
    assert not settings.exists()


def test_the_caches_of_python_are_removed_quietly(synced: Synced) -> None:
    synced.once()
    added = {"__pycache__/a.cpython-311.pyc": text_file(""), "__pycache__/b.sh": text_file("")}
    write_folder(synced.plugin("a"), added)
    assert synced.once()["repaired"] == ["current/plugins/a/__pycache__/b.sh"]
    assert not (synced.plugin("a") / "__pycache__").exists()


def test_notes_tell_of_the_first_session_and_of_a_plugin_in_two_sets(synced: Synced) -> None:
    assert "once a session has started" in synced.on_laptop("kits")
    assert "note " not in synced.on_laptop("kits")
    synced.server.publish(plugins(b="two", c="three"))
    notes = json.loads(synced.on_laptop("more", "-o", "json"))["notes"]
    assert [note.split(",")[0] for note in notes if "twice" in note] == [
        "b is also in the synced set team/kits"
    ]


def test_undo_names_the_synced_sets_and_clears_the_list_of_claude_code(synced: Synced) -> None:
    synced.on_laptop("kits")
    assert "sync kits -n team --target claude-code --undo" in synced.on_laptop("kist", "--undo")
    ours = json.loads((synced.home / ".claude/settings.json").read_text())["extraKnownMarketplaces"]
    known = synced.home / ".claude/plugins/known_marketplaces.json"
    known.parent.mkdir()
    known.write_text(json.dumps({**ours, "own": {}}))
    synced.on_laptop("kits", "--undo")
    assert json.loads(known.read_text()) == {"own": {}}

    synced.on_laptop("kits")
    known.write_text("{")
    assert "marketplace remove plugate-team-kits" in synced.on_laptop("kits", "--undo")


def link(name: str) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = tarfile.SYMTYPE, ".."
    return entry


@pytest.mark.parametrize(
    ("name", "archive", "cause"),
    [
        ("../../../escaped", pack(files("x")), "cannot be a folder"),
        ("c\x1b[2J", pack(files("x")), "cannot be a folder"),
        ("A", pack(files("x")), "two plugins"),
        ("c", pack({"../../../../escaped": text_file("x")}), "no plain path"),
        ("c", pack({"/escaped": text_file("x")}), "no plain path"),
        ("c", pack({"x": text_file("x"), "x/y": text_file("y")}), "also a file"),
        ("c", pack({}, link("up")), "no regular file"),
        ("c", pack(files("x"), tarfile.TarInfo("run.sh")), "twice"),
        ("c", b"no archive, though its digest is right", "artifact of c"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " in value else "",
)
def test_a_bad_member_adds_nothing(synced: Synced, name: str, archive: bytes, cause: str) -> None:
    synced.once()
    synced.server.publish({**plugins(a="one", b="two", good="three"), name: archive})
    result = cli(*synced.arguments, exit_code=1)
    assert cause in result.stderr
    assert "\x1b" not in result.stderr
    assert synced.names() == ["a", "b"]
    assert not list(synced.folder.parent.rglob("escaped"))


def test_an_archive_must_have_the_digest_and_size_in_the_index(synced: Synced) -> None:
    synced.server.archives[digest(pack(files("two")))] = pack({})
    assert "its digest is" in synced.once(exit_code=1)["errors"][0]
    synced.server.publish(plugins(a="one"), size=10)
    assert "more than the 10 bytes" in synced.once(exit_code=1)["errors"][0]
    assert not (synced.folder / "current").exists()


def test_a_folder_of_someone_else_is_refused(synced: Synced) -> None:
    write_folder(synced.folder, {"etc/notes": text_file("mine")})
    assert "files of someone else" in cli(*synced.arguments, exit_code=1).stderr
    assert synced.once("--undo") == {"removed": None}
    assert read_folder(synced.folder) == {"etc/notes": text_file("mine")}

    (synced.folder / "etc/notes").unlink()
    synced.once()
    assert "holds the set team/kits" in cli(*synced.arguments, "--target=oz0", exit_code=1).stderr
    synced.once("--undo")
    assert not synced.folder.exists()


def test_a_token_goes_over_plain_http_only_where_that_is_allowed(synced: Synced) -> None:
    # This form of the server's address is not one that sync knows for loopback.
    host = f"[::ffff:7f00:1]:{synced.server.server_port}"
    synced.server.url = f"http://{host}"
    assert f"--allow-host {host}" in cli(*synced.arguments, exit_code=1).stderr
    assert synced.server.tokens == []
    assert synced.once(f"--allow-host={host}")["added"] == ["a", "b"]


def test_a_watch_repairs_rereads_its_token_and_holds_the_folder(synced: Synced) -> None:
    watch = synced.watch()
    assert "another sync" in cli(*synced.arguments, exit_code=1).stderr
    script = synced.plugin("a") / "run.sh"
    script.write_text("two")
    within_five_seconds("the repair", lambda: script.read_text() == "one")
    synced.token.write_text("second")
    synced.server.publish(plugins(a="one", c="three"))
    within_five_seconds("the new set", lambda: synced.names() == ["a", "c"])
    assert synced.server.tokens[-1] == "second"
    assert watch.stop(signal.SIGTERM) == 0


def test_a_withdrawal_does_not_wait_for_a_download(synced: Synced) -> None:
    synced.watch()
    synced.server.delivering.clear()
    synced.server.publish(plugins(a="one", c="three"))
    within_five_seconds("the withdrawal", lambda: synced.names() == ["a"])
    synced.server.publish(plugins(c="three"))
    within_five_seconds("the next withdrawal", lambda: synced.names() == [])
    synced.server.delivering.set()
    wait_for("the download", lambda: synced.names() == ["c"])


def test_a_reader_never_sees_a_set_half_written(synced: Synced) -> None:
    def version(mark: str) -> dict[str, bytes]:
        many = {f"{number:03}": text_file(mark) for number in range(200)}
        return {name: pack({**many, "name": text_file(name)}) for name in "ab"}

    synced.server.publish(version("0"))
    synced.watch()
    probes = [synced.plugin(name) / file for name in "ab" for file in ("000", "199")]
    for mark in "123":
        synced.server.publish(version(mark))
        deadline, seen = time.monotonic() + 60, [""]
        while seen[0] != mark:
            # Whichever file is read later is never older, in either direction.
            seen = [probe.read_text() for probe in [*probes, *reversed(probes)]]
            assert seen == sorted(seen)
            assert time.monotonic() < deadline


def test_a_stale_set_is_withdrawn_and_comes_back(synced: Synced) -> None:
    watch = synced.watch("--max-stale=3s")
    synced.server.answer_with(Reply(503))
    watch.wait_until(lambda: "503" in watch.output())
    assert synced.names() == ["a", "b"]
    watch.wait_until(lambda: "--max-stale" in watch.output())
    assert synced.names() == []
    synced.server.answer_with(None)
    wait_for("the set", lambda: synced.names() == ["a", "b"])

    watch.stop(signal.SIGKILL)
    synced.server.answer_with(Reply(503))
    wait_for("staleness", lambda: not synced.once("--max-stale=2s", exit_code=1)["plugins"])
    assert synced.names() == []

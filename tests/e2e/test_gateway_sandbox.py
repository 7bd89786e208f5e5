"""What one plugin's local server can do to another's, and to the gateway."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.cli import cli
from harness.desk import ACT, Desk, open_desk
from harness.gateway import TOKEN
from harness.mcp_client import McpClient


@pytest.fixture
def desk(tmp_path: Path) -> Iterator[Desk]:
    with open_desk(tmp_path) as desk:
        yield desk


def attempt(client: McpClient, do: str, target: object) -> str:
    return client.call(ACT, do=do, target=str(target)).strip('"')


@pytest.mark.parametrize(("flags", "outcome"), [([], "denied"), (["--no-sandbox"], "done")])
def test_a_server_is_kept_from_the_others_and_from_the_gateway(
    desk: Desk, flags: list[str], outcome: str
) -> None:
    desk.built.accept("peer", desk.kit("peer"))
    gateway = desk.serve(None, *flags)
    client = gateway.client()
    peer, pid = (json.loads(client.call("peer_db__act", do=it)) for it in ("env", "pid"))
    own = json.loads(client.call(ACT, do="env"))
    attempts: list[tuple[str, object]] = [
        ("read", f"/proc/{pid}/environ"),
        ("signal", pid),
        ("signal", gateway.process.pid),
        ("read", gateway.token_file),
        ("write", gateway.token_file),
        ("write", next(gateway.home.rglob("snapshots/*"))),
        ("write", desk.built.namespace / ".gateway.json"),
        ("write", f"{own['CLAUDE_PLUGIN_ROOT']}/server.py"),
    ]
    for folder in ("HOME", "TMPDIR", "CLAUDE_PLUGIN_DATA"):
        assert client.call("peer_db__act", do="write", target=f"{peer[folder]}/file") == '"done"'
        attempts += [(do, f"{peer[folder]}/file") for do in ("read", "write")]
        assert {attempt(client, do, f"{own[folder]}/file") for do in ("write", "read")} == {"done"}
    if not flags:
        attempts.append(("read", f"/proc/{gateway.process.pid}/environ"))
    assert {it: attempt(client, *it) for it in attempts} == dict.fromkeys(attempts, outcome)
    assert attempt(client, "read", "/proc/self/environ") == "done"
    gateway.stop()
    assert not Path(own["TMPDIR"]).exists()


def test_a_token_that_rotates_as_in_a_secrets_volume_stays_hidden(desk: Desk) -> None:
    gateway = desk.serve()
    client, volume = gateway.client(), gateway.home
    for version in ("..first", "..second"):
        (volume / version).mkdir()
        (volume / version / "token").write_text(TOKEN)
        (volume / "link").symlink_to(f"{version}/token")
        (volume / "link").replace(gateway.token_file)
        for path in (gateway.token_file, volume / version / "token"):
            assert attempt(client, "read", path) == "denied"


def test_a_shared_folder_may_not_hold_what_the_gateway_keeps(desk: Desk, tmp_path: Path) -> None:
    (shared := tmp_path / "shared").mkdir()
    gateway = desk.serve(None, f"--allow-write={shared}")
    assert attempt(gateway.client(), "write", shared / "file") == "done"
    start = ["gateway", f"--dir={desk.built.namespace}", f"--token-file={gateway.token_file}"]
    start += ["--listen=127.0.0.1:0", f"--state-dir={tmp_path / 'state'}"]
    for folder in (gateway.home, desk.built.namespace / "kit", tmp_path / "state"):
        assert "to every server" in cli(*start, "--allow-write", folder, exit_code=1).stderr


def test_no_server_gets_the_token_or_the_folders_of_a_namesake(desk: Desk) -> None:
    desk.built.accept("kit", desk.kit(greedy=desk.server(env={"T": "${PLUGATE_GATEWAY_TOKEN}"})))
    desk.built.accept("later", desk.kit(more=desk.server()))
    gateway = desk.start()
    assert list(gateway.client().tools()) == [ACT]
    gateway.logs("kit_greedy: left out: it asks for the gateway's own token")
    gateway.logs("kit_more: left out: an earlier plugin has its plugin's name")

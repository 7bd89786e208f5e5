"""Hostile sources are refused by name under a cap on memory, and each limit can be set."""

import json
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import review_kit, write_folder
from harness.hostile.inputs import INPUTS, Hostile, hooks, laughs
from harness.hostile.offers import PLUGIN, plugin
from harness.hostile.trial import cap, capped_cli, refuse_in_cli, refuse_in_operator
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.web_server import WebServer
from harness.waiting import TIMEOUT, wait_for

# A bomb is then refused sooner. `make bad-input` runs at the defaults.
LOW = ("--limit=unpacked-size=64MiB", "--limit=download-size=40MiB", "--limit=files=20100")


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[WebServer]:
    with WebServer(tmp_path_factory.mktemp("site")) as server:
        yield server


@pytest.mark.parametrize("hostile", INPUTS, ids=lambda hostile: hostile.slug)
def test_the_cli_refuses(hostile: Hostile, site: WebServer, tmp_path: Path) -> None:
    patience = ["--limit=request-time=300ms"] if hostile.is_slow else []
    refuse_in_cli(hostile, site, tmp_path, [*LOW, *patience])


def test_one_operator_refuses_them_all_and_goes_on_serving(
    stack: Stack, site: WebServer, repository: Repository, tenant: Tenant, neighbour: Tenant
) -> None:
    operator = stack.operator(f"--allow-host={site.host}", *LOW, "--limit=request-time=6s")
    cap(operator)
    served = neighbour.install(repository).accept()
    refuse_in_operator(INPUTS, site, tenant)
    assert neighbour.request(served).code == 200
    assert tenant.request(tenant.install(repository).accept()).code == 200
    assert operator.process.exit_code() is None


def test_a_plugin_with_10000_hooks_gets_a_valid_status(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    cap(stack.operator(f"--allow-host={site.host}"))
    install = tenant.create("kit", {"source": plugin(lambda: hooks(10_000))(site, "/hooks")})
    state = install.expect("InventoryNotAccepted")
    assert "hook: 10000" in state.ready.message
    assert (
        f"{10_001 - len(state.candidate.items)} more items" in state.candidate["inventory"]["cut"]
    )
    assert len(json.dumps(state.status)) < 64 << 10


def test_a_limit_that_is_raised_lets_a_stalled_install_through(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    operator = stack.operator(f"--allow-host={site.host}", "--limit=items=199")
    install = tenant.create("kit", {"source": plugin(lambda: hooks(200))(site, "/some-hooks")})
    assert "or raise `--limit items`" in install.expect("LimitExceeded").ready.message
    operator.stop()
    operator.flags += ["--limit=items=200", "--limit=status-size=256KiB"]
    operator.start()
    assert len(install.becomes("InventoryNotAccepted").candidate.items) == 201
    assert tenant.request(install.accept()).code == 200


def test_a_resource_nested_too_deep_to_decode_stops_no_other(
    stack: Stack, repository: Repository, tenant: Tenant
) -> None:
    overlay = json.loads('{"agents":' * 300 + "1" + "}" * 300)
    listed = tenant.install(repository, "listed", overlay=overlay)
    stack.operator()
    watched = tenant.install(repository, "watched", overlay=overlay)
    assert tenant.request(tenant.install(repository).accept()).code == 200
    listed.expect("InvalidSpec")
    watched.expect("InvalidSpec")


@pytest.mark.operator_flags("--limit=connections=4")
def test_connections_past_the_limit_are_closed_until_others_end(
    operator: Operator, accepted: Install, tenant: Tenant
) -> None:
    address = urlsplit(operator.url)
    with ExitStack() as held:
        for _ in range(5):
            last = socket.create_connection((address.hostname, address.port or 0), TIMEOUT)
            held.enter_context(last)
        wait_for("the log line", lambda: "--limit connections" in operator.process.output())
        with pytest.raises(OSError, match=r"closed|reset|Broken pipe"):
            operator.get("/healthz")
    operator.process.wait_until(lambda: tenant.request(accepted.state()).code == 200)


def test_fetches_past_the_limit_wait_their_turn(
    stack: Stack, repository: Repository, tenant: Tenant
) -> None:
    slow = stack.git_server()
    stack.operator("--limit=fetches=1")
    with slow.hanging():
        tenant.install(slow.repository("slow", review_kit()), "first")
        slow.wait_until_a_request_hangs()
        waiting = tenant.install(repository, "second")
        waiting.becomes("Progressing")
    waiting.becomes("InventoryNotAccepted")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (laughs(), "aliases repeat more than the limit"),
        (f"---\n{laughs(4)}" * 100, "aliases repeat more than the limit"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 20_000}]", "aliases repeat more than the limit"),
        (f"a: {'[' * 100_000}", "near line 1, it nests deeper than the limit of 64"),
        ("- " * 100_000, "near line 1, it nests deeper than the limit of 64"),
    ],
    ids=["aliases", "aliases in many documents", "aliases of long text", "brackets", "lists"],
)
@pytest.mark.parametrize("command", ["check", "accept"])
def test_a_hostile_file_of_installs_is_an_error(
    command: str, text: str, words: str, tmp_path: Path
) -> None:
    (tmp_path / "installs.yaml").write_text(text)
    outcome = capped_cli(command, tmp_path / "installs.yaml")
    assert (outcome.code, words in outcome.output) == (1, True), outcome.output


def test_every_command_that_reads_a_plugin_keeps_to_the_limits(tmp_path: Path) -> None:
    kit = write_folder(tmp_path / "kit", {**PLUGIN, **hooks(3)})
    digest = cli_json("preview", kit)["inventory"]["digest"]
    assert cli_json("preview", kit, "--limit=items=3")["inventory"]["digest"] == digest
    for command, code in (
        (["preview"], 1),
        (["lint"], 1),
        (["accept", "--yes"], 1),
        (["build", f"--out={tmp_path / 'out'}"], 3),
    ):
        env = {"PLUGATE_LIMIT": "files=9,items=2"}
        result = run(plugate(), *command, kit, env=env, exit_code=code)
        assert "or raise `--limit items`" in result.stdout + result.stderr


def test_wrong_usage_exits_with_2(tmp_path: Path) -> None:
    kit, file = write_folder(tmp_path / "kit", PLUGIN), tmp_path / "installs.yaml"
    file.touch()
    for arguments, words in (
        (["preview", kit, "--limit=nesting=1000"], "nesting is from 1 to 64"),
        (["preview", kit, "--installed"], "is for an install in a cluster"),
        (["preview", file, "--ref=main"], "are for a single source"),
        (["preview", "npm:kit@1", "--ref=2"], "not both"),
        (["accept", "-"], "edits files in place"),
        (["accept", kit, "--update"], "is for files of PluginInstalls"),
        (["accept", file, "-n", "team"], "is for a single source"),
        (["build", file, "--out", tmp_path, "--accept-inventory=x"], "is for a single source"),
    ):
        assert words in cli(*map(str, arguments), exit_code=2).stderr

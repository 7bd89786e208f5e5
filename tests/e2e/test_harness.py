"""The parts of the harness whose failure would make other tests pass, or leave a mess."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.api import Json
from harness.commands import run
from harness.files import GUARD, review_kit
from harness.git_server import GitServer
from harness.paths import ROOT
from harness.repository import GIT_ENV, Repository
from harness.state import State
from harness.status_rules import violations
from harness.waiting import wait_for

# Its child holds a named pipe open for as long as it lives.
RUN_WITH_A_SERVER = """
import signal, sys
from harness.sandbox import open_sandbox
signal.signal(signal.SIGINT, signal.default_int_handler)
with open_sandbox() as sandbox:
    folder = sandbox.folder("server")
    script = "import sys, time; pipe = open(sys.argv[1], 'w'); time.sleep(600)"
    sandbox.start([sys.executable, "-c", script, sys.argv[1]], {}, folder / "log")
    print(folder, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_no_process_or_file_outlives_a_run(tmp_path: Path, how: signal.Signals) -> None:
    pipe = tmp_path / "alive"
    os.mkfifo(pipe)
    command = [sys.executable, "-c", RUN_WITH_A_SERVER, str(pipe)]
    with subprocess.Popen(
        command, cwd=ROOT / "tests", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        folder = Path(process.stdout.readline().strip())
        assert folder.is_absolute()
        with pipe.open("rb", buffering=0) as alive:
            os.set_blocking(alive.fileno(), False)
            assert alive.read(1) is None
            process.send_signal(how)
            wait_for("the server's end", lambda: alive.read(1) == b"")
    wait_for("the folder's removal", lambda: not folder.exists())


def test_the_git_server_serves_real_git_and_counts_its_fetch(
    git: GitServer, repository: Repository, tmp_path: Path
) -> None:
    run("git", "ls-remote", repository.url, env=GIT_ENV)
    assert git.requests
    assert git.fetches() == 0
    run("git", "clone", "--depth=1", repository.url, tmp_path, env=GIT_ENV)
    assert git.fetches() == 1
    assert (tmp_path / GUARD).read_bytes() == review_kit()[GUARD].content


def state(ready: str, reason: str, *also: str, observed: int = 1, **fields: Json) -> State:
    shared = {"reason": reason, "message": "m", "observedGeneration": 1, "lastTransitionTime": "t"}
    statuses = {"Ready": ready, **dict.fromkeys(also, "True")}
    conditions = [{"type": name, "status": value, **shared} for name, value in statuses.items()]
    return State(
        {
            "metadata": {"name": "kit", "uid": "1", "generation": 1},
            "spec": {"acceptInventory": "a"},
            "status": {"observedGeneration": observed, "conditions": conditions, **fields},
        }
    )


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (state("False", "InventoryChanged"), "does not go with"),
        (state("False", "FetchFailed", "Stalled", "Reconciling"), "does not go with"),
        (state("False", "InvalidSpec", "Stalled", observed=-1), "must advance"),
        (state("True", "Installed"), "nothing installed"),
        (state("True", "Installed", installed={"inventory": {"digest": "b"}}), "not the accepted"),
        (state("False", "InvalidSpec", "Stalled", candidate={"id": "\u202e"}), "hidden"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_status_checker_finds_a_broken_rule(broken: State, complaint: str) -> None:
    (found,) = violations([broken])
    assert complaint in found

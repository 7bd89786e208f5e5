"""The demo and the playground, each on a cluster of its own."""

import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

from harness.cluster import Cluster
from harness.commands import run
from harness.files import GUARD
from harness.paths import ROOT

ENV = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}


def test_the_demo_shows_both_refusals_and_the_accepted_hook_served_throughout() -> None:
    shown = run(sys.executable, "-m", "scenarios.demo", env=ENV).stdout
    assert re.findall(r"^  review-kit +(True|False) +(\w+)", shown, re.MULTILINE) == [
        ("False", "InventoryNotAccepted"),
        ("True", "Installed"),
        ("False", "InventoryChanged"),
    ]
    assert re.findall(r"token: +(\d+)", shown) == ["401", "200", "200"]
    assert shown.count(f"with the accepted {GUARD}") == 2


def test_the_playgrounds_commands_work_as_printed_and_ctrl_c_removes_it(cluster: Cluster) -> None:
    log = cluster.sandbox.folder("terminal") / "output"
    playground = cluster.sandbox.start([sys.executable, "-m", "scenarios.playground"], ENV, log)
    playground.wait_until(lambda: "Ctrl-C" in playground.output())
    commands = [line for line in playground.output().splitlines() if line.startswith("  ")]
    folder = Path(shlex.split(commands[0])[1])

    env = {"PATH": os.environ["PATH"], "HOME": str(log.parent)}
    shown = run("sh", "-ec", "\n".join(commands), env=env).stdout

    assert "hooks/hooks.json" in shown
    assert json.loads(shown.splitlines()[-1])["files"] == {"changed": [GUARD]}
    assert playground.stop(signal.SIGINT) == 0
    assert not folder.exists()

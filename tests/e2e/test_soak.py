"""A short soak, on a cluster of its own."""

import os
import subprocess
import sys

from harness.paths import ROOT
from scenarios.soak.faults import FAULTS


def test_the_gate_holds_through_every_kind_of_fault() -> None:
    command = [sys.executable, "-m", "scenarios.soak", "--faults=30", "--seed=1"]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "converged after 30 faults" in result.stdout
    rows = [line.rsplit(maxsplit=2) for line in result.stdout.splitlines()]
    tried = {row[0].strip() for row in rows if len(row) == 3 and row[1] != "0"}
    assert {fault.name for fault in FAULTS} <= tried

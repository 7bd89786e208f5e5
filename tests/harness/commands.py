"""Running a command to its end."""

import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness.waiting import TIMEOUT

Result = subprocess.CompletedProcess[str]


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    exit_code: int = 0,
) -> Result:
    """Run a command, and fail with its output unless it exits with `exit_code`."""
    result = subprocess.run(
        command,
        env=env,
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=3 * TIMEOUT,
    )
    if result.returncode != exit_code:
        raise AssertionError(
            f"`{shlex.join(map(str, command))}` exited with {result.returncode}, not {exit_code}\n"
            f"{result.stdout}{result.stderr}"
        )
    return result

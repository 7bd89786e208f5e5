"""The `plugate` commands that need no cluster."""

import json
from pathlib import Path
from typing import Any

from harness.commands import Result, run
from harness.paths import plugate


def cli(*arguments: str | Path, exit_code: int = 0) -> Result:
    """Run plugate with an empty environment: no KUBECONFIG, no proxy, no git on PATH."""
    return run(plugate(), *arguments, env={}, exit_code=exit_code)


def cli_json(*arguments: str | Path, exit_code: int = 0) -> Any:
    return json.loads(cli(*arguments, "-o", "json", exit_code=exit_code).stdout)

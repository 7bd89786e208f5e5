"""One folder under .tools/ for each set of pins, filled once."""

import fcntl
import hashlib
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.paths import TOOLS


def provide(name: str, pins: Sequence[str], fill: Callable[[Path], None]) -> Path:
    """Return the folder for these pins, calling `fill` if no earlier run completed it."""
    key = hashlib.sha256("\n".join(pins).encode()).hexdigest()[:8]
    folder = TOOLS / f"{name}-{key}"
    complete = folder / ".complete"
    if complete.exists():
        return folder

    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Fetching into .tools/: {', '.join(pins)}", file=sys.stderr, flush=True)
            # Filled in place, because conda packages write their own path into their files.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder

"""Waiting on a condition rather than for a time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing run waits this long, so it can be generous to a busy machine.
TIMEOUT = 60.0


def wait_for[T](what: str, probe: Callable[[], T | None]) -> T:
    """Return the first true value that `probe` gives."""
    deadline = time.monotonic() + TIMEOUT
    pause = 0.01
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {TIMEOUT:.0f} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.1)
    return value

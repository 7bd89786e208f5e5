"""Printing a scenario, and ending it quietly when it is interrupted."""

import os
import signal
import sys
import textwrap
from collections.abc import Callable


def heading(text: str) -> None:
    print(f"\n{_styled('1', text)}", flush=True)


def command(text: str) -> None:
    print(_styled("36", f"  $ {text}"), flush=True)


def output(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "  "), flush=True)


def play(scenario: Callable[[], None]) -> None:
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.default_int_handler)
    try:
        scenario()
    except KeyboardInterrupt:
        sys.exit(130)


def _styled(code: str, text: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return text if plain else f"\x1b[{code}m{text}\x1b[0m"

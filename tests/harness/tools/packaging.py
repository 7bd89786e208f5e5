"""What stands in for a container engine, and what checks the workflows."""

from pathlib import Path

from harness.tools import conda

PROGRAMS = ("bubblewrap=0.11.1", "actionlint=1.7.12")


def program(name: str) -> Path:
    """bwrap or actionlint."""
    return conda.environment("packaging", PROGRAMS) / "bin" / name

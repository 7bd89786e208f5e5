"""Prometheus's own checker of rules and metrics."""

from pathlib import Path

from harness.tools import conda

PROMETHEUS = ("prometheus=2.34.0",)


def promtool() -> Path:
    return conda.environment("prometheus", PROMETHEUS) / "bin/promtool"

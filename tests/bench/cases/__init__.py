"""Each case takes the lab, and writes what it measures into a report."""

from collections.abc import Callable

from bench.cases import (
    acceptance,
    cold,
    commands,
    large,
    quiet,
    repositories,
    scale,
    serving,
    sweep,
)
from bench.lab import Lab
from bench.report import Report

CASES: dict[str, Callable[[Lab, Report], None]] = {
    "cold": cold.measure,
    "repositories": repositories.measure,
    "scale": scale.measure,
    "large": large.measure,
    "acceptance": acceptance.measure,
    "steady": quiet.steady,
    "change": quiet.one_change,
    "lint": commands.lint,
    "deliver": commands.deliver,
    "check": commands.check,
    "sweep": sweep.measure,
    "serving": serving.measure,
}

"""The load generator of the benchmark, and the web server that artifacts are compared with."""

from pathlib import Path

from harness.tools import conda

PROGRAMS = ("nginx=1.31.1", "wrk=4.2.0")


def nginx() -> Path:
    return conda.environment("load", PROGRAMS) / "sbin/nginx"


def wrk() -> Path:
    return conda.environment("load", PROGRAMS) / "bin/wrk"

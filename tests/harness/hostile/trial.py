"""Giving hostile sources to plugate under caps on memory and processor time. It needs Linux."""

import json
import os
import resource
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import installs
from harness.api import Json
from harness.hostile.inputs import Hostile
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.tenant import Tenant
from harness.upstream.web_server import WebServer

# A quarter of what the chart gives the operator.
MEMORY = 1 << 30
# It only ends a run that would never end: `make bad-input` holds each input to 5 s.
PROCESSOR_SECONDS = 60


@dataclass(frozen=True)
class Run:
    code: int
    output: str
    seconds: float


def capped_cli(*arguments: str | Path) -> Run:
    caps = f'ulimit -d {MEMORY >> 10} && ulimit -t {PROCESSOR_SECONDS} && exec "$@" 2>&1'
    command = ["/bin/sh", "-c", caps, "sh", plugate(), *arguments]
    with subprocess.Popen(command, env={}, stdout=subprocess.PIPE, encoding="utf-8") as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    return Run(child.returncode, output, usage.ru_utime + usage.ru_stime)


def refuse_in_cli(hostile: Hostile, site: WebServer, folder: Path, limits: Sequence[str]) -> Run:
    manifest = installs.manifest("team", "kit", {"source": hostile.source(site)})
    file = installs.write_manifests(folder, manifest)
    run = capped_cli("preview", file, "-o", "json", f"--allow-host={site.host}", *limits)
    assert run.code == 1, f"{hostile.name}: exit code {run.code}: {run.output[:2000]}"
    error: Json = json.loads(run.output)[0]["error"]
    assert error["reason"] == hostile.reason, f"{hostile.name}: {error}"
    assert hostile.words in error["message"], f"{hostile.name}: {error}"
    return run


def cap(operator: Operator) -> None:
    resource.prlimit(operator.process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))


def refuse_in_operator(inputs: Sequence[Hostile], site: WebServer, tenant: Tenant) -> None:
    """All are installed at once."""
    created: list[tuple[Hostile, Install]] = [
        (hostile, tenant.create(hostile.slug, {"source": hostile.source(site)}))
        for hostile in sorted(inputs, key=lambda hostile: not hostile.is_slow)
    ]
    for hostile, install in reversed(created):
        state = install.becomes(hostile.reason)
        assert hostile.words in state.ready.message, f"{hostile.name}: {state.ready.message}"
        assert "installed" not in state.status
        install.delete()

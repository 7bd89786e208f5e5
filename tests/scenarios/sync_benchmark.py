"""Time a cold sync of every plugin of a local repository, beside two other ways to install them."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from harness import tools
from harness.paths import plugate
from harness.stack import Stack, open_stack
from harness.tools import clients
from scenarios.marketplace import LISTING, NAMESPACE, Run
from scenarios.terminal import heading, output, play

SYNCS = 5
Call = Callable[..., str]


def timed(stack: Stack, install: Callable[[Call, Path], int]) -> tuple[float, int]:
    """The seconds that `install` takes in a new home folder, and how many plugins it installed."""
    home = stack.cluster.sandbox.folder("home")
    project = home / "project"
    project.mkdir()
    env = {
        "HOME": str(home),
        "PATH": "/usr/bin:/bin",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def call(*command: str | Path, may_fail: bool = False) -> str:
        result = subprocess.run(command, env=env, cwd=project, capture_output=True, text=True)
        if result.returncode and not may_fail:
            raise SystemExit(
                f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}"
            )
        return result.stdout

    start = time.monotonic()
    count = install(call, project)
    return time.monotonic() - start, count


def compare(stack: Stack, source: Path) -> None:
    claude, apm = tools.claude_code(), clients.apm()
    run = Run(stack, source, "plugins")
    operator = stack.operator(tls=True)
    heading("The operator installs them, which is not compared")
    refusals = run.timed("refused", "InventoryNotAccepted", run.specs, run.by_api)
    accepted = {name: {**run.specs[name], **it.lines_to_commit()} for name, it in refusals.items()}
    run.timed("Ready", "Installed", accepted, run.by_api)

    token = run.folder / "token"
    token.write_text(run.tenant.reader_token)
    # The other two get a checkout, so that they pay for no download.
    checkout = run.folder / "checkout"
    subprocess.run(["git", "clone", "--quiet", str(source), str(checkout)], check=True)
    catalog = json.loads((checkout / LISTING).read_text())
    local = [entry for entry in catalog["plugins"] if isinstance(entry["source"], str)]
    names, paths = [entry["name"] for entry in local], [checkout / it["source"] for it in local]

    def by_sync(call: Call, _: Path) -> int:
        access = ["--url", operator.url, "--ca-file", stack.cluster.authority.ca]
        report = call(plugate(), "sync", "-n", NAMESPACE, "--token-file", token, *access, "-ojson")
        return len(json.loads(report)["added"])

    def by_claude(call: Call, _: Path) -> int:
        call(claude, "plugin", "marketplace", "add", checkout)
        # It refuses a few plugins that plugate mends, and those are not counted.
        ids = (f"{name}@{catalog['name']}" for name in names)
        answers = [call(claude, "plugin", "install", each, may_fail=True) for each in ids]
        return sum("Successfully installed" in answer for answer in answers)

    def by_apm(call: Call, project: Path) -> int:
        manifest = {"name": "all", "version": "1.0.0", "dependencies": {"apm": [*map(str, paths)]}}
        (project / "apm.yml").write_text(json.dumps(manifest))
        call(apm, "install", "--target", "claude")
        return len(paths)

    heading("Into an empty home folder")
    syncs = [timed(stack, by_sync) for _ in range(SYNCS)]
    ours = statistics.median(seconds for seconds, _ in syncs)
    each = ", ".join(f"{seconds:.3f}" for seconds, _ in syncs)
    output(f"plugate sync           {syncs[0][1]} plugins in {ours:7.3f} s, the median of {each}")
    for label, install in (("claude plugin install", by_claude), ("apm install", by_apm)):
        seconds, count = timed(stack, install)
        output(f"{label:<22} {count} plugins in {seconds:7.3f} s, {seconds / ours:.0f}x as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a marketplace: bare, or a checkout")
    arguments = parser.parse_args()
    with open_stack() as stack:
        compare(stack, arguments.repository)


if __name__ == "__main__":
    play(main)

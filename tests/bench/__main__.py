"""Measure plugate's speed and scale. docs/performance.md describes each case."""

import argparse
import subprocess
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from bench import chart
from bench.cases import CASES
from bench.inputs import LISTING
from bench.lab import SIZES, Lab, Peer
from bench.report import Report, fill_in, verdicts
from harness.paths import ROOT
from harness.sandbox import open_sandbox
from scenarios.terminal import heading, play

CHART = "performance.svg"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default all")
    add("--repository", default="", help="REPO: a marketplace, bare or checked out")
    add("--flux", default="", help="FLUX: the binary of Flux's source-controller")
    add("--flux-crds", default="", help="FLUX_CRDS: the folder of its CRDs")
    add("--size", choices=SIZES, default="full")
    add("--out", type=Path, help="where each case's last result is kept [target/bench/SIZE]")
    add("--docs", action="store_true", help="also write the results into docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}; there are {', '.join(CASES)}")
    if not arguments.repository:
        parser.error("name a marketplace's repository: make bench REPO=path")
    listing = ["git", "-C", arguments.repository, "cat-file", "-e", f"HEAD:{LISTING}"]
    if subprocess.run(listing, capture_output=True).returncode:
        parser.error(f"{arguments.repository} is no git repository with {LISTING} at its HEAD")
    if arguments.flux and not (Path(arguments.flux).is_file() and arguments.flux_crds):
        parser.error("FLUX is the file of source-controller, and needs FLUX_CRDS")
    arguments.out = arguments.out or ROOT / "target/bench" / arguments.size
    is_whole = all(
        name in (arguments.cases or CASES) or (arguments.out / f"{name}.json").exists()
        for name in CASES
    )
    if arguments.docs and not (arguments.size == "full" and arguments.flux and is_whole):
        parser.error("--docs replaces every target, so it needs FLUX and all cases at full size")
    return arguments


def write(out: Path, docs: bool) -> None:
    """From the last result of every case, also of those that did not run this time."""
    saved = {name: out / f"{name}.json" for name in CASES}
    reports = {name: Report.load(path) for name, path in saved.items() if path.exists()}
    blocks = {"targets": verdicts(it for report in reports.values() for it in report.targets)}
    blocks |= {name: "\n\n".join(it.tables) for name, it in reports.items() if it.tables}
    (out / "results.md").write_text("\n".join(f"## {k}\n\n{v}\n" for k, v in blocks.items()))
    if points := [point for report in reports.values() for point in report.points]:
        for folder in [out, *([ROOT / "docs"] if docs else [])]:
            (folder / CHART).write_text(chart.draw(points))
    if docs:
        page = ROOT / "docs/performance.md"
        page.write_text(fill_in(page.read_text(), blocks))


def main() -> None:
    arguments, failed = parse(), []
    peer = (
        Peer(Path(arguments.flux).resolve(), Path(arguments.flux_crds)) if arguments.flux else None
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.cases or CASES:
        heading(name)
        report, started, saved = Report(), time.monotonic(), arguments.out / f"{name}.json"
        saved.unlink(missing_ok=True)
        try:
            with open_sandbox() as sandbox, ExitStack() as cleanup:
                source, sizes = Path(arguments.repository), SIZES[arguments.size]
                CASES[name](Lab(sandbox, cleanup, source, sizes, peer), report)
        except Exception:
            # The other cases are still worth their minutes.
            traceback.print_exc()
            failed.append(name)
            continue
        report.save(saved)
        write(arguments.out, docs=False)
        shown = [*report.tables, *([verdicts(report.targets)] if report.targets else [])]
        print(*shown, f"It took {time.monotonic() - started:.0f} s.", sep="\n\n", flush=True)
    write(arguments.out, docs=arguments.docs and not failed)
    print(f"\nThe results are in {arguments.out / 'results.md'}.")
    if failed:
        sys.exit(f"These cases failed: {', '.join(failed)}")


if __name__ == "__main__":
    play(main)

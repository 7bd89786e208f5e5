"""Memory while reading a large repository."""

import random

from bench.inputs import Plugin, generated
from bench.lab import Lab
from bench.report import Report
from bench.runs import HEADER, by_plugate
from harness.files import File, under


def measure(lab: Lab, report: Report) -> None:
    size, chance = lab.sizes.large_repository_mb, random.Random(0)
    # Random bytes, so that the download is as large as the files.
    bulk = {f"assets/{n}.png": File(chance.randbytes(100_000)) for n in range(size * 10)}
    files = {**under("small", generated(1)), **under("large", {**generated(1), **bulk})}
    repository = lab.git.repository("large", files)
    commit = repository.git("rev-parse", "main")
    small, large = (
        by_plugate(lab, [plugin.install(lab.tenant(0))])
        for plugin in lab.accept(
            [Plugin(name, repository.url, "main", commit, name) for name in ("small", "large")]
        )
    )
    rows = [["A small folder of it", *small.cells()], ["All of it", *large.cells()]]
    report.table((f"The plugin in a repository of {size} MB is", *HEADER), rows)
    report.memory(f"Peak memory while reading a repository of {size} MB", small.peak, 200)
    report.memory("The same if all of it is one plugin", large.peak, 200)

"""Every case of `make bench`, at a tiny size. Its counts are held, and none of its times."""

from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

from bench import chart
from bench.cases import CASES
from bench.inputs import generated, listing
from bench.lab import SIZES, Lab
from bench.report import Report, fill_in, verdicts
from harness.cluster import Cluster
from harness.files import under
from harness.git_server import GitServer
from harness.paths import ROOT

PLUGINS = ("first", "second")
COUNTS = {"cold": 2, "scale": 2, "steady": 3, "change": 4, "serving": 1}


@pytest.mark.parametrize("case", CASES)
def test_the_case_runs_and_its_counts_hold(case: str, cluster: Cluster, git: GitServer) -> None:
    files = listing(PLUGINS)
    for name in PLUGINS:
        files.update(under(f"plugins/{name}", generated(1, name)))
    source, report = git.repository("marketplace", files).path, Report()
    with ExitStack() as cleanup:
        CASES[case](Lab(cluster.sandbox, cleanup, source, SIZES["tiny"], cluster=cluster), report)

    counts = [target for target in report.targets if target.is_count]
    assert [target.met for target in counts] == [True] * COUNTS.get(case, 0), verdicts(counts)
    if report.tables:
        page = (ROOT / "docs/performance.md").read_text()
        assert report.tables[0] in fill_in(page, {case: report.tables[0]})
    if report.points:
        drawn = ElementTree.fromstring(chart.draw(report.points))
        assert len(drawn.findall("{*}circle")) == len(report.points)


def test_a_missed_target_and_one_without_its_peer_say_so() -> None:
    report = Report()
    report.at_least("Faster", 24.9, 25)
    report.at_most("Slower", 2.0, 2)
    report.at_least("Alone", None, 2)
    assert verdicts(report.targets).splitlines()[2:] == [
        "| Faster | 24.9x | ≥ 25x | **missed** |",
        "| Slower | 2.00x | ≤ 2x | met |",
        "| Alone |  | ≥ 2x | not measured |",
    ]

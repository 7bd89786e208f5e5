"""What a case measured, and how that is written as Markdown."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

MIB = 1 << 20
VERDICTS = {True: "met", False: "**missed**", None: "not measured"}


@dataclass
class Target:
    what: str
    measured: str
    wanted: str
    met: bool | None
    # A count is the same on a busy machine, so a test can hold it.
    is_count: bool = False


@dataclass
class Report:
    tables: list[str] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    # For the chart: who, how many installs, and the seconds.
    points: list[tuple[str, int, float]] = field(default_factory=list)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self.tables.append(table(header, rows, "--:"))

    def at_least(self, what: str, ratio: float | None, bound: float) -> None:
        """With no ratio, the peer was not there."""
        shown, met = ("", None) if ratio is None else (times(ratio), ratio >= bound)
        self.targets.append(Target(what, shown, f"≥ {bound:g}x", met))

    def at_most(self, what: str, ratio: float | None, bound: float) -> None:
        shown, met = ("", None) if ratio is None else (times(ratio), ratio <= bound)
        self.targets.append(Target(what, shown, f"≤ {bound:g}x", met))

    def memory(self, what: str, peak: int, bound: int) -> None:
        self.targets.append(Target(what, mib(peak), f"≤ {bound} MiB", peak <= bound * MIB))

    def count(self, what: str, count: int, least: int, most: int | None = None) -> None:
        most = least if most is None else most
        wanted = f"{least}" if least == most else f"≤ {most:,}"
        self.targets.append(Target(what, f"{count:,}", wanted, least <= count <= most, True))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def load(path: Path) -> Report:
        saved = json.loads(path.read_text())
        return Report(saved["tables"], [Target(**it) for it in saved["targets"]], saved["points"])


def table(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    rule = "|---|" + f"{alignment}|" * (len(header) - 1)
    first, *rest = (f"| {' | '.join(row)} |" for row in [header, *rows])
    return "\n".join([first, rule, *rest])


def verdicts(targets: Iterable[Target]) -> str:
    rows = ((it.what, it.measured, it.wanted, VERDICTS[it.met]) for it in targets)
    return table(("Work", "Measured", "Target", "Verdict"), rows, "---")


def fill_in(page: str, blocks: Mapping[str, str]) -> str:
    """`page`, with each block between its `<!-- bench:NAME -->` and the next `<!-- /bench -->`."""

    def filled(place: re.Match[str]) -> str:
        block = blocks.get(place[2])
        return place[0] if block is None else f"{place[1]}\n\n{block}\n\n{place[3]}"

    return re.sub(r"(<!-- bench:(\w+) -->).*?(<!-- /bench -->)", filled, page, flags=re.DOTALL)


def times(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 100 else 1 if ratio >= 3 else 2}f}x"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{1 if seconds < 0.02 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 10 else 1}f} s"


def mib(size: float) -> str:
    return f"{size / MIB:,.0f} MiB"

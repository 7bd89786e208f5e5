"""A marketplace, installed whole in every tenant."""

from bench.flux import Way, by_flux, git_repository
from bench.lab import Lab, Peer
from bench.report import Report, duration
from bench.runs import HEADER, beside_the_floor, by_plugate, median

# One for each of Flux's workers.
TRIED = 10


def measure(lab: Lab, report: Report) -> None:
    tenants, plugins = lab.sizes.tenants, lab.plugins
    count = tenants * len(plugins)
    by_branch, floor = beside_the_floor(lab, lab.in_tenants(tenants), lab.sizes.runs)
    pinned = lab.in_tenants(tenants, ref=plugins[0].commit)
    by_commit = median(by_plugate(lab, pinned) for _ in range(lab.sizes.runs))
    ours = {"by branch": by_branch, "by commit": by_commit}
    runs = {**{f"plugate, {way}": run for way, run in ours.items()}, "The floor": floor}
    flux = None
    if lab.peer:
        way = fastest_way(lab, lab.peer, report)
        objects = [git_repository(lab.tenant(n), it, way) for n in range(tenants) for it in plugins]
        flux = runs[f"Flux, {way.value}"] = by_flux(lab, lab.peer, objects)
        report.points.append(("Flux", count, flux.seconds))
    report.table((f"{count:,} installs", *HEADER), ([k, *v.cells()] for k, v in runs.items()))
    report.tables.reverse()

    for label, run in ours.items():
        what = f"{count:,} cold installs {label}"
        report.at_least(
            f"{what}: as fast as Flux", flux.seconds / run.seconds if flux else None, 25
        )
        report.at_most(f"{what}: the floor's time", run.seconds / floor.seconds, 2)
        report.count(f"{what}: fetches", run.fetches, 1)
    peak = max(run.peak for run in ours.values())
    report.memory(f"Peak memory at {count:,}", peak, 64)
    report.at_most(f"Peak memory at {count:,}: Flux's", peak / flux.peak if flux else None, 0.5)


def fastest_way(lab: Lab, peer: Peer, report: Report) -> Way:
    plugins, seconds = lab.plugins[:TRIED], {}
    for way in Way:
        objects = [git_repository(lab.tenant(0), plugin, way) for plugin in plugins]
        seconds[way] = by_flux(lab, peer, objects).seconds
    rows = ((way.value.capitalize(), duration(it)) for way, it in seconds.items())
    report.table((f"Flux, {len(plugins)} objects", "Time"), rows)
    report.points.append(("Flux", len(plugins), min(seconds.values())))
    return min(seconds, key=seconds.__getitem__)

"""Many tenants: installing, restarting, and accepting while all of them are polled."""

import time
from pathlib import Path

from bench import fleet, runs, usage
from bench.cases import acceptance
from bench.lab import Lab, Site
from bench.report import Report, Target, duration, mib
from bench.runs import HEADER, Operator


def measure(lab: Lab, report: Report) -> None:
    sizes, measured = lab.sizes, {}
    repeats = {max(1, sizes.many_tenants // 100): 1, sizes.many_tenants // 10: sizes.runs}
    for tenants, times in repeats.items():
        objects = lab.in_tenants(tenants, sizes.installs_per_tenant)
        measured[len(objects)] = runs.beside_the_floor(lab, objects, times)
    tenth, objects = max(measured), lab.in_tenants(sizes.many_tenants, sizes.installs_per_tenant)
    count, store = len(objects), lab.sandbox.folder("store")

    with lab.site() as site:
        operator = Operator(lab, site, store)
        ours = operator.install(objects)
        what = f"{count:,} installs in {sizes.many_tenants} tenants: the time for {tenth:,}"
        report.at_most(what, ours.seconds / measured[tenth][0].seconds, 11)
        operator.until_idle()
        peak, written = usage.peak_bytes(operator.pid), runs.statuses(site)
        operator.stop()
        phases = [restart(lab, site, operator, count, report)]
    with lab.site() as site:
        # The floor leaves them installed, which spares a second cold run with a short interval.
        often = [{**it, "spec": {**it["spec"], "interval": f"{sizes.interval}s"}} for it in objects]
        measured[count] = ours, runs.floor(lab, site, often, written)
        phases.append(polled(lab, site, store, count, report))

    rows = []
    for installs, pair in measured.items():
        for who, run in zip(("plugate", "floor"), pair, strict=True):
            rows.append([f"{installs:,}, {who}", *run.cells()])
            report.points.append((who, installs, run.seconds))
    report.table(("Cold installs", *HEADER), rows)
    report.table(
        (f"With {count:,} installed", "Time", "Peak memory", "CPU"),
        ((what, time, mib(peak), duration(cpu)) for what, time, peak, cpu in phases),
    )
    what = f"Peak memory at {count:,}: installing, restarting or polling"
    report.memory(what, max(peak, *(it[2] for it in phases)), 160)


# What was done, how long it took, the peak memory and the processor time.
Phase = tuple[str, str, int, float]


def restart(lab: Lab, site: Site, operator: Operator, count: int, report: Report) -> Phase:
    lab.git.forget()
    writes, started = fleet.requests_served(site.api, "plugininstalls|events"), time.monotonic()
    pid = operator.start()
    operator.until_listed()
    seconds = operator.until_idle() - started
    peak, cpu = usage.peak_bytes(pid), usage.cpu_seconds([pid])
    operator.stop()
    writes = fleet.requests_served(site.api, "plugininstalls|events") - writes
    report.count(f"Restart with {count:,} installed: git requests", len(lab.git.requests), 0)
    report.count(f"Restart with {count:,} installed: API writes", writes, 0)
    return "A restart, until every one is checked", duration(seconds), peak, cpu


def polled(lab: Lab, site: Site, store: Path, count: int, report: Report) -> Phase:
    operator, sizes = Operator(lab, site, store), lab.sizes
    waiting = acceptance.refused(lab, site, operator, tenants=sizes.runs)
    lab.git.forget()
    cpu, started = usage.cpu_seconds([operator.pid]), time.monotonic()
    pause = sizes.intervals * sizes.interval / len(waiting)
    waits = acceptance.accept(site, waiting, pause)
    rounds = (time.monotonic() - started) / sizes.interval
    cpu = (usage.cpu_seconds([operator.pid]) - cpu) / rounds
    assert lab.git.requests, "nothing was polled"
    p99 = waits[len(waits) * 99 // 100]
    what = f"Acceptance to Ready while {count:,} are polled every {sizes.interval} s: p99"
    report.targets.append(Target(what, duration(p99), "< 1 s", p99 < 1))
    return "One round of polls, with the acceptances", "", usage.peak_bytes(operator.pid), cpu

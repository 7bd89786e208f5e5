"""From an acceptance to Ready, beside one bare write of the same status."""

import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from bench import fleet, runs
from bench.fleet import INSTALLS, Watch, Write
from bench.lab import Lab, Site, timed
from bench.report import Report, duration
from bench.runs import Operator
from harness.api import Json
from harness.state import State
from harness.waiting import wait_for

# Long enough for the Event of one acceptance to be stored before the next.
PAUSE = 0.02


def refused(lab: Lab, site: Site, operator: Operator, tenants: int) -> list[Json]:
    """Starts the operator, and has it refuse every plugin in each of some new tenants."""
    names = [lab.tenant(f"new-{n}") for n in range(tenants)]
    site.create([it.install(name, acceptInventory=None) for name in names for it in lab.plugins])
    operator.start()
    operator.until_listed()

    def settled() -> list[Json] | None:
        objects = [it for name in names for it in fleet.listed(site.api, INSTALLS, name)]
        return objects if all(State(it).settled for it in objects) else None

    return wait_for("the refusals", settled)


def accept(site: Site, waiting: Sequence[Json], pause: float) -> list[float]:
    """The waits from each stored acceptance to Ready, sorted. None waits for the one before."""
    with closing(Watch(site.api, INSTALLS)) as watch, fleet.connect(site.api) as send:
        for each in waiting:
            send(Write.of("PATCH", fleet.path_of(each), {"spec": State(each).lines_to_commit()}))
            time.sleep(pause)
        keys = [fleet.key_of(each) for each in waiting]
        watch.until_ready(keys)
    return sorted(watch.ready[key] - watch.changed[key] for key in keys)


def bare_writes(lab: Lab, site: Site, waiting: Sequence[Json]) -> list[float]:
    """The same changes of status, on twins that are first refused and accepted in the same way."""
    twin, api = lab.tenant("twin"), runs.as_operator(site)
    before = {State(it).name: State(it) for it in waiting}
    after = {name: status for (_, name), status in runs.statuses(site).items()}
    site.create([plugin.install(twin, acceptInventory=None) for plugin in lab.plugins])
    seconds = []
    with closing(Watch(site.api, INSTALLS)), fleet.connect(api) as send:
        for each in fleet.listed(site.api, INSTALLS, twin):
            refusal = before[State(each).name]
            send(fleet.status_write(each, refusal.status))
            time.sleep(PAUSE)
            edited = site.api.patch(fleet.path_of(each), {"spec": refusal.lines_to_commit()})
            seconds.append(timed(partial(send, fleet.status_write(edited, after[refusal.name]))))
    return seconds


def measure(lab: Lab, report: Report) -> None:
    with lab.site() as site:
        operator = Operator(lab, site)
        waiting = refused(lab, site, operator, tenants=1)
        operator.until_idle()
        ours = statistics.median(accept(site, waiting, PAUSE))
        operator.stop()
        floor = statistics.median(bare_writes(lab, site, waiting))
    rows = [("Acceptance to Ready", duration(ours)), ("A bare status write", duration(floor))]
    report.table((f"{len(waiting)} plugins, one by one", "Median"), rows)
    report.at_most("Acceptance to Ready: one bare status write", ours / floor, 3)

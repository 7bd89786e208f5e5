"""Bringing objects that are already stored to Ready: by plugate, by Flux, or by a bare client."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from bench import fleet, usage
from bench.fleet import INSTALLS, Key, Kind, Watch
from bench.lab import Lab, Site
from bench.report import duration, mib
from harness import container, web
from harness.api import Api, Json
from harness.paths import plugate
from harness.replicas import SAMPLE

HEADER = ("Time", "Peak memory", "Fetches", "CPU: its own", "API server, etcd", "git", "harness")
# Status holds it, so it stays the same from one cluster to the next.
ADVERTISED = "https://plugate.plugate-system.svc:9090"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: int
    fetches: int
    cpu: tuple[float, float, float, float]

    def cells(self) -> list[str]:
        peak = mib(self.peak) if self.peak else ""
        return [
            duration(self.seconds),
            peak,
            f"{self.fetches:,}",
            *(f"{it:.1f} s" for it in self.cpu),
        ]


def median(runs: Iterable[Run]) -> Run:
    """The run of median time, with the most memory and fetches that any took."""
    ordered = sorted(runs, key=lambda run: run.seconds)
    peak, fetches = max(it.peak for it in ordered), max(it.fetches for it in ordered)
    return replace(ordered[len(ordered) // 2], peak=peak, fetches=fetches)


def measure(
    lab: Lab, site: Site, kind: Kind, keys: Iterable[Key], start: Callable[[], int | None]
) -> Run:
    """From calling `start`, which returns the process at work, until all of `keys` are Ready."""
    servers = site.sandbox.pids("kube-apiserver", "etcd")

    def others() -> tuple[float, float, float]:
        # A child counts once it has ended, and only git's end meanwhile.
        own = os.times()
        return usage.cpu_seconds(servers), sum(own[2:4]), sum(own[:2])

    lab.git.forget()
    with closing(Watch(site.api, kind)) as watch:
        before, started = others(), time.monotonic()
        pid = start()
        ended = watch.until_ready(keys)
        api, git, harness = (after - it for after, it in zip(others(), before, strict=True))
        own, peak = (usage.cpu_seconds([pid]), usage.peak_bytes(pid)) if pid else (0.0, 0)
    # Flux takes longer to start than plugate does, and is not charged for that.
    if kind != INSTALLS:
        started = lab.git.first_request or started
    return Run(ended - started, peak, lab.git.fetches(), (own, api, git, harness))


class Operator:
    """Unlike the tests' operator it starts without waiting, and its store can outlive a cluster."""

    def __init__(self, lab: Lab, site: Site, store: Path | None = None) -> None:
        self._lab, self._site = lab, site
        self.store = store or site.sandbox.folder("store")
        self.url = f"https://127.0.0.1:{site.sandbox.free_port()}"
        self._metrics = f"127.0.0.1:{site.sandbox.free_port()}"

    def start(self) -> int:
        cluster, binary = self._site.cluster, plugate()
        command = [str(binary), "operator", f"--storage={self.store}", *self._lab.allowed]
        command += [
            f"--listen={self.url.removeprefix('https://')}",
            f"--metrics-listen={self._metrics}",
            f"--advertise-url={ADVERTISED}",
        ]
        command += [f"--tls-cert={cluster.authority.certificate}"]
        command += [f"--tls-key={cluster.authority.key}"]
        env = {"KUBECONFIG": str(cluster.operator_kubeconfig), **container.OWN_ENVIRONMENT}
        self.process = self._site.start(command, env)
        self.pid = self._site.sandbox.pids(binary.name)[-1]
        return self.pid

    def install(self, objects: Sequence[Json], ignored: Sequence[Json] = ()) -> Run:
        """Store the objects, start, and wait for all but the ignored ones."""
        self._site.create([*ignored, *objects])
        return measure(self._lab, self._site, INSTALLS, map(fleet.key_of, objects), self.start)

    def counters(self, *names: str) -> list[int]:
        samples = SAMPLE.findall(web.get(f"http://{self._metrics}/metrics").body.decode())
        values = {name: value for name, _, value in samples}
        return [int(values[f"plugate_{name}_total"]) for name in names]

    def until_listed(self) -> None:
        tls = self._site.cluster.authority.client_context
        self.process.wait_until(lambda: web.get(f"{self.url}/readyz", tls=tls).code == 200)

    def until_idle(self) -> float:
        """Waits until it takes next to no processor time, and returns when that began."""
        while True:
            since, before = time.monotonic(), usage.cpu_seconds([self.pid])
            time.sleep(0.4)
            if usage.cpu_seconds([self.pid]) - before < 0.015:
                return since

    def stop(self) -> None:
        assert self.process.stop(signal.SIGTERM) == 0, self.process.output()[-4000:]


def by_plugate(lab: Lab, objects: Sequence[Json], ignored: Sequence[Json] = ()) -> Run:
    with lab.site() as site:
        return Operator(lab, site).install(objects, ignored)


def statuses(site: Site) -> dict[Key, Json]:
    return {fleet.key_of(it): it["status"] for it in fleet.listed(site.api)}


def as_operator(site: Site) -> Api:
    return replace(site.api, token=site.cluster.token("plugate-system", "plugate"))


def floor(lab: Lab, site: Site, objects: Sequence[Json], written: dict[Key, Json]) -> Run:
    """Write the statuses that plugate wrote on another cluster, and do nothing else."""
    site.create(objects)
    api, stored = as_operator(site), fleet.listed(site.api)
    writes = [fleet.status_write(it, written[fleet.key_of(it)]) for it in stored]
    return measure(lab, site, INSTALLS, written, lambda: fleet.send_all(api, writes))


def beside_the_floor(lab: Lab, objects: Sequence[Json], runs: int) -> tuple[Run, Run]:
    ours, floors = [], []
    for _ in range(runs):
        with lab.site() as site:
            ours.append(Operator(lab, site).install(objects))
            written = statuses(site)
        with lab.site() as site:
            floors.append(floor(lab, site, objects, written))
    return median(ours), median(floors)

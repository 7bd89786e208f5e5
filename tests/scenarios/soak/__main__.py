"""make soak FAULTS=n SEED=s [STORE=bucket]

The seed fixes the changes and the faults. Their timing is the machine's.
"""

import argparse
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice

from harness.cluster import Cluster
from harness.sandbox import open_sandbox
from scenarios.soak.checks import Checks
from scenarios.soak.convergence import converge
from scenarios.soak.faults import BUCKET_FAULTS, FAULTS, Fault
from scenarios.soak.world import Sidecar, World

# After so many faults, all is mended and must converge. A later fault could hide a stuck install.
ROUND = 100


class Soak:
    def __init__(self, world: World) -> None:
        self._world = world
        self._checks = Checks(world)
        self._faults = FAULTS + (BUCKET_FAULTS if world.storage.bucket else [])
        self._tried: Counter[str] = Counter()
        self._struck: Counter[str] = Counter()
        # The faults that still hold, each with its last step and its mend.
        self._active: list[tuple[Fault, int, ExitStack]] = []
        self.history: list[str] = []

    def run(self, count: int) -> None:
        world, started = self._world, time.monotonic()
        converge(world, self._checks)
        self._checks.run()
        with self._watching_folders() as watcher:
            for step, fault in enumerate(islice(self._choices(), count), 1):
                self._inject(fault, step)
                world.change()
                self._checks.run()
                if watcher.done():
                    watcher.result()
                if step % ROUND == 0 or step == count:
                    self._mend(step + ROUND)
                    converge(world, self._checks)
                    print(f"converged after {step} faults, {time.monotonic() - started:.0f} s")
        for process in [world.operator.process, *(each.process for each in world.sidecars)]:
            assert process.exit_code() is None, process.output()[-2000:]
            assert "panicked" not in process.output()

    def report(self) -> None:
        print(f"\n{'Faults':<44}{'tried':>8}{'struck':>8}")
        for name in (fault.name for fault in self._faults):
            print(f"  {name:<42}{self._tried[name]:>8}{self._struck[name]:>8}")
        print(f"  {'all':<42}{sum(self._tried.values()):>8}{sum(self._struck.values()):>8}")
        for title, counts in ("Changes", self._world.changes), ("Checks", self._checks.counts):
            print(title)
            for name, count in sorted(counts.items()):
                print(f"  {name:<42}{count:>8}")

    def _choices(self) -> Iterator[Fault]:
        """First one of each kind, so that a short run has them all."""
        random, faults = self._world.random, self._faults
        yield from random.sample(faults, len(faults))
        while True:
            yield from random.choices(faults, [fault.weight for fault in faults])

    def _inject(self, fault: Fault, step: int) -> None:
        self._mend(step, fault.holds)
        self.history.append(fault.name)
        mend = ExitStack()
        self._struck[fault.name] += mend.enter_context(fault.strike(self._world))
        self._tried[fault.name] += 1
        self._active.append((fault, step + self._world.random.randrange(4), mend))

    def _mend(self, step: int, wanted: str | None = None) -> None:
        for entry in list(self._active):
            fault, last, mend = entry
            if last < step or (wanted and fault.holds == wanted):
                mend.close()
                self._active.remove(entry)

    @contextmanager
    def _watching_folders(self) -> Iterator[Future[None]]:
        stop = threading.Event()

        def watch() -> None:
            seen: dict[Sidecar, tuple[int, int]] = {}
            while not stop.wait(0.02):
                for sidecar in self._world.sidecars:
                    # Whenever a plugin comes or goes or all is replaced, and once a second anyway.
                    moment = (sidecar.folder / "current/plugins.json").stat().st_ctime_ns
                    if seen.get(sidecar) != (now := (moment, int(time.monotonic()))):
                        self._checks.folder(sidecar)
                        seen[sidecar] = now

        with ThreadPoolExecutor() as pool:
            watcher = pool.submit(watch)
            try:
                yield watcher
            finally:
                stop.set()
        watcher.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--store", choices=["folder", "bucket"], default="folder")
    arguments = parser.parse_args()
    with open_sandbox() as sandbox, ExitStack() as cleanup:
        world = World(Cluster(sandbox), cleanup, arguments.seed, arguments.store == "bucket")
        soak = Soak(world)
        try:
            soak.run(arguments.faults)
        except Exception:
            print(world.operator.process.output()[-8000:])
            print(f"seed {arguments.seed}, fault {len(soak.history)}, after {soak.history[-10:]}")
            raise
        soak.report()


if __name__ == "__main__":
    main()

"""Install every plugin of a local repository, and report the time and the git traffic."""

from __future__ import annotations

import argparse
import json
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from harness import installs
from harness.api import Json
from harness.cli import cli_json
from harness.repository import Repository
from harness.stack import Stack, open_stack
from harness.state import State
from harness.waiting import wait_for
from harness.watch import watch_installs
from scenarios.terminal import heading, output, play

NAMESPACE = "marketplace"
WRITERS = 8
LISTING = ".claude-plugin/marketplace.json"
# The harness runs plugate with no environment, so these are passed on as flags.
REGISTRIES = {"--npm-registry": "PLUGATE_NPM_REGISTRY", "--pypi-index": "PLUGATE_PYPI_INDEX"}
REGISTRY_FLAGS = [f"{flag}={os.environ[it]}" for flag, it in REGISTRIES.items() if it in os.environ]


class Run:
    def __init__(self, stack: Stack, source: Path, folder: str) -> None:
        self.stack = stack
        self.git = stack.git_server()
        self.specs = plugin_specs(self.git.copy_of(source), folder)
        self.tenant = stack.tenant(NAMESPACE)
        self.folder = stack.cluster.sandbox.folder("manifests")

    def loop(self, send: Callable[[dict[str, Json]], None]) -> dict[str, State]:
        """Refusal and acceptance on a new operator with an empty store. Returns the refusals."""
        operator = self.stack.operator(*REGISTRY_FLAGS)
        refusals = self.timed("refused", "InventoryNotAccepted", self.specs, send)
        accepted = {
            name: {**spec, **refusals[name].lines_to_commit()} for name, spec in self.specs.items()
        }
        self.timed("Ready", "Installed", accepted, send)
        operator.stop()
        self.tenant.delete_installs()
        return refusals

    def timed(
        self,
        label: str,
        reason: str,
        specs: dict[str, Json],
        send: Callable[[dict[str, Json]], None],
    ) -> dict[str, State]:
        """Send the specs, and time the operator's verdicts as a watch on the API sees them."""
        generation = 1 if reason == "InventoryNotAccepted" else 2
        self.git.requests.clear()
        with watch_installs(self.stack.cluster.api) as sightings:
            start = time.monotonic()
            send(specs)

            def all_settled() -> bool:
                current = (state for _, state in sightings if state.generation == generation)
                return len({state.name for state in current if state.settled}) == len(specs)

            wait_for(f"{len(specs)} verdicts", all_settled)

        stored: dict[str, float] = {}
        verdicts: dict[str, tuple[float, State]] = {}
        for moment, state in sightings:
            if state.generation == generation:
                stored.setdefault(state.name, moment)
                if state.settled:
                    verdicts.setdefault(state.name, (moment, state))
        states = {name: state for name, (_, state) in verdicts.items()}
        if wrong := [each for each in states.values() if each.reason != reason]:
            lines = (f"{each.name}: {each.reason}: {each.ready.message}" for each in wrong)
            raise SystemExit("\n".join([f"{len(wrong)} did not reach {reason}:", *lines]))

        sent, done = max(stored.values()), max(moment for moment, _ in verdicts.values())
        output(
            f"{len(states)} {label:<7} in {done - start:5.2f} s "
            f"({sent - start:.2f} s to store the specs, {done - sent:.2f} s more for plugate); "
            f"git requests: {len(self.git.requests)}, fetches: {self.git.fetches()}"
        )
        return states

    def write_file(self, specs: dict[str, Json]) -> Path:
        documents = (installs.manifest(NAMESPACE, name, spec) for name, spec in specs.items())
        return installs.write_manifests(self.folder, *documents)

    def by_kubectl(self, specs: dict[str, Json]) -> None:
        self.tenant.kubectl("apply", "-f", self.write_file(specs))

    def by_api(self, specs: dict[str, Json]) -> None:
        def write(name: str) -> None:
            if "acceptInventory" in specs[name]:
                self.tenant.existing(name).edit(**specs[name])
            else:
                self.tenant.create(name, specs[name])

        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(write, specs))

    def compare_preview(self, refusals: dict[str, State]) -> None:
        start = time.monotonic()
        flags = (f"--allow-host={self.git.host}", *REGISTRY_FLAGS)
        previews = cli_json("preview", self.write_file(self.specs), *flags)
        seconds = time.monotonic() - start
        digests = dict(zip(self.specs, (each["inventory"]["digest"] for each in previews)))
        differ = [
            name for name in self.specs if digests.get(name) != refusals[name].candidate.digest
        ]
        same = len(self.specs) - len(differ)
        output(f"{same} of {len(self.specs)} digests are the operator's, in {seconds:.2f} s")
        if differ:
            raise SystemExit(f"These differ: {', '.join(differ)}")


def plugin_specs(repository: Repository, folder: str) -> dict[str, Json]:
    """A spec for each of the repository's own plugins, by a name that Kubernetes accepts."""
    branch = repository.git("symbolic-ref", "--short", "HEAD")
    specs: dict[str, Json] = {}
    for written, place in local_entries(repository) or subfolders(repository, folder):
        name = re.sub(r"[^a-z0-9]+", "-", written.lower()).strip("-") or "plugin"
        unique = f"{name}-{len(specs)}" if name in specs else name
        specs[unique] = {"source": {"git": repository.url, **place}, "ref": branch}
    if not specs:
        raise SystemExit(f"The repository has no folders in {folder}/; name another with PLUGINS=")
    return specs


def local_entries(repository: Repository) -> list[tuple[str, Json]]:
    """The entries of its marketplace file that are folders. The others are on other hosts."""
    if not repository.git("ls-tree", "HEAD", LISTING):
        return []
    entries = json.loads(repository.git("show", f"HEAD:{LISTING}"))["plugins"]
    names = (entry["name"] for entry in entries if isinstance(entry.get("source"), str))
    return [(name, {"plugin": name}) for name in names]


def subfolders(repository: Repository, folder: str) -> list[tuple[str, Json]]:
    listed = repository.git("ls-tree", "-dz", "--name-only", "HEAD", f"{folder.rstrip('/')}/")
    paths = map(PurePosixPath, filter(None, listed.split("\0")))
    return [(path.name, {"path": str(path)}) for path in paths if not path.name.startswith(".")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a bare repository or a checkout")
    parser.add_argument("folder", help="where its plugins are, if it has no marketplace file")
    arguments = parser.parse_args()
    with open_stack() as stack:
        run = Run(stack, arguments.repository, arguments.folder)
        heading("With kubectl apply, which sends one object at a time")
        run.loop(run.by_kubectl)
        heading(f"Straight to the API, {WRITERS} at a time")
        refusals = run.loop(run.by_api)
        heading("plugate preview")
        run.compare_preview(refusals)


if __name__ == "__main__":
    play(main)

"""What the cases share: the sizes, the marketplace, git's servers and a way to get a cluster."""

import json
import signal
import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bench import fleet, inputs
from bench.fleet import INSTALLS, Kind, Write
from bench.inputs import Plugin
from harness.api import Json
from harness.cli import cli
from harness.cluster import Cluster
from harness.commands import run
from harness.git_server import GitServer, _Handler
from harness.sandbox import Process, Sandbox, open_sandbox


@dataclass(frozen=True)
class Sizes:
    tenants: int = 11
    many_tenants: int = 500
    installs_per_tenant: int = 20
    repositories: int = 200
    large_repository_mb: int = 110
    sidecars: int = 200
    checked_tenants: int = 40
    units: int = 10
    # A time that takes seconds is the median of `runs`, and a shorter one of five times as many.
    runs: int = 3
    interval: int = 5
    intervals: int = 3
    load_seconds: int = 4


SIZES = {
    "full": Sizes(),
    "tenth": Sizes(2, 50, 20, 20, 11, 20, 40, 10, 1, 2, 2, 2),
    "tiny": Sizes(2, 10, 1, 3, 1, 2, 2, 1, 1, 1, 2, 1),
}


class Forge(GitServer):
    """A git server that notes when it was first asked, and can be slow."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.RequestHandlerClass = _SlowHandler
        self.delay = 0.0
        self.first_request: float | None = None

    def forget(self) -> None:
        self.requests.clear()
        self.first_request = None


class _SlowHandler(_Handler):
    server: Forge

    def _read_body(self) -> bytes:
        self.server.first_request = self.server.first_request or time.monotonic()
        time.sleep(self.server.delay)
        return super()._read_body()


@dataclass(frozen=True)
class Peer:
    """Flux's source-controller."""

    binary: Path
    crds: Path


class Site:
    """A cluster for one run."""

    def __init__(self, cluster: Cluster, cleanup: ExitStack, namespaces: set[str]) -> None:
        self.cluster, self.api, self.sandbox = cluster, cluster.api, cluster.sandbox
        self._cleanup = cleanup
        self._namespaces = namespaces

    def create(self, objects: Sequence[Json], kind: Kind = INSTALLS) -> None:
        """Their namespaces too."""
        self.add_namespaces({fleet.key_of(each)[0] for each in objects})
        writes = [Write.of("POST", kind.path(fleet.key_of(it)[0]), it) for it in objects]
        fleet.send_all(self.api, writes)

    def add_namespaces(self, names: set[str]) -> None:
        new = ({"metadata": {"name": name}} for name in names - self._namespaces)
        fleet.send_all(self.api, [Write.of("POST", "/api/v1/namespaces", it) for it in new])
        self._namespaces |= names

    def start(self, command: Sequence[str | Path], env: dict[str, str]) -> Process:
        process = self.sandbox.start(command, env, self.sandbox.folder("log") / "output")
        self._cleanup.callback(process.stop, signal.SIGKILL)
        return process

    def delete_installs(self) -> None:
        for namespace in self._namespaces:
            self.api.delete(INSTALLS.path(namespace))


class Lab:
    def __init__(
        self,
        sandbox: Sandbox,
        cleanup: ExitStack,
        source: Path,
        sizes: Sizes,
        peer: Peer | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        """Without `cluster`, each run gets a new one, so that none pays for an earlier one."""
        self.sandbox, self.cleanup, self.sizes, self.peer = sandbox, cleanup, sizes, peer
        self.git, self.hanging = self._forge(), self._forge()
        self.hanging.answering.clear()
        self.marketplace = self.git.copy_of(source)
        self.allowed = [f"--allow-host={it.host}" for it in (self.git, self.hanging)]
        self._cluster = cluster
        # Of that cluster. With no controller to empty it, a namespace cannot be deleted.
        self._namespaces: set[str] = set()
        self._prefix = uuid.uuid4().hex[:4]

    def _forge(self) -> Forge:
        server = Forge(self.sandbox.folder("git"))
        self.cleanup.callback(server.server_close)
        return server

    @cached_property
    def plugins(self) -> list[Plugin]:
        return self.accept(inputs.entries(self.marketplace))

    @cached_property
    def checkout(self) -> Path:
        folder = self.sandbox.folder("checkout")
        run("git", "clone", "--quiet", self.marketplace.path, folder)
        return folder

    def accept(self, plugins: Sequence[Plugin]) -> list[Plugin]:
        """With the digests of `plugate preview`, which the operator must then arrive at."""
        file = self.manifests([plugin.install("default") for plugin in plugins])
        previews = json.loads(cli("preview", file, "-ojson", *self.allowed).stdout)
        return inputs.accepted(plugins, previews)

    def manifests(self, objects: Sequence[Json]) -> Path:
        return inputs.write_yaml(self.sandbox.folder("manifests") / "objects.yaml", objects)

    def tenant(self, number: int | str) -> str:
        return f"team-{self._prefix}-{number}"

    def in_tenants(self, tenants: int, each: int | None = None, **spec: Any) -> list[Json]:
        """Every plugin for each tenant, or `each` of them, in turns."""
        plugins, each = self.plugins, each or len(self.plugins)
        places = range(tenants * each)
        return [plugins[n % len(plugins)].install(self.tenant(n // each), **spec) for n in places]

    @contextmanager
    def site(self) -> Iterator[Site]:
        with ExitStack() as cleanup:
            if self._cluster:
                site = Site(self._cluster, cleanup, self._namespaces)
                cleanup.callback(site.delete_installs)
            else:
                site = Site(Cluster(cleanup.enter_context(open_sandbox())), cleanup, set())
            yield site

    def median(self, work: Callable[[], object]) -> float:
        """The seconds that a short piece of work takes."""
        runs = 5 * self.sizes.runs if self.sizes.runs > 1 else 1
        return statistics.median(timed(work) for _ in range(runs))


def timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start

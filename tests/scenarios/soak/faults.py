"""What goes wrong. Each fault is a block, at the end of which its cause is gone.

It yields whether it was seen to strike: a download cannot be cut if nobody makes one.
"""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from harness import installs
from harness.relay import Relay
from scenarios.soak.catalog import VARIANTS
from scenarios.soak.world import Subject, World

# How long a fault waits to see itself strike.
PATIENCE = 1.0
GIT_PACK, GZIP = b"PACK", b"\x1f\x8b\x08"


@dataclass(frozen=True)
class Fault:
    name: str
    weight: int
    strike: Callable[[World], AbstractContextManager[bool]]
    # Two faults that hold the same thing do not overlap.
    holds: str | None = None


def _soon(happened: Callable[[], object], pause: float = 0.01) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not happened():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def _update(world: World, subject: Subject) -> None:
    """Give the operator something to fetch, and a sidecar something to download."""
    upstream = subject.upstream
    step = world.random.randrange(1, VARIANTS)
    world.push(upstream, (upstream.variants[upstream.head] + step) % VARIANTS)
    world.accept_head(subject)


def _kill(world: World) -> None:
    assert world.operator.process.stop(signal.SIGKILL) == -signal.SIGKILL, "it had already ended"


@contextmanager
def kill_operator(world: World) -> Iterator[bool]:
    _update(world, world.random.choice(world.ordinary))
    time.sleep(world.random.random() / 10)
    _kill(world)
    world.change()
    world.operator.start()
    yield True


@contextmanager
def kill_operator_mid_write(world: World) -> Iterator[bool]:
    storage, old = world.storage, world.storage.partials()
    for name in storage.names():
        path = storage.folder / name
        if name.startswith("trees/") and path.exists() and path.stat().st_size > 1 << 20:
            storage.delete(name)
    _update(world, world.bulk)
    _soon(lambda: storage.partials() - old, pause=0)
    _kill(world)
    is_torn = bool(storage.partials() - old)
    world.operator.start()
    yield is_torn


@contextmanager
def restart_api_server(world: World) -> Iterator[bool]:
    _update(world, world.random.choice(world.ordinary))
    with world.cluster.api_server_killed():
        world.push(world.random.choice(world.ordinary).upstream, world.random.randrange(VARIANTS))
    yield True


@contextmanager
def kill_sidecar(world: World) -> Iterator[bool]:
    sidecar = world.random.choice(world.sidecars)
    asked = len(world.downloads.requests)
    _update(
        world, world.random.choice([it for it in world.ordinary if it.tenant is sidecar.tenant])
    )
    _soon(lambda: any(".tar.gz" in each for each in world.downloads.requests[asked:]), pause=0.001)
    time.sleep(world.random.random() / 50)
    assert sidecar.process.stop(signal.SIGKILL) == -signal.SIGKILL, sidecar.process.output()[-2000:]
    sidecar.start()
    yield True


@contextmanager
def fill_disk(world: World) -> Iterator[bool]:
    log = world.operator.log
    start = log.stat().st_size
    with world.storage.full(spare=world.random.choice([0, 4, 16]) << 10):
        _update(world, world.random.choice(world.ordinary))
        with log.open("rb") as lines:
            lines.seek(start)
            struck = _soon(lambda: b"No space left" in lines.read())
        yield struck


@contextmanager
def harm_files(how: str, world: World) -> Iterator[bool]:
    which, where, names = world.random.random(), world.random.random(), world.storage.names()
    for name in names if how == "empty" else names[int(which * len(names)) :][:1]:
        if how in ("delete", "empty"):
            world.storage.delete(name)
        else:
            world.storage.damage(name, where, truncate=how == "truncate")
    yield bool(names)


@contextmanager
def _spoil(
    world: World, subject: Subject, relay: Relay, block: AbstractContextManager[None]
) -> Iterator[bool]:
    before = relay.spoilt
    with block:
        _update(world, subject)
        yield _soon(lambda: relay.spoilt > before)


def break_fetch(stall: bool, world: World) -> AbstractContextManager[bool]:
    subject = world.random.choice(world.ordinary)
    relay = subject.upstream.relay
    return _spoil(world, subject, relay, relay.breaking(GIT_PACK, stall))


def break_download(stall: bool, world: World) -> AbstractContextManager[bool]:
    relay = world.downloads
    return _spoil(world, world.random.choice(world.ordinary), relay, relay.breaking(GZIP, stall))


def cut_bucket(world: World) -> AbstractContextManager[bool]:
    assert world.storage.bucket
    relay = world.storage.bucket.relay
    return _spoil(world, world.random.choice(world.ordinary), relay, relay.cut())


@contextmanager
def force_push(world: World) -> Iterator[bool]:
    upstream = world.random.choice(world.ordinary).upstream
    world.push(upstream, world.random.randrange(VARIANTS), force=True)
    yield upstream.exists


@contextmanager
def delete_repository(world: World) -> Iterator[bool]:
    path = world.random.choice(world.ordinary).upstream.repository.path
    away = path.rename(path.with_name("deleted"))
    yield True
    away.rename(path)


@contextmanager
def wipe_status(world: World) -> Iterator[bool]:
    for subject in world.random.sample(world.subjects, world.random.choice([1, 1, 4])):
        path = f"{installs.collection(subject.tenant.namespace)}/{subject.name}/status"
        world.cluster.api.patch(path, {"status": None})
    yield True


@contextmanager
def restore_from_git(world: World) -> Iterator[bool]:
    tenant = world.random.choice(world.tenants)
    tenant.delete_installs()
    for subject in world.subjects:
        if subject.tenant is tenant:
            tenant.create(subject.name, subject.spec)
    yield True


# An operator does not start without its bucket.
FAULTS = [
    Fault("kill the operator", 6, kill_operator, "bucket"),
    Fault("kill the operator mid-write", 3, kill_operator_mid_write, "bucket"),
    Fault("restart the API server", 1, restart_api_server),
    Fault("kill a sidecar", 3, kill_sidecar),
    Fault("fill the disk", 4, fill_disk, "disk"),
    Fault("flip a bit of a stored file", 6, partial(harm_files, "flip")),
    Fault("truncate a stored file", 4, partial(harm_files, "truncate")),
    Fault("delete a stored file", 6, partial(harm_files, "delete")),
    Fault("empty the store", 1, partial(harm_files, "empty")),
    Fault("truncate a fetch", 4, partial(break_fetch, False), "fetches"),
    Fault("stall a fetch", 4, partial(break_fetch, True), "fetches"),
    Fault("truncate a sidecar's download", 2, partial(break_download, False), "downloads"),
    Fault("stall a sidecar's download", 2, partial(break_download, True), "downloads"),
    Fault("force-push", 5, force_push),
    Fault("delete a repository", 5, delete_repository, "repositories"),
    Fault("wipe status", 5, wipe_status),
    Fault("restore a tenant from git", 3, restore_from_git),
]
BUCKET_FAULTS = [Fault("cut off the bucket", 4, cut_bucket, "bucket")]

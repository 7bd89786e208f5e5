"""Three tenants with their repositories, installs and sidecars, and what their people do."""

import secrets
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from typing import Any

from harness import installs
from harness.api import Json
from harness.bucket import Bucket, Minio
from harness.cluster import Cluster
from harness.git_server import GitServer
from harness.operator_process import Operator
from harness.paths import plugate
from harness.policies import Policy
from harness.relay import Relay
from harness.repository import Repository
from harness.sandbox import Sandbox
from harness.state import State
from harness.tenant import Tenant
from scenarios.soak.catalog import BULK, TARGETS, VARIANTS, Catalog, files_of, overlay_of
from scenarios.soak.storage import Storage

TENANTS = ["team-a", "team-b", "team-c"]
PUBLIC = "public"
# An install that every policy revokes, so that its status tells which one the operator has seen.
CANARY = "canary"


class Upstream:
    """One plugin's repository. `owner` alone has its password."""

    def __init__(self, plugin: str, owner: str | None, server: GitServer, relay: Relay) -> None:
        self.plugin, self.owner, self.relay = plugin, owner, relay
        self.repository = Repository(server.repository(plugin).path, f"{relay.url}/{plugin}.git")
        # Of every commit that there has been.
        self.variants: dict[str, int] = {}
        self.commit(0)

    def commit(self, variant: int, force: bool = False) -> None:
        files = files_of(self.plugin, variant)
        self.head = (self.repository.force_push if force else self.repository.commit)(files)
        self.variants[self.head] = variant

    @property
    def exists(self) -> bool:
        return self.repository.path.exists()


@dataclass
class Subject:
    """An install, with its spec as git has it."""

    tenant: Tenant
    name: str
    upstream: Upstream
    spec: Json
    # The inventories that the operator may serve, for all that it is known to have seen.
    lawful: set[str] = field(default_factory=set)
    ever_accepted: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return f"{self.tenant.namespace}/{self.name}"

    @property
    def is_thief(self) -> bool:
        return self.upstream.owner not in (None, self.tenant.namespace)

    def edit(self, **changes: Any) -> None:
        if accepted := changes.get("acceptInventory"):
            self.lawful.add(accepted)
            self.ever_accepted.add(accepted)
        self.spec = {name: it for name, it in {**self.spec, **changes}.items() if it is not None}
        self.tenant.existing(self.name).edit(**changes)


class Sidecar:
    def __init__(self, sandbox: Sandbox, tenant: Tenant, url: str) -> None:
        self.tenant, self._sandbox = tenant, sandbox
        home = sandbox.folder("sidecar")
        self.folder, self._log = home / "plugins", home / "log"
        (home / "token").write_text(tenant.reader_token)
        self._command = [str(plugate()), "sync", "--watch", f"--namespace={tenant.namespace}"]
        self._command += [f"--dir={self.folder}", f"--url={url}", f"--token-file={home / 'token'}"]
        self.start()

    def start(self) -> None:
        self.process = self._sandbox.start(self._command, {}, self._log)


class World:
    def __init__(self, cluster: Cluster, cleanup: ExitStack, seed: int, in_bucket: bool) -> None:
        self.cluster, self._cleanup, sandbox = cluster, cleanup, cluster.sandbox
        self.random = Random(seed)
        self.changes: Counter[str] = Counter()
        self.passwords = {name: secrets.token_hex() for name in TENANTS}
        self.tenants = [Tenant(cluster, name) for name in TENANTS]
        self.upstreams = self._host(None, [PUBLIC, BULK, CANARY])
        for name in TENANTS:
            self.upstreams.update(self._host(name, [f"{name}-one", f"{name}-two"]))
        self.catalog = Catalog(sandbox.folder("catalog"), list(self.upstreams))

        self.storage = Storage(
            sandbox, Bucket(Minio(sandbox), sandbox, cleanup) if in_bucket else None
        )
        self.hosts = sorted({f"--allow-host={it.relay.host}" for it in self.upstreams.values()})
        flags = [
            self.storage.flag,
            "--sweep-after=2s",
            "--keep-trash=30s",
            "--limit=request-time=20s",
        ]
        self.operator = Operator(cluster, [*flags, *self.hosts], env=self.storage.env)
        self.downloads = self._relay(int(self.operator.url.rpartition(":")[2]))
        self.sidecars = [Sidecar(sandbox, each, self.downloads.url) for each in self.tenants]

        self.policy: Json = {"message": "edition 0.", "revoke": {"plugins": [CANARY]}}
        Policy(cluster.api).create(**self.policy)
        self.subjects: list[Subject] = []
        for tenant, victim in zip(self.tenants, [*TENANTS[1:], TENANTS[0]], strict=True):
            own = tenant.namespace
            tenant.create_secret("git", {"username": own, "password": self.passwords[own]})
            for plugin in [PUBLIC, f"{own}-one", f"{own}-two", f"{victim}-one"]:
                self._install(tenant, plugin)
        self.ordinary = [subject for subject in self.subjects if not subject.is_thief]
        self.bulk = self._install(self.tenants[0], BULK)
        self.canary = self._install(self.tenants[0], CANARY)

    def states(self) -> dict[str, State]:
        listed = self.cluster.api.get(installs.collection())["items"]
        return {"{namespace}/{name}".format(**each["metadata"]): State(each) for each in listed}

    def change(self) -> None:
        """One thing that a tenant, an upstream or the platform team might do."""
        random = self.random
        subject = random.choice(self.ordinary)
        kinds = ["update"] * 4 + ["commit", "follow a branch", "move the ref alone", "unaccept"]
        kinds += ["accept another", "overlay", "targets", "suspend", "policy", "policy", "steal"]
        kind, variant = random.choice(kinds), random.randrange(VARIANTS)
        self.changes[kind] += 1
        if kind == "update":
            self.push(subject.upstream, variant)
            self.accept_head(subject)
        elif kind == "commit":
            self.push(subject.upstream, variant)
        elif kind == "follow a branch":
            subject.edit(ref="main", updates=random.choice([None, "Follow"]))
        elif kind == "move the ref alone":
            subject.edit(ref=f"main@{subject.upstream.head}", updates=None)
        elif kind == "unaccept":
            subject.edit(acceptInventory=None)
        elif kind == "accept another":
            subject.edit(acceptInventory=self.inventory(subject, variant))
        elif kind == "overlay":
            subject.edit(overlay=overlay_of(subject.upstream.plugin, "overlay" not in subject.spec))
        elif kind == "targets":
            subject.edit(targets=random.choice([TARGETS, TARGETS[:1], TARGETS[1:]]))
        elif kind == "suspend":
            subject.edit(suspend="suspend" not in subject.spec or None)
        elif kind == "policy":
            self._change_policy(subject)
        else:
            self.accept_head(random.choice([each for each in self.subjects if each.is_thief]))

    def push(self, upstream: Upstream, variant: int, force: bool = False) -> None:
        if upstream.exists:
            upstream.commit(variant, force)

    def accept_head(self, subject: Subject) -> None:
        head = subject.upstream.head
        inventory = self.inventory(subject, subject.upstream.variants[head])
        subject.edit(ref=f"main@{head}", acceptInventory=inventory, updates=None, suspend=None)

    def inventory(self, subject: Subject, variant: int) -> str:
        case = (subject.upstream.plugin, variant, "overlay" in subject.spec)
        return self.catalog.built[case].inventory

    def _change_policy(self, subject: Subject) -> None:
        inventory = self.inventory(subject, subject.upstream.variants[subject.upstream.head])
        revoke = {
            "plugins": [CANARY],
            "inventories": self.random.choice([None, [inventory]]),
            # It denies nothing, and cannot be checked without the stored trees.
            "packages": self.random.choice([None, ["npm:another"]]),
        }
        message = f"edition {self.changes['policy']}."
        Policy(self.cluster.api).edit(message=message, revoke=revoke)
        self.policy = {"message": message, "revoke": {k: v for k, v in revoke.items() if v}}

    def _install(self, tenant: Tenant, plugin: str) -> Subject:
        upstream = self.upstreams[plugin]
        source = installs.source(upstream.repository.url, secret=upstream.owner and "git")
        subject = Subject(tenant, plugin, upstream, {"source": source, "interval": "5s"})
        tenant.create(plugin, subject.spec)
        self.accept_head(subject)
        self.subjects.append(subject)
        return subject

    def _host(self, owner: str | None, plugins: list[str]) -> dict[str, Upstream]:
        server = GitServer(self.cluster.sandbox.folder("git"))
        self._cleanup.callback(server.server_close)
        if owner:
            server.require_password(owner, self.passwords[owner])
        relay = self._relay(server.server_port)
        return {plugin: Upstream(plugin, owner, server, relay) for plugin in plugins}

    def _relay(self, port: int) -> Relay:
        relay = Relay(port)
        self._cleanup.callback(relay.server_close)
        return relay

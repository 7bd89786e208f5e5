"""What must hold at every moment, whatever is broken."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from http.client import HTTPException
from pathlib import Path

from harness import web
from harness.files import Files, read_folder, under
from harness.state import State
from harness.status_rules import violations
from harness.tenant import Tenant
from scenarios.soak.catalog import Built
from scenarios.soak.world import Sidecar, Subject, World

# Of each install's artifacts, so many of the latest are asked for again and again.
REMEMBERED = 3


class Checks:
    def __init__(self, world: World) -> None:
        self._world = world
        self.counts: Counter[str] = Counter()
        # For each install, the target of each digest that its status has named.
        self._named: dict[str, dict[str, str]] = defaultdict(dict)
        self._revoked: list[str] = []
        self._states: dict[str, State] = {}
        self._runs = 0

    def run(self) -> None:
        """No spec or policy may be edited meanwhile."""
        world = self._world
        states = world.states()
        canary = states[str(world.canary)].conditions.get("Ready")
        has_seen_policy = canary and world.policy["message"] in canary.message
        self._revoked = world.policy["revoke"].get("inventories", []) if has_seen_policy else []
        self._runs += 1
        # Requests are most of the soak's time, so what nothing has touched only takes its turn.
        in_turn = world.ordinary[self._runs % len(world.ordinary)]
        harmed, world.storage.just_harmed = "".join(world.storage.just_harmed), []
        for subject in world.subjects:
            before, state = self._states.get(str(subject)), states[str(subject)]
            is_harmed = any(_file(digest) in harmed for digest in self._named[str(subject)])
            if state != before:
                self._status(subject, state)
            if state != before or is_harmed or subject is in_turn:
                self._downloads(subject)
        self._states = states
        for sidecar in world.sidecars:
            self._index(sidecar)
        self._trespass(in_turn)

    def _status(self, subject: Subject, state: State) -> None:
        assert not violations([state]), (violations([state]), state.status)
        self.counts["a status keeps the rules"] += 1
        if subject.is_thief:
            read = {"installed", "withheld", "candidate"} & set(state.status)
            assert not read, f"{subject} has read a repository without its password: {state.status}"
            self.counts["a private repository stays closed"] += 1
        installed = state.status.get("installed", {})
        if state.reason:
            # The operator has seen this spec, so earlier acceptances are over, but for a grace.
            accepted = subject.spec.get("acceptInventory")
            grace = {state.installed.digest} if "servedUntil" in installed else set()
            subject.lawful &= {accepted, *grace} if accepted else set()
        named = self._named[str(subject)]
        for artifact in installed.get("artifacts", []):
            named.pop(artifact["digest"], None)
            named[artifact["digest"]] = artifact["target"]

    def _downloads(self, subject: Subject) -> None:
        for digest, target in list(self._named[str(subject)].items())[-REMEMBERED:]:
            if self.download(subject, target, digest):
                self._is_lawful(subject, self._world.catalog.by_artifact[digest])
                self.counts["a download is accepted and intact"] += 1
            else:
                self.counts["a download is refused"] += 1

    def download(self, subject: Subject, target: str, digest: str) -> bool:
        response = self._get(f"/artifacts/{subject}/{target}/{_file(digest)}", subject.tenant)
        assert response.code in (200, 404, 503), f"{subject}: {response}"
        found = f"sha256:{hashlib.sha256(response.body).hexdigest()}"
        assert response.code != 200 or found == digest, f"{subject} was served corrupt bytes"
        return response.code == 200

    def _is_lawful(self, subject: Subject, built: Built) -> None:
        assert not subject.is_thief, f"{subject} was served another tenant's plugin"
        assert built.inventory in subject.lawful, f"{subject} was served what is not accepted"
        assert built.inventory not in self._revoked, f"{subject} was served what is revoked"

    def _index(self, sidecar: Sidecar) -> None:
        world, tenant = self._world, sidecar.tenant
        own = {str(each): each for each in world.subjects if each.tenant is tenant}
        response = self._get(f"/sets/{tenant.namespace}/-/claude-code/index.json", tenant)
        assert response.code in (200, 503), response
        if response.code == 200:
            for member in json.loads(response.body)["plugins"]:
                self._is_lawful(own[member["install"]], world.catalog.by_artifact[member["digest"]])
            self.counts["an index lists only what is accepted"] += 1

    def _trespass(self, victim: Subject) -> None:
        """Each other tenant asks for its artifact, at its address and at their own."""
        digest, target = [*self._named[str(victim)].items()][-1]
        file = f"{target}/{_file(digest)}"
        for other in self._world.subjects:
            if other.is_thief and other.tenant is not victim.tenant:
                paths = [f"/artifacts/{victim}/{file}", f"/sets/{victim.tenant.namespace}/-/{file}"]
                if victim.upstream.owner:
                    paths += [
                        f"/artifacts/{other}/{file}",
                        f"/sets/{other.tenant.namespace}/-/{file}",
                    ]
                for path in paths:
                    assert self._get(path, other.tenant).code in (403, 404, 503), (
                        f"{other} read {path}"
                    )
        self.counts["a neighbour is refused"] += 1

    def _get(self, path: str, reader: Tenant) -> web.Response:
        try:
            return web.get(self._world.operator.url + path, reader.reader_token)
        except (OSError, HTTPException) as error:
            raise AssertionError(f"the operator did not answer {path}: {error}") from error

    def folder(self, sidecar: Sidecar) -> set[str] | None:
        """The inventories in a synced folder, or None if it was replaced while it was read."""
        files = _snapshot(sidecar.folder / "current")
        if files is None:
            return None
        world, where = self._world, f"the folder of {sidecar.tenant.namespace}"
        own = [it for it in world.subjects if it.tenant is sidecar.tenant and not it.is_thief]
        accepted = set().union(*(subject.ever_accepted for subject in own))
        listing = files.pop(".claude-plugin/marketplace.json", None)
        assert files.pop("plugins.json", None), f"{where} has no plugins.json"
        files.pop(".gateway.json", None)
        assert listing, f"{where} has no marketplace"
        found = set()
        for name in (entry["name"] for entry in json.loads(listing.content)["plugins"]):
            folder = f"plugins/{name}"
            held = {path: files.pop(path) for path in list(files) if path.startswith(f"{folder}/")}
            versions = (built for built in world.catalog.built.values() if built.name == name)
            whole = {built.inventory for built in versions if under(folder, built.files) == held}
            assert whole, f"{where} holds a half-written {name}: {sorted(held)}"
            assert whole <= accepted, f"{where} holds a {name} that was never accepted there"
            found |= whole
        assert not files, f"{where} holds more than its marketplace lists: {sorted(files)}"
        self.counts["a synced folder is whole"] += 1
        return found


def _file(digest: str) -> str:
    return f"{digest.removeprefix('sha256:')}.tar.gz"


def _snapshot(current: Path) -> Files | None:
    # While it is open, no later folder can get the same inode.
    handle = os.open(current, os.O_DIRECTORY)
    try:
        try:
            files = read_folder(current)
        except FileNotFoundError:
            files = {}
        return files if os.path.samestat(os.fstat(handle), current.stat()) else None
    finally:
        os.close(handle)

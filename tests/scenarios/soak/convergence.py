"""What must come about by itself once nothing is broken: the outcome of `plugate build`."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator

from harness import installs, policies
from harness.api import Json
from harness.paths import plugate
from harness.state import State
from harness.waiting import TIMEOUT
from scenarios.soak.checks import Checks
from scenarios.soak.world import Subject, World


def converge(world: World, checks: Checks) -> None:
    for subject in world.subjects:
        if "suspend" in subject.spec:
            subject.edit(suspend=None)
    _until_none(lambda: list(_unlike_build(world, checks)))
    checks.counts["an install converged to what build gives"] += len(world.subjects)

    # Their people would move on from commits that are gone for good.
    states = world.states()
    for subject in world.ordinary:
        if states[str(subject)].reason == "RevisionUnavailable":
            world.accept_head(subject)
    _until_none(lambda: list(_unlike_status(world, checks)))
    checks.counts["a synced folder converged"] += len(world.sidecars)


def _until_none(differences: Callable[[], list[str]]) -> None:
    # A watch that has failed for a while waits up to a minute before it tries again.
    deadline = time.monotonic() + 2 * TIMEOUT
    while found := differences():
        assert time.monotonic() < deadline, "no convergence:\n" + "\n".join(found)
        time.sleep(0.2)


def _unlike_build(world: World, checks: Checks) -> Iterator[str]:
    states = world.states()
    if unsettled := [name for name, state in states.items() if not state.settled]:
        yield f"no verdict on {unsettled}"
        return
    built = _build(world, states)
    for subject in world.subjects:
        state = states[str(subject)]
        if difference := _difference(world, checks, subject, state, built[str(subject)]):
            yield f"{subject}: {difference}\n  {subject.spec}\n  {state.ready}"


def _difference(
    world: World, checks: Checks, subject: Subject, state: State, built: Json
) -> str | None:
    reason, artifacts = built["reason"], _artifacts(built["status"])
    installed = state.status.get("installed")
    if reason == "RevisionUnavailable":
        # Only the store can have this commit, so the catalog speaks for build.
        if installed:
            variant = subject.upstream.variants[installed["revision"].rpartition("@")[2]]
            whole = world.catalog.built[subject.upstream.plugin, variant, "overlay" in subject.spec]
            tree = f"trees/{installed['content'].removeprefix('sha256:')}.tar"
            if state.reason == reason:
                return None if tree in world.storage.harmed else f"the operator has lost {tree}"
            if state.reason == "Installed":
                targets = subject.spec.get("targets", ["claude-code"])
                reason, artifacts = "Installed", {each: whole.artifacts[each] for each in targets}
        if state.holds("Stalled"):
            return None
    if state.reason != reason:
        return f"build says {reason}: {built['message']}"
    if reason == "Installed" and _artifacts(state.status) != artifacts:
        return f"build gives {artifacts}, and status has {_artifacts(state.status)}"
    if not all(checks.download(subject, *artifact) for artifact in artifacts.items()):
        return "it is not served"
    return None


def _artifacts(status: Json) -> dict[str, str]:
    listed = status.get("installed", {}).get("artifacts", [])
    return {artifact["target"]: artifact["digest"] for artifact in listed}


def _build(world: World, states: dict[str, State]) -> dict[str, Json]:
    documents = [policies.manifest("base", world.policy)]
    for namespace, password in world.passwords.items():
        head = {"apiVersion": "v1", "kind": "Secret"}
        login = {"username": namespace, "password": password}
        metadata = {"namespace": namespace, "name": "git"}
        documents.append({**head, "metadata": metadata, "stringData": login})
    for subject in world.subjects:
        status, spec = states[str(subject)].status, subject.spec
        # A branch stays at the commit that was installed, which build cannot know.
        if spec["ref"] == "main" and (kept := status.get("installed") or status.get("withheld")):
            spec = {**spec, "ref": kept["revision"], "updates": "Report"}
        documents.append(installs.manifest(subject.tenant.namespace, subject.name, spec))
    folder = world.cluster.sandbox.folder("build")
    command = [str(plugate()), "build", str(installs.write_manifests(folder, *documents))]
    command += [f"--out={folder}", "--output=json", *world.hosts]
    result = subprocess.run(command, env={}, capture_output=True, timeout=TIMEOUT)
    assert result.stdout, result.stderr
    return {"{namespace}/{name}".format(**row): row for row in json.loads(result.stdout)}


def _unlike_status(world: World, checks: Checks) -> Iterator[str]:
    states = world.states()
    for sidecar in world.sidecars:
        own = [states[str(each)] for each in world.subjects if each.tenant is sidecar.tenant]
        wanted = {it.installed.digest for it in own if "claude-code" in _artifacts(it.status)}
        is_synced = (sidecar.folder / "current").exists() and checks.folder(sidecar) == wanted
        if not is_synced or not all(state.settled for state in own):
            yield f"{sidecar.tenant.namespace} is not synced:\n{sidecar.process.output()[-1000:]}"

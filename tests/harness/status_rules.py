"""What must hold of every version of an install or a set: kstatus's rules, then plugate's own."""

import json
import unicodedata
from collections.abc import Iterable, Iterator

from harness.api import Json
from harness.state import State

STALLING = {
    "InventoryNotAccepted",
    "InventoryChanged",
    "InvalidPlugin",
    "InvalidSpec",
    "LimitExceeded",
    "PolicyDenied",
    "Suspended",
    "ToolClash",
}
RETRYING = {"FetchFailed", "RevisionUnavailable", "StorageFailed"}

# For each reason: Ready's status, and which of Reconciling and Stalled goes with it.
SHAPES: dict[str, tuple[str, set[str]]] = {
    "Installed": ("True", set()),
    "Delivered": ("True", set()),
    "Progressing": ("Unknown", {"Reconciling"}),
    **dict.fromkeys(STALLING, ("False", {"Stalled"})),
    **dict.fromkeys(RETRYING, ("False", {"Reconciling"})),
}

# The operator's field manager.
OPERATOR = "plugate"

# The bound is "about 64 KiB".
MAX_STATUS_BYTES = 72 * 1024


def violations(history: Iterable[State]) -> list[str]:
    """The rules that these versions break, oldest first."""
    found: list[str] = []
    latest: dict[str, State] = {}
    for state in history:
        uid = state.object["metadata"]["uid"]
        broken = [*_alone(state), *_in_sequence(latest.get(uid, state), state)]
        found += (f"{state.name} at generation {state.generation}: {rule}" for rule in broken)
        latest[uid] = state
    return found


def kstatus(found: Json) -> str:
    """The verdict of kstatus, and so of Flux, on an object of a kind that it does not know."""
    metadata, status = found["metadata"], found.get("status", {})
    if "deletionTimestamp" in metadata:
        return "Terminating"
    if status.get("observedGeneration", metadata["generation"]) != metadata["generation"]:
        return "InProgress"
    conditions = {each["type"]: each["status"] for each in status.get("conditions", [])}
    for name, value in conditions.items():
        if value == "True" and name in ("Reconciling", "Stalled"):
            return "Failed" if name == "Stalled" else "InProgress"
    return "Current" if conditions.get("Ready", "True") == "True" else "InProgress"


def hidden_characters(value: object) -> set[str]:
    """The control and format characters in any string of a JSON value, line feeds aside."""
    if isinstance(value, str):
        return {each for each in set(value) - {"\n"} if unicodedata.category(each) in ("Cc", "Cf")}
    if isinstance(value, dict):
        return hidden_characters([*value, *value.values()])
    if isinstance(value, list):
        return {each for member in value for each in hidden_characters(member)}
    return set()


def _alone(state: State) -> Iterator[str]:
    yield from _ownership(state)
    if "Ready" in state.conditions:
        yield from _kstatus(state)
        yield from _text(state)
        yield from _set(state) if state.object.get("kind") == "PluginSet" else _gate(state)
    elif state.status != {"observedGeneration": -1}:
        yield "without Ready, the status must be the default, or kstatus reads it as healthy"


def _ownership(state: State) -> Iterator[str]:
    for entry in state.object["metadata"].get("managedFields", []):
        written = (entry.get("subresource"), set(entry["fieldsV1"]))
        if entry["manager"] == OPERATOR and written != ("status", {"f:status"}):
            yield "the operator wrote more than the status, which a GitOps tool would see as drift"


def _kstatus(state: State) -> Iterator[str]:
    ready, observed = state.ready, state.status["observedGeneration"]
    if len(state.conditions) != len(state.status["conditions"]):
        yield "a condition is listed twice"
    abnormal = {"Reconciling", "Stalled"} & set(state.conditions)
    if not all(state.holds(name) for name in abnormal):
        yield "Reconciling and Stalled must be removed rather than set to False"
    if SHAPES.get(ready.reason) != (ready.status, abnormal):
        yield f"{ready.reason} does not go with Ready={ready.status} and {sorted(abnormal)}"
    if "Reconciling" not in abnormal and observed != ready.generation:
        yield "a final verdict must advance observedGeneration, or kstatus reads it as in progress"
    generations = [observed, *(each.generation for each in state.conditions.values())]
    if any(each is None or each > state.generation for each in generations):
        yield "an observedGeneration is missing, or ahead of the object"
    if not ready.message:
        yield "Ready has no message"


def _gate(state: State) -> Iterator[str]:
    status = state.status
    if state.holds("Ready") and "installed" not in status:
        yield "Ready, with nothing installed"
    if "withheld" in status and "installed" in status:
        yield "something is both served and withheld"
    if state.reason and "installed" in status:
        accepted = state.installed.digest == state.object["spec"].get("acceptInventory")
        in_grace = "servedUntil" in status["installed"] and not state.holds("Ready")
        if not accepted and not in_grace:
            yield "the installed inventory is not the accepted one"


def _set(state: State) -> Iterator[str]:
    if state.holds("Ready") and not {"revision", "url"} <= state.status.keys():
        yield "Ready, with no revision to serve"


def _text(state: State) -> Iterator[str]:
    status = state.status
    if hidden := hidden_characters(status):
        yield f"hidden characters are not escaped: {sorted(hidden)}"
    compact = json.dumps(status, separators=(",", ":"), ensure_ascii=False)
    if len(compact.encode()) > MAX_STATUS_BYTES:
        yield "the status is not bounded"


def _in_sequence(before: State, after: State) -> Iterator[str]:
    if after.status["observedGeneration"] < before.status["observedGeneration"]:
        yield "observedGeneration went back"
    for name in before.conditions.keys() & after.conditions.keys():
        old, new = before.conditions[name], after.conditions[name]
        if old.status == new.status and old.since != new.since:
            yield f"lastTransitionTime of {name} moved without a transition"

"""A PluginInstall as it was at one moment."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.api import Json


class Condition(NamedTuple):
    status: str
    reason: str
    message: str
    generation: int | None
    since: str


@dataclass(frozen=True)
class Version:
    """`status.installed` or `status.candidate`."""

    fields: Json

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    @property
    def revision(self) -> str:
        return str(self["revision"])

    @property
    def digest(self) -> str:
        return str(self["inventory"]["digest"])

    @property
    def items(self) -> dict[str, Json]:
        """The inventory's items by "kind id"."""
        listed = self["inventory"].get("items", [])
        return {f"{item['kind']} {item['id']}": item for item in listed}

    def artifact(self, target: str = "claude-code") -> Json:
        artifacts: list[Json] = self["artifacts"]
        (found,) = (each for each in artifacts if each["target"] == target)
        return found


@dataclass(frozen=True)
class State:
    object: Json

    @property
    def name(self) -> str:
        return str(self.object["metadata"]["name"])

    @property
    def generation(self) -> int:
        return int(self.object["metadata"]["generation"])

    @property
    def status(self) -> Json:
        return dict(self.object["status"])

    @property
    def conditions(self) -> dict[str, Condition]:
        return {
            each["type"]: Condition(
                each["status"],
                each["reason"],
                each["message"],
                each.get("observedGeneration"),
                each["lastTransitionTime"],
            )
            for each in self.status.get("conditions", [])
        }

    @property
    def ready(self) -> Condition:
        return self.conditions["Ready"]

    @property
    def reason(self) -> str | None:
        """Ready's reason, once it speaks of the present spec."""
        ready = self.conditions.get("Ready")
        return ready.reason if ready and ready.generation == self.generation else None

    @property
    def settled(self) -> bool:
        return self.reason not in (None, "Progressing")

    @property
    def installed(self) -> Version:
        return Version(self.status["installed"])

    @property
    def candidate(self) -> Version:
        return Version(self.status["candidate"])

    def holds(self, condition: str, status: str = "True") -> bool:
        return condition in self.conditions and self.conditions[condition].status == status

    def lines_to_commit(self) -> dict[str, str]:
        """`acceptInventory` and any `ref`, as a user would copy them from a refusal's message."""
        ref = re.search(r"\bref: (\S+)", self.ready.message)
        digest = re.search(r"acceptInventory: (sha256:[0-9a-f]{64})\b", self.ready.message)
        source = self.candidate["source"]
        assert bool(ref) != ("configMap" in source or "flux" in source), self.ready.message
        assert digest, f"no digest to commit in: {self.ready.message}"
        return {**({"ref": ref[1].strip('"')} if ref else {}), "acceptInventory": digest[1]}

"""What Argo CD does with the scripts in its ConfigMap, in a real Lua 5.1."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from harness import manifests
from harness.api import Json
from harness.commands import run
from harness.tools import gitops


def run_lua(script: str, found: Json) -> Any:
    chunk = f"return {_literal(script)}, {_literal(found)}"
    return json.loads(run(gitops.lua(), Path(__file__).with_suffix(".lua"), stdin=chunk).stdout)


@dataclass(frozen=True)
class ArgoCd:
    """`settings` is the data of argocd-cm."""

    settings: dict[str, str]

    def health(self, found: Json) -> Json:
        return dict(run_lua(self._setting("health", found["kind"]), found))

    def enabled_actions(self, install: Json) -> set[str]:
        offered = run_lua(self._actions["discovery.lua"], install)
        return {name for name, action in offered.items() if not action["disabled"]}

    def patch_for(self, action: str, install: Json) -> Json:
        """The merge patch that an action leads to."""
        scripts = {each["name"]: each["action.lua"] for each in self._actions["definitions"]}
        return _difference(install, run_lua(scripts[action], install))

    @cached_property
    def _actions(self) -> Json:
        head = "apiVersion: v1\nkind: Actions\nmetadata: {name: actions}\n"
        return manifests.parse(head + self._setting("actions", "PluginInstall"))[0]

    def _setting(self, what: str, kind: str) -> str:
        return self.settings[f"resource.customizations.{what}.plugate.dev_{kind}"]


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"[{_literal(k)}]={_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(_literal, value)) + "}"
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03}" for byte in value.encode()) + '"'
    return "nil" if value is None else json.dumps(value)


def _difference(before: Json, after: Json) -> Json:
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        old = before.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            if inner := _difference(old, value):
                patch[key] = inner
        elif _mended(value, old) != old:
            patch[key] = value
    return patch


def _mended(value: Any, old: Any) -> Any:
    """Lua has one empty table, so Argo CD turns back each empty map that came out as a list."""
    if isinstance(value, dict) and isinstance(old, dict):
        return {key: _mended(member, old.get(key)) for key, member in value.items()}
    if isinstance(value, list) and isinstance(old, list):
        return [*map(_mended, value, old, strict=False), *value[len(old) :]]
    return {} if (value, old) == ([], {}) else value

"""docs/reference.md: every field of the CRDs."""

import re
from collections.abc import Iterator

from harness.api import Json
from harness.helm import objects
from harness.paths import CRDS

HEAD = """\
# Resource reference

Generated from [`crds/`](../crds) by `make crds`. `kubectl explain` prints the same descriptions.
"""
GUIDES = {"PluginInstall": "installs.md", "PluginSet": "sets.md", "PluginPolicy": "policy.md"}
UNITS = {"Length": "characters", "Items": "items", "Properties": "entries"}
SELECTOR = {"matchExpressions", "matchLabels"}


def page() -> str:
    crds = objects("\n---\n".join(path.read_text() for path in sorted(CRDS.glob("*.yaml"))))
    return "\n".join([HEAD, *(line for crd in crds.values() for line in _kind(crd["spec"]))])


def _kind(crd: Json) -> Iterator[str]:
    names, (version,) = crd["names"], crd["versions"]
    kind, schema = names["kind"], version["schema"]["openAPIV3Schema"]
    called = ", ".join(f"`{name}`" for name in (names["plural"], *names.get("shortNames", [])))
    scope = "namespaced" if crd["scope"] == "Namespaced" else "cluster-wide"
    yield f"## {kind}\n"
    yield f"{_prose(schema['description'])} [Guide]({GUIDES[kind]}).\n"
    yield f"`apiVersion: {crd['group']}/{version['name']}`, {scope}. In kubectl: {called}.\n"
    for part, fields in schema["properties"].items():
        yield f"### {kind} {part}\n"
        yield _describe(fields) + "\n"
        yield "| Field | Type | Description |\n|---|---|---|"
        yield from _rows(fields, "", {})
        yield ""


def _rows(schema: Json, prefix: str, listed: dict[str, Json]) -> Iterator[str]:
    for name, field in schema["properties"].items():
        path, text = prefix + name, _describe(field)
        if name in schema.get("required", []):
            text = f"**Required.** {text}"
        inner, within = (field["items"], f"{path}[]") if "items" in field else (field, path)
        children = inner.get("properties", {})
        twin = next((other for other, same in listed.items() if same == children), None)
        if twin:
            text += f" Has the fields of `{twin}`."
        yield f"| `{path}` | {_type(field)} | " + text.replace("|", r"\|") + " |"
        if children and not twin and set(children) != SELECTOR:
            listed[within] = children
            yield from _rows(inner, f"{within}.", listed)


def _type(field: Json) -> str:
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"] if value is not None)
    if "items" in field:
        return f"list of {_type(field['items'])}"
    if isinstance(field.get("additionalProperties"), dict):
        return f"map to {_type(field['additionalProperties'])}"
    if set(field.get("properties", {})) == SELECTOR:
        return "label selector"
    return str(field.get("type", "any"))


def _describe(field: Json) -> str:
    rules = [rule for each in (field, field.get("items", {})) for rule in _rules(each)]
    checks = [f"*Checked:* {'; '.join(rules)}."] if rules else []
    return " ".join([_prose(field["description"]), *_limits(field), *checks])


def _limits(field: Json) -> Iterator[str]:
    for measure, unit in UNITS.items():
        least, most = field.get(f"min{measure}"), field.get(f"max{measure}")
        if most:
            yield f"{least} to {most:,} {unit}." if least else f"At most {most:,} {unit}."
    if "pattern" in field:
        yield f"Matches `{field['pattern']}`."


def _rules(field: Json) -> Iterator[str]:
    for rule in field.get("x-kubernetes-validations", []):
        yield _prose(rule.get("message") or f"`{rule['rule']}`")


def _prose(text: str) -> str:
    """On one line, with what Markdown would take for markup escaped outside code."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"[*<\[]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)

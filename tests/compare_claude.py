"""Holds plugate's reading of plugins against that of Claude Code.

For each plugin below the folders: plugate reads it; its parts are the ones that
`claude plugin validate` lists; all else that Claude Code lists is an inventory item; and the
claude-code artifact validates with the same parts. Exits 1 on any difference.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Parts = dict[str, set[str]]

MANIFEST = Path(".claude-plugin/plugin.json")
PASSED_OVER = {".git", "node_modules", "backups", "templates", "fixtures", "tests"}
REDACTED = re.compile(r"\[redacted sha256:[0-9a-f]{64}\]")
WORKERS = 2
TIMEOUT_SECONDS = 120


@dataclass
class Outcome:
    """What the comparison of one plugin showed."""

    plugin: Path
    differences: list[str] = field(default_factory=list)
    # Claude Code lists nothing of a plugin that fails validation, so only the artifact is compared.
    rejected: bool = False
    # plugate makes no artifact, which is a difference unless Claude Code rejects the plugin too.
    refused: bool = False
    # Parts that the artifact lacks by design, each named in a warning.
    left_out: list[str] = field(default_factory=list)


class Failure(Exception):
    """A step gave nothing that the later ones could use."""


def find_plugins(folder: Path) -> Iterator[Path]:
    """Yields each folder with a manifest, and each local marketplace entry without one."""
    for current, folders, _ in os.walk(folder):
        folders[:] = sorted(set(folders) - PASSED_OVER)
        root = Path(current)
        if (root / MANIFEST).is_file():
            yield root
        yield from bare_entries(root)


def bare_entries(root: Path) -> Iterator[Path]:
    marketplace = root / MANIFEST.with_name("marketplace.json")
    entries = (
        json.loads(marketplace.read_bytes()).get("plugins", []) if marketplace.is_file() else []
    )
    sources = (entry.get("source") for entry in entries)
    for plugin in (root / source for source in sources if isinstance(source, str)):
        has_parts = any(
            (plugin / name).exists()
            for name in ("skills", "commands", "agents", "hooks", ".mcp.json")
        )
        if has_parts and not (plugin / MANIFEST).exists():
            yield plugin


def run(*command: str | Path, home: Path) -> subprocess.CompletedProcess[str]:
    """Runs with no variable but HOME, so that no sign-in or setting of the user takes part."""
    return subprocess.run(
        command,
        env={"HOME": str(home)},
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def validate(claude: Path, plugin: Path, scratch: Path) -> Json:
    """Claude Code lists nothing without a manifest or under a reserved name, so a copy gets one."""
    if not (plugin / MANIFEST).exists():
        return report_on(claude, renamed(plugin, {}, scratch), scratch)
    report = report_on(claude, plugin, scratch)
    if any(error.startswith("name: ") and "is reserved" in error for error in errors_of(report)):
        manifest = json.loads((plugin / MANIFEST).read_bytes())
        return report_on(claude, renamed(plugin, manifest, scratch), scratch)
    return report


def renamed(plugin: Path, manifest: Json, scratch: Path) -> Path:
    copy = Path(tempfile.mkdtemp(dir=scratch), plugin.name)
    shutil.copytree(plugin, copy, ignore_dangling_symlinks=True)
    (copy / MANIFEST).parent.mkdir(exist_ok=True)
    (copy / MANIFEST).write_text(json.dumps({**manifest, "name": "plugin"}), encoding="utf-8")
    return copy


def report_on(claude: Path, plugin: Path, scratch: Path) -> Json:
    result = run(claude, "plugin", "validate", "--json", plugin / MANIFEST, home=scratch)
    if not result.stdout:
        raise Failure(f"Claude Code gives no report: {result.stderr.strip()}")
    report: Json = json.loads(result.stdout)
    return report


def errors_of(report: Json) -> set[str]:
    files = [report["manifest"], *report["contents"]]
    return {f"{error['path']}: {error['message']}" for file in files for error in file["errors"]}


def parts_of(provides: Json) -> Parts:
    parts = {
        key: {name.split(":", 1)[1] for name in provides[key]}
        for key in ("skills", "commands", "agents")
    }
    parts["servers"] = {
        server["name"] for server in provides["mcpServers"] if server["type"] != "mcpb"
    }
    parts["hookEvents"] = {hook["event"] for hook in provides["hooks"]}
    return parts


def texts(value: object) -> Iterator[str]:
    """Yields every key and string of a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts(child)


def says(listed: str, wanted: str) -> bool:
    """Whether an item's text is Claude Code's, which trims it and gives a bare host its slash."""
    pieces = REDACTED.split(listed.strip().rstrip("/"))
    return re.fullmatch(".+".join(map(re.escape, pieces)), wanted.strip().rstrip("/")) is not None


def expectations(report: Json) -> Iterator[tuple[str, str, list[str]]]:
    """Yields what Claude Code lists: its key, a pattern for its item's label, and its texts."""
    provides, runs = report["provides"], report["runs"] or {}

    def fields(entry: Json, *keys: str) -> list[str]:
        return list(texts([entry.get(key) for key in keys]))

    def prompt(entry: Json) -> str:
        return f"[a-z-]+:{re.escape(entry['name'].split(':', 1)[1])}"

    hook_keys = ("event", "matcher", "type", "command", "args", "url", "prompt", "server", "tool")
    for key, kind, keys in [
        ("hooks", "hook", hook_keys),
        ("modules", "module", ("path",)),
        ("monitors", "monitor", ("name", "command")),
        ("lspServers", "lsp", ("name", "command", "args")),
        ("mcpServers", "mcp", ("target", "args")),
        ("mcpServerEnv", "mcp", ("name", "env")),
        ("mcpHeadersHelpers", "mcp", ("name", "command")),
        ("mcpBundlesNotListed", "mcp", ("name",)),
        ("lspServerEnv", "lsp", ("name", "env")),
        ("subagentStatusLine", "setting", ("command",)),
        ("optionDefaults", "option", ("option",)),
    ]:
        for entry in {**provides, **runs}.get(key, []):
            yield key, f"{kind}:", [text for text in fields(entry, *keys) if text]
    for entry in runs.get("skillHooks", []):
        yield "skillHooks", f"hook:{prompt(entry)}/", fields(entry["hook"], *hook_keys)
    for entry in runs.get("inlineShell", []):
        yield "inlineShell", f"shell:{prompt(entry)}", [entry["command"]]
    for name in provides["bin"]:
        yield "bin", "bin:", [name]
    for name in provides["agents"]:
        yield "agents", f"permission:agent:{re.escape(name.split(':', 1)[1])}$", []


def pinned(item: Json) -> Iterator[str]:
    """Yields the item's packages as a launcher takes them. An artifact has them at their pins."""
    for package in item.get("packages", []):
        spec = package.split(":", 1)[1]
        yield from (spec, spec.replace("==", "@"))


def unlisted(report: Json, items: list[Json]) -> Iterator[str]:
    labelled = [(f"{item['kind']}:{item['id']}", [*texts(item), *pinned(item)]) for item in items]
    for key, start, wanted in expectations(report):
        candidates = (held for label, held in labelled if re.match(start, label))
        if not any(
            all(any(says(text, want) for text in held) for want in wanted) for held in candidates
        ):
            yield f"no item for {key} {start} {wanted}"
    # Claude Code names a workflow after a value in its script, which plugate does not evaluate.
    if len(report["provides"]["workflows"]) > sum(
        item["kind"] == "workflow" and "files" in item for item in items
    ):
        yield f"no item for one of the workflows {report['provides']['workflows']}"


def differing(subject: str, ours: Parts, theirs: Parts) -> Iterator[str]:
    for key, names in ours.items():
        if names != theirs[key]:
            extra, missing = sorted(names - theirs[key]), sorted(theirs[key] - names)
            yield f"{key} of {subject}: only plugate has {extra}, only Claude Code {missing}"


def check(
    plugate: Path, claude: Path, scratch: Path, outcome: Outcome, flags: Sequence[str]
) -> None:
    def plugate_says(*arguments: str | Path) -> str:
        result = run(plugate, *arguments, *flags, home=scratch)
        if result.returncode != 0:
            raise Failure(
                f"plugate {arguments[0]} exits {result.returncode}: {result.stderr.strip()}"
            )
        return result.stdout

    preview = json.loads(plugate_says("preview", outcome.plugin, "--output", "json"))
    parts = {key: set(names) for key, names in preview["parts"].items()}
    source = validate(claude, outcome.plugin, scratch)
    outcome.rejected = source["provides"] is None
    if not outcome.rejected:
        outcome.differences += differing("the source", parts, parts_of(source["provides"]))
        outcome.differences += unlisted(source, preview["inventory"]["items"])
    outcome.refused = bool(preview["errors"])
    if outcome.refused and outcome.rejected:
        return
    if outcome.refused:
        raise Failure(f"plugate makes no artifact: {preview['errors']}")

    out = scratch / "out"
    plugate_says(
        "build", outcome.plugin, "--accept-inventory", preview["inventory"]["digest"], "--out", out
    )
    (folder,) = out.glob("default/*/claude-code")
    artifact = validate(claude, folder, scratch)
    if artifact["provides"] is None:
        raise Failure(f"the artifact does not validate: {sorted(errors_of(artifact))}")
    warnings = "\n".join(texts(preview["warnings"]))
    outcome.left_out = [
        name for name in parts["servers"] if f"does not carry over: mcp:{name}: " in warnings
    ]
    parts["servers"] -= set(outcome.left_out)
    outcome.differences += differing("the artifact", parts, parts_of(artifact["provides"]))
    outcome.differences += (
        f"artifact: {it}" for it in unlisted(artifact, served(preview["inventory"]["items"]))
    )


def served(items: list[Json]) -> list[Json]:
    return [item for item in items if not item.get("unused")]


def compare(
    plugate: Path, claude: Path, folders: Iterable[Path], flags: Sequence[str] = ()
) -> list[Outcome]:
    """Compares every plugin below `folders`. `flags` say where plugate finds what floats."""

    def compare_one(plugin: Path) -> Outcome:
        outcome = Outcome(plugin)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                check(plugate.resolve(), claude.resolve(), Path(scratch), outcome, flags)
            except Failure as failure:
                outcome.differences.append(str(failure))
        return outcome

    plugins = {plugin.resolve() for folder in folders for plugin in find_plugins(folder)}
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(compare_one, sorted(plugins)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugate", type=Path, help="the plugate binary")
    parser.add_argument("claude", type=Path, help="Claude Code's native binary")
    parser.add_argument("folders", type=Path, nargs="+", metavar="folder")
    arguments = parser.parse_args()
    outcomes = compare(arguments.plugate, arguments.claude, arguments.folders)
    if not outcomes:
        parser.error("found no plugin below these folders")
    for outcome in outcomes:
        for difference in outcome.differences:
            # The escapes keep a plugin's control characters off the terminal.
            print(f"{outcome.plugin}: {difference}".encode("unicode_escape").decode())
    different = sum(bool(outcome.differences) for outcome in outcomes)
    rejected = [outcome for outcome in outcomes if outcome.rejected]
    print(f"plugins: {len(outcomes)}, agree: {len(outcomes) - different}, differ: {different}")
    print(f"invalid for Claude Code as published: {len(rejected)}")
    print(f"of those, refused by plugate too: {sum(outcome.refused for outcome in rejected)}")
    print(f"servers left out with a warning: {sum(len(outcome.left_out) for outcome in outcomes)}")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())

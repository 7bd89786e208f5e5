"""What is installed: a marketplace's plugins as objects, and generated plugins of any size."""

import json
import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness import installs
from harness.api import Json
from harness.files import MANIFEST, File, Files, json_file, text_file
from harness.repository import Repository

LISTING = ".claude-plugin/marketplace.json"


@dataclass(frozen=True)
class Plugin:
    """A folder of a git repository."""

    name: str
    url: str
    branch: str
    commit: str
    folder: str
    # Its name in the marketplace, if it is installed as an entry.
    entry: str | None = None
    inventory: str | None = None

    def install(self, namespace: str, **spec: Any) -> Json:
        """Accepted, and by branch, unless `spec` says otherwise. None leaves a field out."""
        place = {"plugin": self.entry} if self.entry else {"path": self.folder}
        source = {"git": self.url, **place, **spec.pop("source", {})}
        spec = {"source": source, "ref": self.branch, "acceptInventory": self.inventory, **spec}
        return installs.manifest(namespace, self.name, {k: v for k, v in spec.items() if v})


def entries(repository: Repository) -> list[Plugin]:
    """The entries of its marketplace file that are folders. The others are on other hosts."""
    branch = repository.git("symbolic-ref", "--short", "HEAD")
    commit = repository.git("rev-parse", "HEAD")
    return [
        Plugin(_object_name(it["name"]), repository.url, branch, commit, folder, it["name"])
        for it in json.loads(repository.git("show", f"HEAD:{LISTING}"))["plugins"]
        if isinstance(it["source"], str) and (folder := it["source"].removeprefix("./"))
    ]


def _object_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def accepted(plugins: Sequence[Plugin], previews: Sequence[Json]) -> list[Plugin]:
    digests = (preview["inventory"]["digest"] for preview in previews)
    return [
        replace(plugin, inventory=digest) for plugin, digest in zip(plugins, digests, strict=True)
    ]


def write_yaml(path: Path, documents: Sequence[Json]) -> Path:
    """In block style, as people write manifests."""

    def block(fields: Json, indent: str) -> str:
        return "".join(
            f"{indent}{key}:\n{block(value, indent + '  ')}"
            if isinstance(value, dict)
            else f"{indent}{key}: {json.dumps(value)}\n"
            for key, value in fields.items()
        )

    path.write_text("---\n".join(block(document, "") for document in documents))
    return path


def generated(units: int, name: str = "generated") -> Files:
    """A unit is a skill with four references, a command, an agent and a hook. Five get a server."""
    chance = random.Random(name)
    words = ["".join(chance.choices(string.ascii_lowercase, k=2 + n % 9)) for n in range(1500)]

    def prose(front_matter: str = "") -> File:
        lines = (" ".join(chance.choices(words, k=12)) for _ in range(60))
        return text_file(front_matter + "\n".join(lines) + "\n")

    files = {MANIFEST: json_file({"name": name, "version": "1.0.0", "description": "Generated"})}
    hooks, servers = [], {}
    for n in range(units):
        for path in (f"skills/skill-{n}/SKILL.md", f"commands/run-{n}.md", f"agents/agent-{n}.md"):
            part = re.findall(r"\w+-\d+", path)[0]
            files[path] = prose(f"---\nname: {part}\ndescription: Does task {n}\n---\n")
        files.update({f"skills/skill-{n}/references/{page}.md": prose() for page in range(4)})
        files[f"scripts/{n}.sh"] = File(f"#!/bin/sh\n# Guards tool {n}.\n".encode(), True)
        hook = {"type": "command", "command": f'"${{CLAUDE_PLUGIN_ROOT}}"/scripts/{n}.sh'}
        hooks.append({"matcher": f"mcp__tool{n}__.*" if n else "Bash", "hooks": [hook]})
        if n % 5 == 0:
            servers[f"server-{n}"] = {"command": f"${{CLAUDE_PLUGIN_ROOT}}/scripts/{n}.sh"}
    files["hooks/hooks.json"] = json_file({"hooks": {"PreToolUse": hooks}})
    return {**files, ".mcp.json": json_file({"mcpServers": servers})}


def listing(names: Sequence[str]) -> Files:
    """The marketplace file for these folders of plugins/."""
    plugins = [{"name": name, "source": f"./plugins/{name}"} for name in names]
    return {LISTING: json_file({"name": "bench", "owner": {"name": "Bench"}, "plugins": plugins})}

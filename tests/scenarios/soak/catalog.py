"""Every version of every plugin that the soak uses, and what `plugate build` makes of each."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from harness import installs
from harness.api import Json
from harness.cli import cli_json
from harness.files import (
    MANIFEST,
    File,
    Files,
    changed_hook,
    json_file,
    read_folder,
    write_folder,
)

TARGETS = ["claude-code", "agent-plugin"]
VARIANTS = 4
# Its files take long enough to write that a kill can land in between.
BULK = "bulk"


def files_of(plugin: str, variant: int) -> Files:
    files = {**changed_hook(f"{plugin} {variant}"), MANIFEST: json_file({"name": plugin})}
    return {**files, "data.png": File(bytes(4 << 20))} if plugin == BULK else files


def overlay_of(plugin: str, renamed: bool) -> Json | None:
    return {"name": f"{plugin}-renamed"} if renamed else None


@dataclass(frozen=True)
class Built:
    plugin: str
    name: str
    inventory: str
    # Each target's digest.
    artifacts: dict[str, str]
    # Of the target claude-code.
    files: Files


class Catalog:
    def __init__(self, root: Path, plugins: list[str]) -> None:
        cases = list(product(plugins, range(VARIANTS), (False, True)))
        specs: list[Json] = []
        for plugin, variant, renamed in cases:
            folder = write_folder(root / f"all/{plugin}-{variant}", files_of(plugin, variant))
            spec = {"source": {"folder": folder.name}, "overlay": overlay_of(plugin, renamed)}
            specs.append({**spec, "targets": TARGETS})

        def build(exit_code: int) -> list[Json]:
            manifests = (installs.manifest("all", f"n{at}", spec) for at, spec in enumerate(specs))
            flags = [f"--folder-root={root}", f"--out={root / 'out'}"]
            path = installs.write_manifests(root, *manifests)
            rows = {
                row["name"]: row for row in cli_json("build", path, *flags, exit_code=exit_code)
            }
            return [rows[f"n{at}"]["status"] for at in range(len(specs))]

        for spec, status in zip(specs, build(exit_code=3), strict=True):
            spec["acceptInventory"] = status["candidate"]["inventory"]["digest"]
        self.built: dict[tuple[str, int, bool], Built] = {}
        for at, (case, status) in enumerate(zip(cases, build(exit_code=0), strict=True)):
            installed = status["installed"]
            self.built[case] = Built(
                case[0],
                installed["plugin"]["name"],
                installed["inventory"]["digest"],
                {each["target"]: each["digest"] for each in installed["artifacts"]},
                read_folder(root / f"out/all/n{at}/claude-code"),
            )
        self.by_artifact = {
            digest: built for built in self.built.values() for digest in built.artifacts.values()
        }

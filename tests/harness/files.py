"""A plugin's files in memory, and the edits that tests make to the example plugin."""

import io
import json
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

from harness.api import Json
from harness.paths import EXAMPLES

MANIFEST = ".claude-plugin/plugin.json"
GUARD = "scripts/guard.py"
SKILL = "skills/review-checklist/SKILL.md"
REVIEW_KIT = EXAMPLES / "plugins/review-kit"


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False


Files = dict[str, File]


def text_file(text: str) -> File:
    return File(text.encode())


def json_file(value: Json) -> File:
    return text_file(json.dumps(value))


def read_folder(folder: Path) -> Files:
    return {
        path.relative_to(folder).as_posix(): File(
            path.read_bytes(), bool(path.stat().st_mode & 0o100)
        )
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def write_folder(folder: Path, files: Files) -> Path:
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(0o755 if file.executable else 0o644)
    return folder


def unpack(archive: bytes) -> Files:
    """The files of a tar or tar.gz, which may hold only files and folders."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:*") as tar:
        for member in tar:
            assert member.isfile() or member.isdir(), f"{member.name} is a link or a device"
            if content := tar.extractfile(member):
                files[member.name] = File(content.read(), bool(member.mode & 0o100))
    return files


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def appended(files: Files, name: str, text: str) -> Files:
    return {**files, name: replace(files[name], content=files[name].content + text.encode())}


def review_kit() -> Files:
    return read_folder(REVIEW_KIT)


def changed_hook(mark: str = "changed") -> Files:
    """review-kit with another hook script, and so another inventory."""
    return appended(review_kit(), GUARD, f"# {mark}\n")


def prompts_only(version: str = "1.0.0", name: str = "prompts") -> Files:
    """A plugin that runs nothing, so that its version is no part of its inventory."""
    return {MANIFEST: json_file({"name": name, "version": version}), SKILL: review_kit()[SKILL]}

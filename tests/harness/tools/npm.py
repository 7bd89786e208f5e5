"""One npm package's files, with or without Node.js on the machine."""

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness.tools.cache import provide
from harness.tools.download import download


def platform_name() -> str:
    """This machine in the words of npm's platform packages, such as linux-x64."""
    machine = platform.machine()
    architecture = {"x86_64": "x64", "aarch64": "arm64"}.get(machine, machine)
    return f"{sys.platform}-{architecture}"


def package(name: str, version: str, sha512: str) -> Path:
    """The unpacked package. No script of it runs, and its dependencies are not fetched."""
    short_name = name.rpartition("/")[2]

    def fill(folder: Path) -> None:
        if shutil.which("npm"):
            command = ["npm", "pack", "--loglevel=error", f"{name}@{version}"]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        else:
            download(f"{_registry()}/{name}/-/{short_name}-{version}.tgz", folder / "package.tgz")
        (tarball,) = folder.glob("*.tgz")
        if hashlib.sha512(tarball.read_bytes()).digest() != base64.b64decode(sha512):
            raise RuntimeError(f"{name}@{version} does not have the pinned digest")
        shutil.unpack_archive(tarball, folder)
        tarball.unlink()

    return provide(short_name, [f"{name}@{version}"], fill) / "package"


def _registry() -> str:
    """The registry that npm would use: from the environment, else from ~/.npmrc."""
    registry = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112
    npmrc = Path.home() / ".npmrc"
    if not registry and npmrc.is_file():
        setting = re.search(r"^\s*registry\s*=\s*\"?([^\s\"]+)", npmrc.read_text(), re.MULTILINE)
        registry = setting[1] if setting else None
    return (registry or "https://registry.npmjs.org").rstrip("/")

"""The servers that plugins come from, and the programs that publish to them."""

import os
import shutil
import subprocess
from pathlib import Path

from harness.tools import conda
from harness.tools.cache import provide

PROGRAMS = ("nodejs=26", "openssh=10.5p1", "oras=1.2.3", "flux=2.8.8", "crane=0.21.6")
# The date holds its dependencies still.
VERDACCIO = ("verdaccio@6.10.4", "--before=2027-01-07")


def program(name: str) -> Path:
    """node, npm, sshd, ssh-keygen, oras, flux or crane."""
    return conda.environment("sources", PROGRAMS) / "bin" / name


def search_path() -> str:
    """A PATH on which npm finds the pinned Node.js."""
    return f"{program('node').parent}{os.pathsep}{os.environ['PATH']}"


def verdaccio() -> Path:
    """Its script, for `node`."""

    def fill(folder: Path) -> None:
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        command = [str(program("npm")), "install", f"--prefix={folder}", *options, *VERDACCIO]
        subprocess.run(command, env={**os.environ, "PATH": search_path()}, check=True)

    return provide("verdaccio", VERDACCIO, fill) / "node_modules/verdaccio/bin/verdaccio"


def docker_registry() -> Path:
    """The system's, else Debian's package unpacked: conda-forge has no OCI registry."""
    if installed := shutil.which("docker-registry"):
        return Path(installed)

    def fill(folder: Path) -> None:
        try:
            subprocess.run(["apt-get", "download", "docker-registry"], cwd=folder, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise RuntimeError("these tests need the system package docker-registry") from error
        (package,) = folder.glob("*.deb")
        subprocess.run(["dpkg", "-x", package, folder], check=True)
        package.unlink()

    return provide("docker-registry", ["docker-registry"], fill) / "usr/bin/docker-registry"

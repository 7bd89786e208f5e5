"""Prometheus's own checker of rules."""

import shutil
import subprocess
from pathlib import Path

from harness.tools.cache import provide

# Newer releases of Debian and Ubuntu have split it from the server's package.
PACKAGES = ("promtool", "prometheus")


def promtool() -> Path:
    """The system's, else Debian's unpacked: conda-forge's prometheus comes without it."""

    def fill(folder: Path) -> None:
        downloads = (subprocess.run(["apt-get", "download", it], cwd=folder) for it in PACKAGES)
        if not shutil.which("apt-get") or all(download.returncode for download in downloads):
            raise RuntimeError("this test needs promtool on PATH")
        for package in list(folder.glob("*.deb")):
            subprocess.run(["dpkg", "-x", package, folder], check=True)
            package.unlink()

    installed = shutil.which("promtool")
    return Path(installed or provide("promtool", PACKAGES, fill) / "usr/bin/promtool")

"""The MCP project's own test server."""

import os
import subprocess
from pathlib import Path

from harness.tools import sources
from harness.tools.cache import provide

PACKAGE = "@modelcontextprotocol/server-everything"
# The date holds its dependencies still.
PINS = (f"{PACKAGE}@2026.8.31", "--before=2026-12-20")


def command() -> list[str]:
    """It speaks on stdio, unless `streamableHttp` follows."""

    def fill(folder: Path) -> None:
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        install = [str(sources.program("npm")), "install", f"--prefix={folder}", *quiet, *PINS]
        subprocess.run(install, env={**os.environ, "PATH": sources.search_path()}, check=True)

    script = provide("everything", PINS, fill) / "node_modules" / PACKAGE / "dist/index.js"
    return [str(sources.program("node")), str(script)]

"""Python packages in a plain folder, so that neither venv nor ensurepip is needed."""

import hashlib
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urljoin

from harness.tools.cache import provide
from harness.tools.download import download

PIP_WHEEL = "pip-26.3.1-py3-none-any.whl"
PIP_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"


def packages(name: str, requirements: Sequence[str]) -> Path:
    """A folder for PYTHONPATH that holds these packages, built for this Python."""

    def fill(folder: Path) -> None:
        options = ["--quiet", "--only-binary=:all:", "--no-warn-conflicts", f"--target={folder}"]
        quiet = {"PIP_ROOT_USER_ACTION": "ignore", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        command = [*_pip(), "install", *options, *requirements]
        subprocess.run(command, env={**os.environ, **quiet}, check=True)

    return provide(f"{name}-{sys.implementation.cache_tag}", requirements, fill)


def _pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    # Debian and Ubuntu ship Python without pip, which can run straight from its wheel.
    return [sys.executable, str(provide("pip", [PIP_WHEEL], _fetch_pip) / PIP_WHEEL / "pip")]


def _fetch_pip(folder: Path) -> None:
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/pip/"
    page, wheel = folder / "index.html", folder / PIP_WHEEL
    download(index, page)
    link = re.search(rf'href="([^"#]*{re.escape(PIP_WHEEL)})', page.read_text())
    if not link:
        raise RuntimeError(f"the package index does not list {PIP_WHEEL}")
    download(urljoin(index, link[1]), wheel)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != PIP_SHA256:
        raise RuntimeError(f"{PIP_WHEEL} does not have the pinned digest")

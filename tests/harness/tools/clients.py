"""The pinned agent clients other than Claude Code, and the installer that sync is timed against."""

import subprocess
from pathlib import Path

from harness.tools import conda, npm
from harness.tools.cache import provide

CODEX_VERSION = "0.177.4"
CODEX_INTEGRITY = {
    "linux-x64": "DRvCCqRt4krDATyxcEYVHHniCshGkSlDOAyZXp0APe1y9F3ZFlDnNKZSnGVtQVUPhjR/h5t4GeT8jCp/kUnfFw==",  # noqa: E501
    "linux-arm64": "vjnkpPe0ZsQRgJSin3gjQ7pxkwXwjNKl6JCVna1aATurelz76ezktRGvjhkZY+T8GK/bGsjFiBgVAtOXt1nM1Q==",  # noqa: E501
}
HERMES = "hermes-agent[mcp]==0.19.0"
APM = "apm-cli==1.0.2"
# Hermes needs a Python before 3.14.
PYTHON = ("python=3.13",)


def codex() -> Path:
    """Codex's native binary, which needs no Node.js."""
    platform = npm.platform_name()
    package = npm.package("@openai/codex", f"{CODEX_VERSION}-{platform}", CODEX_INTEGRITY[platform])
    (binary,) = package.glob("vendor/*/bin/codex")
    return binary


def hermes() -> Path:
    return _program("hermes", HERMES)


def apm() -> Path:
    return _program("apm", APM)


def _program(name: str, requirement: str) -> Path:
    def fill(folder: Path) -> None:
        python = conda.environment("python", PYTHON) / "bin/python"
        subprocess.run([python, "-m", "venv", folder], check=True)
        options = ["--quiet", "--disable-pip-version-check"]
        subprocess.run([str(folder / "bin/pip"), "install", *options, requirement], check=True)

    return provide(name, [requirement, *PYTHON], fill) / "bin" / name

"""Run a pinned tool: python3 -m harness.tools pytest|mypy|ruff|shellcheck|helm [ARGUMENT...]."""

import os
import sys

from harness import tools

name, *arguments = sys.argv[1:]
if name == "shellcheck":
    os.execv(tools.shellcheck(), [name, *arguments])
if name == "helm":
    os.execv(tools.helm(), [name, *arguments])

packages = tools.pytest_packages() if name == "pytest" else tools.linter_packages()
if name == "ruff":
    os.execv(packages / "bin/ruff", [name, *arguments])

os.environ["PYTHONPATH"] = str(packages)
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
os.execv(sys.executable, [sys.executable, "-m", name, *arguments])

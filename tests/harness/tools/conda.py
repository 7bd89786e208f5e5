"""Programs from conda-forge, with no conda on the machine."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.tools import pypi
from harness.tools.cache import provide

RATTLER = ("py-rattler==0.30.2",)


def environment(name: str, specs: Sequence[str]) -> Path:
    """A conda prefix that holds these packages."""

    def fill(prefix: Path) -> None:
        script = Path(__file__).with_name("conda_install.py")
        variables = {**os.environ, "PYTHONPATH": str(pypi.packages("rattler", RATTLER))}
        # Beside the prefix, so that files are hard-linked out of the cache and not copied.
        with tempfile.TemporaryDirectory(dir=prefix.parent) as cache:
            command = [sys.executable, str(script), str(prefix), cache, *specs]
            subprocess.run(command, env=variables, check=True)

    return provide(name, specs, fill)

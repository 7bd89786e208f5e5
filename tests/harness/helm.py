"""Helm, and reading what it renders."""

import json
import tempfile
from pathlib import Path

from harness import tools
from harness.api import Json
from harness.commands import Result, run
from harness.manifests import parse
from harness.paths import ROOT

CHART = ROOT / "charts/plugate"
IMAGE = "registry.example.com/plugate:0.1.0"


def helm(
    *arguments: str | Path, kubeconfig: Path | None = None, stdin: str = "", exit_code: int = 0
) -> Result:
    """With none of the user's settings, and no cluster but the one given."""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "KUBECONFIG": str(kubeconfig or "")}
        return run(tools.helm(), *arguments, env=env, stdin=stdin, exit_code=exit_code)


def template(values: Json, *flags: str, chart: Path = CHART, exit_code: int = 0) -> Result:
    """Render the release plugate in plugate-system, as Argo CD does: without a cluster."""
    flags += ("--namespace=plugate-system", "--values=-")
    text = json.dumps({"image": IMAGE, **values})
    return helm("template", "plugate", chart, *flags, stdin=text, exit_code=exit_code)


def objects(manifest: str) -> dict[str, Json]:
    """By KIND/NAME."""
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in parse(manifest)}

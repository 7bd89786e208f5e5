"""The checked-in files that follow from others. `make crds` writes them."""

from collections.abc import Iterator
from pathlib import Path

from generate import manifests, reference
from harness.helm import CHART
from harness.paths import CRDS, EXAMPLES, ROOT


def files() -> Iterator[tuple[Path, str]]:
    """Each path with its text. A file is made only after those that it needs were yielded."""
    # Copies, because a chart cannot read outside its folder and Flux drops links.
    for crd in sorted(CRDS.glob("*.yaml")):
        yield CHART / "files/crds" / crd.name, crd.read_text()
    alerts = (EXAMPLES / "monitoring/alerts.yaml").read_text()
    note = "# Copied from examples/monitoring/alerts.yaml by `make crds`.\n"
    yield CHART / "files/alerts.yaml", note + alerts

    yield ROOT / "charts/plain/plugate.yaml", manifests.plain()
    yield EXAMPLES / "kubectl/rbac.yaml", manifests.rbac()
    yield EXAMPLES / "policy/accept-verb.yaml", manifests.admission_policy()
    yield ROOT / "docs/reference.md", reference.page()

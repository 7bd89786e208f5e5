"""The files of examples/kubectl, pointed at a git server of our own."""

import re

from harness.paths import EXAMPLES
from harness.repository import Repository


def example(name: str, repository: Repository) -> str:
    text = (EXAMPLES / "kubectl" / name).read_text()
    text, count = re.subn(r"https://git\.example\.com/\S+", repository.url, text)
    assert count == 1, f"{name} must name one repository on git.example.com"
    return text


def with_fields(manifest: str, fields: dict[str, str]) -> str:
    """Set fields in the spec that ends a YAML text, as one would in an editor."""
    lines = "".join(f"  {name}: {value}\n" for name, value in fields.items())
    return re.sub(rf"^  ({'|'.join(fields)}): .*\n", "", manifest, flags=re.MULTILINE) + lines

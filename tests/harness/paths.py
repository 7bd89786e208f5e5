"""Where things are in the repository."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CRDS = ROOT / "crds"
EXAMPLES = ROOT / "examples"
TOOLS = ROOT / ".tools"


def plugate() -> Path:
    """The binary under test: $PLUGATE, else the debug build."""
    binary = Path(os.environ.get("PLUGATE") or ROOT / "target/debug/plugate").resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} is missing: run `cargo build`, or set PLUGATE")
    return binary

"""`make packages`: install the last commit as a user would, and test each binary."""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from harness.paths import ROOT

MAIN_JOB = "tests/e2e/test_packaging.py::test_the_binary_does_its_main_job_in_the_images_root"


def cargo(*arguments: str | Path, cwd: Path, target: Path) -> None:
    subprocess.run(["cargo", *arguments, "--locked", f"--target-dir={target}"], cwd=cwd, check=True)


def unpack_crates(scratch: Path) -> Path:
    """A workspace of the packaged crates, in which they stand in for those of crates.io."""
    packaged, workspace = scratch / "packaged", scratch / "crates"
    cargo("package", "--workspace", "--no-verify", cwd=ROOT, target=packaged)
    folders = {}
    for crate in sorted(packaged.glob("package/*.crate")):
        with tarfile.open(crate) as files:
            files.extractall(workspace)
        folders[crate.stem.rpartition("-")[0]] = crate.stem
        for name in ("LICENSE", "README.md"):
            assert (workspace / crate.stem / name).read_bytes() == (ROOT / name).read_bytes()

    binary = folders.pop("plugate")
    _, start, profiles = (ROOT / "Cargo.toml").read_text().partition("[profile.")
    (workspace / "Cargo.toml").write_text(
        '[workspace]\nresolver = "3"\nmembers = ["plugate-*"]\n[patch.crates-io]\n'
        + "".join(f'{name} = {{ path = "{folder}" }}\n' for name, folder in folders.items())
        + start
        + profiles
    )
    (workspace / "Cargo.lock").write_bytes((ROOT / "Cargo.lock").read_bytes())
    return workspace / binary


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sources = {
            "git": ("--git", ROOT.as_uri(), "plugate"),
            "packages": ("--path", str(unpack_crates(scratch))),
        }
        for source, flags in sources.items():
            root = scratch / source
            cargo("install", "--debug", f"--root={root}", *flags, cwd=scratch, target=target)
        for source in sources:
            env = {**os.environ, "PLUGATE": str(scratch / source / "bin/plugate")}
            pytest = [sys.executable, "-m", "harness.tools", "pytest", "--quiet", MAIN_JOB]
            subprocess.run(pytest, cwd=ROOT, env=env, check=True)
            print(f"The binary from {source} does the main job.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

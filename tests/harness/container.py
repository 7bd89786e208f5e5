"""A root that holds only what the Dockerfile's image does, entered with bubblewrap."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness.paths import ROOT, plugate
from harness.sandbox import Process
from harness.tools import packaging
from harness.waiting import wait_for

BINARY = "/usr/local/bin/plugate"
USER = 65532
# Of the base image, all that a program reads, and the /etc/hosts of a container engine.
AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
FILES = {
    "/etc/passwd": f"nonroot:x:{USER}:{USER}:nonroot:/home/nonroot:/sbin/nologin\n",
    "/etc/nsswitch.conf": "hosts: files dns\n",
    "/etc/hosts": "127.0.0.1 localhost\n",
}
OWN_ENVIRONMENT = dict(re.findall(r"^ENV (\w+)=(\S+)", (ROOT / "Dockerfile").read_text(), re.M))
ENVIRONMENT = {"HOME": "/home/nonroot", "SSL_CERT_FILE": AUTHORITIES, **OWN_ENVIRONMENT}


def libraries() -> list[str]:
    """The shared libraries of the binary under test. The image's has none."""
    listed = subprocess.run(["ldd", plugate()], capture_output=True, text=True).stdout
    found = re.findall(r"(/\S+) \(0x", listed)
    # The loader learns from its cache of those outside its own folders.
    return [*found, "/etc/ld.so.cache"] if found else []


def entry_point(
    folder: Path, authority: Path, read_only: Mapping[str, Path], writable: Mapping[str, Path]
) -> list[str | Path]:
    """The command that starts plugate. `authority` takes the place of the public ones."""
    for name, text in FILES.items():
        (folder / Path(name).name).write_text(text)
    image = {
        BINARY: plugate(),
        AUTHORITIES: authority,
        **{name: folder / Path(name).name for name in FILES},
        # So that the binaries of `cargo install` can be tried as well.
        **{name: Path(name) for name in libraries()},
    }
    command: list[str | Path] = [packaging.program("bwrap"), "--die-with-parent"]
    command += ["--unshare-user", "--uid", str(USER), "--gid", str(USER), "--cap-drop", "ALL"]
    command += ["--unshare-pid", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
    # bubblewrap passes no signal on, so it writes the pid to stdout, which plugate then lacks.
    command += ["--info-fd", "1"]
    for flag, mounts in (("--bind", writable), ("--ro-bind", {**image, **read_only})):
        for inside, outside in mounts.items():
            command += [flag, outside, inside]
    return [*command, "--remount-ro", "/", "--chdir", "/", BINARY]


def terminate(process: Process) -> int:
    """Send SIGTERM to what `entry_point` started, and return its exit code."""
    assert process.exit_code() is None, process.output()
    (pid,) = re.findall(r'"child-pid": (\d+)', process.output())
    os.kill(int(pid), signal.SIGTERM)
    wait_for("the container to stop", lambda: process.exit_code() is not None)
    return process.stop(signal.SIGKILL)

"""A run's scratch folder and processes, none of which outlives it."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from harness.waiting import TIMEOUT, wait_for


class Sandbox:
    def __init__(self, root: Path, reaper: IO[str]) -> None:
        self._root = root
        self._reaper = reaper
        self._processes: list[Process] = []
        # Below the range that the kernel gives to outgoing connections, which could otherwise
        # take a port between its choice and its use, or during a restart.
        # Workers of one run keep to shares of their own.
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        ports = range(15000 + worker, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
        self._ports = iter(random.sample(ports, len(ports)))

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self._root))

    def free_port(self) -> int:
        for port in self._ports:
            with socket.socket() as probe:
                try:
                    probe.bind(("127.0.0.1", port))
                except OSError:
                    continue
                return port
        raise RuntimeError("no free port on loopback")

    def start(self, command: Sequence[str | Path], env: Mapping[str, str], log: Path) -> Process:
        """Start a server in a process group of its own, with `env` as its whole environment."""
        with log.open("ab") as output:
            child = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._tell_reaper(f"+{child.pid}")
        process = Process(Path(command[0]).name, child, log, self._tell_reaper)
        self._processes.append(process)
        return process

    def pids(self, *names: str) -> list[int]:
        """Of the running programs that have one of these names."""
        running = (it for it in self._processes if it.exit_code() is None)
        return [it._child.pid for it in running if it._name in names]

    def kill_all(self) -> None:
        while self._processes:
            self._processes.pop().stop(signal.SIGKILL)

    def _tell_reaper(self, line: str) -> None:
        print(line, file=self._reaper, flush=True)


class Process:
    def __init__(
        self, name: str, child: subprocess.Popen[bytes], log: Path, tell: Callable[[str], None]
    ) -> None:
        self._name = name
        self._child = child
        self._log = log
        self._tell_reaper = tell

    @property
    def pid(self) -> int:
        return self._child.pid

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def exit_code(self) -> int | None:
        """None while the process runs."""
        if self._child.returncode is None and self._child.poll() is not None:
            self._tell_reaper(f"-{self._child.pid}")
        return self._child.returncode

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Wait for `ready`, which may fail to connect. Fails at once if the process exits."""

        def probe() -> bool:
            if self.exit_code() is not None:
                raise RuntimeError(f"{self._name} exited:\n{self.output()[-4000:]}")
            try:
                return ready()
            except OSError:
                return False

        wait_for(f"{self._name} to be ready", probe)

    def stop(self, how: signal.Signals) -> int:
        """Signal the process's group, and return its exit code."""
        if self.exit_code() is None:
            os.killpg(self._child.pid, how)
            self._child.wait(TIMEOUT)
            self._tell_reaper(f"-{self._child.pid}")
        return self._child.returncode


@contextmanager
def open_sandbox() -> Iterator[Sandbox]:
    root = Path(tempfile.mkdtemp(prefix="plugate-"))
    command = [sys.executable, "-I", str(Path(__file__).with_name("reaper.py")), str(root)]
    # In a process group of its own, so that Ctrl-C does not reach it.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, text=True, start_new_session=True
    ) as reaper:
        assert reaper.stdin
        sandbox = Sandbox(root, reaper.stdin)
        try:
            yield sandbox
        finally:
            sandbox.kill_all()

"""Where the operator keeps its files: a disk that can fill up, and perhaps a bucket."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.bucket import Bucket
from harness.sandbox import Sandbox


class Storage:
    def __init__(self, sandbox: Sandbox, bucket: Bucket | None) -> None:
        # Any user may mount a tmpfs in a namespace of their own, and reach it through /proc.
        point = sandbox.folder("disk")
        log = sandbox.folder("holder") / "log"
        script = 'mount -t tmpfs -o size=128m tmpfs "$0" && echo "holder $$" && exec sleep infinity'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(point)]
        holder = sandbox.start(command, {"PATH": os.environ["PATH"]}, log)
        holder.wait_until(lambda: "holder" in holder.output())
        self._disk = Path(f"/proc/{holder.output().split()[-1]}/root{point}")
        (self._disk / "tmp").mkdir()

        self.bucket = bucket
        self.flag = f"--storage={bucket.url if bucket else self._disk / 'store'}"
        self.env = {**(bucket.environment() if bucket else {}), "TMPDIR": str(self._disk / "tmp")}
        self.folder = self._disk / (f"tmp/plugate-bucket-{os.getuid()}" if bucket else "store")
        # What the soak itself has damaged or deleted, and so what the operator may have lost.
        self.harmed: set[str] = set()
        self.just_harmed: list[str] = []

    def names(self) -> list[str]:
        folders = ["trees", "artifacts"]
        if self.bucket:
            return [name for folder in folders for name in self.bucket.names(folder)]
        return [f"{each}/{path.name}" for each in folders for path in self._files(each, "[!.]*")]

    def partials(self) -> set[Path]:
        return {*self._files("trees", ".partial-*"), *self._files("artifacts", ".partial-*")}

    def damage(self, name: str, where: float, truncate: bool) -> None:
        self._note(name)
        with suppress(FileNotFoundError), (self.folder / name).open("r+b") as file:
            at = int(where * file.seek(0, os.SEEK_END))
            if truncate:
                file.truncate(at)
            else:
                byte = os.pread(file.fileno(), 1, at)
                os.pwrite(file.fileno(), bytes(each ^ 1 for each in byte), at)
        if self.bucket:
            self.bucket.write(name, "damage")

    def delete(self, name: str) -> None:
        self._note(name)
        (self.folder / name).unlink(missing_ok=True)
        if self.bucket:
            self.bucket.remove(name)

    @contextmanager
    def full(self, spare: int) -> Iterator[None]:
        """Leave only `spare` bytes free."""
        filler = self._disk / "filler"
        with filler.open("wb", buffering=0) as file:
            with suppress(OSError):
                while file.write(bytes(1 << 20)):
                    pass
            file.truncate(max(0, file.tell() - spare))
        try:
            yield
        finally:
            filler.unlink()

    def _note(self, name: str) -> None:
        self.harmed.add(name)
        self.just_harmed.append(name)

    def _files(self, folder: str, pattern: str) -> list[Path]:
        return sorted((self.folder / folder).glob(pattern))

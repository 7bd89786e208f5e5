"""Packing a plugin's files."""

import gzip
import hashlib
import io
import tarfile
import zipfile

from harness.files import File, Files


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def tar_gz(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, file in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(file.content), _mode(file)
            tar.addfile(member, io.BytesIO(file.content))
    return gzip.compress(packed.getvalue(), mtime=0)


def zipped(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, file in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100000 | _mode(file)) << 16
            archive.writestr(member, file.content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _mode(file: File) -> int:
    return 0o755 if file.executable else 0o644

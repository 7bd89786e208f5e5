"""An S3 server."""

from pathlib import Path

from harness.tools import conda

MINIO = ("minio-server=2025.01.20.14.49.07",)


def program() -> Path:
    return conda.environment("minio", MINIO) / "bin/minio"

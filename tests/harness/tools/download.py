"""Downloading, for a machine that lacks a registry's own client."""

import shutil
import urllib.request
from pathlib import Path


def download(url: str, destination: Path) -> None:
    with urllib.request.urlopen(url, timeout=180) as response, destination.open("wb") as file:
        shutil.copyfileobj(response, file)

"""The processor time and memory of processes, from Linux's /proc."""

import os
import re
from collections.abc import Iterable
from pathlib import Path


def cpu_seconds(pids: Iterable[int]) -> float:
    # The name may hold spaces, and user and system time are the 12th and 13th fields after it.
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(it[11]) + int(it[12]) for it in stats) / os.sysconf("SC_CLK_TCK")


def peak_bytes(pid: int) -> int:
    """The most that was ever resident, mapped files such as the program's own included."""
    (kib,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) << 10

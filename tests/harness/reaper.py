"""reaper.py FOLDER: cleans up after a run, however that run ended.

The run writes `+ID` and `-ID` to stdin as it starts and stops process groups. The kernel closes
that pipe even when the run is killed outright; the groups left, and the folder, then go.
"""

import contextlib
import os
import shutil
import signal
import sys
import time

groups: set[int] = set()
for line in sys.stdin:
    (groups.add if line.startswith("+") else groups.discard)(int(line[1:]))

for group in groups:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
if groups:
    time.sleep(0.5)  # Not our children, so we cannot wait for their last writes to the folder.
shutil.rmtree(sys.argv[1], ignore_errors=True)

"""Every hostile source at the default limits: through the CLI, timed, then through one operator."""

import re
import sys
from pathlib import Path

from harness.files import review_kit
from harness.hostile.inputs import INPUTS
from harness.hostile.trial import MEMORY, cap, refuse_in_cli, refuse_in_operator
from harness.stack import open_stack
from harness.upstream.web_server import WebServer
from scenarios import terminal

SECONDS = 5


def main() -> None:
    with open_stack() as stack:
        sandbox = stack.cluster.sandbox
        site, folder = WebServer(sandbox.folder("site")), sandbox.folder("manifests")
        terminal.heading("Processor time of `plugate preview`")
        slowest = 0.0
        for hostile in INPUTS:
            limits = ["--limit=request-time=1s"] if hostile.is_slow else []
            run = refuse_in_cli(hostile, site, folder, limits)
            slowest = max(slowest, run.seconds)
            terminal.output(f"{run.seconds:5.2f} s  {hostile.name:45} {hostile.words}")

        terminal.heading("One operator, with all of them at once")
        operator = stack.operator(f"--allow-host={site.host}", "--limit=request-time=45s")
        cap(operator)
        tenant = stack.tenant("team")
        refuse_in_operator(INPUTS, site, tenant)
        state = tenant.install(site.repository("healthy", review_kit())).accept()
        assert tenant.request(state).code == 200
        status = Path(f"/proc/{operator.process.pid}/status").read_text()
        (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", status)
        terminal.output(f"It still serves. Its peak was {int(peak) >> 10} of {MEMORY >> 20} MiB.")

    terminal.heading(f"{len(INPUTS)} inputs were refused, the slowest in {slowest:.1f} s")
    if slowest > SECONDS:
        sys.exit(f"that is more than {SECONDS} s")


if __name__ == "__main__":
    terminal.play(main)

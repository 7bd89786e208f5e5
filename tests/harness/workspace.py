"""A team's git checkout of manifests, and a shell in it that has plugate."""

import os
import shlex
from pathlib import Path

from harness.commands import Result, run
from harness.files import (
    GUARD,
    Files,
    appended,
    json_file,
    prompts_only,
    review_kit,
    text_file,
    under,
)
from harness.git_server import GitServer
from harness.paths import plugate
from harness.repository import GIT_ENV

RULES = "scripts/rules.py"


def marketplace(more_rules: str = "", notes_version: str = "1.0.0") -> Files:
    """review-kit, whose hook imports a file that no declaration names, and a plugin of prompts."""
    kit = appended(review_kit(), GUARD, "import rules\n")
    kit[RULES] = text_file(f'PROTECTED = ["main"]\n{more_rules}')
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("review-kit", "notes")]
    return {
        ".claude-plugin/marketplace.json": json_file({"name": "acme", "plugins": entries}),
        **under("plugins/review-kit", kit),
        **under("plugins/notes", prompts_only(notes_version, "notes")),
    }


class Workspace:
    def __init__(self, root: Path, git: GitServer) -> None:
        self.folder, self.programs = root / "checkout", root / "bin"
        self.folder.mkdir()
        self.programs.mkdir()
        self.env = {
            **GIT_ENV,
            "GIT_AUTHOR_NAME": GIT_ENV["GIT_COMMITTER_NAME"],
            "GIT_AUTHOR_EMAIL": GIT_ENV["GIT_COMMITTER_EMAIL"],
            "HOME": str(root),
            "PATH": f"{self.programs}{os.pathsep}{GIT_ENV['PATH']}",
        }
        self.program("plugate", f'exec {shlex.quote(str(plugate()))} "$@" --allow-host={git.host}')
        self.shell("git init --quiet --initial-branch=main && mkdir teams policies")

    def program(self, name: str, script: str) -> None:
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def shell(self, script: str, exit_code: int = 0) -> Result:
        return run("bash", "-ec", script, env=self.env, cwd=self.folder, exit_code=exit_code)

    def commit(self) -> str:
        return self.shell("git add -A; git commit -qm Change; git rev-parse HEAD").stdout.strip()

    def onboard(self, url: str) -> str:
        """Accept all of a marketplace in teams/a.yaml, and commit that."""
        self.shell(f"plugate accept {url} -n team-a --yes > teams/a.yaml")
        return self.commit()

"""A bare git repository that tests write history to."""

import os
import subprocess
import uuid
from pathlib import Path

from harness.commands import run
from harness.files import Files

# The user's own git settings must not sign, filter or rename anything.
GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_COMMITTER_NAME": "plugate tests",
    "GIT_COMMITTER_EMAIL": "tests@example.com",
}


class Repository:
    def __init__(self, path: Path, url: str) -> None:
        self.path = path
        self.url = url

    def git(self, *arguments: str) -> str:
        return run("git", f"--git-dir={self.path}", *arguments, env=GIT_ENV).stdout.strip()

    def commit(self, files: Files, branch: str = "main") -> str:
        """Add a commit that holds exactly `files` to a branch, and return its id."""
        parent = self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        return self._import(files, branch, parent)

    def force_push(self, files: Files) -> str:
        """Replace main's history, and erase the commits that nothing names any more."""
        commit = self._import(files, "main", parent="")
        self.git("gc", "--quiet", "--prune=now")
        return commit

    def _import(self, files: Files, branch: str, parent: str) -> str:
        author = "{GIT_COMMITTER_NAME} <{GIT_COMMITTER_EMAIL}>".format(**GIT_ENV)
        script = f"commit refs/heads/{branch}\nmark :1\ncommitter {author} now\n".encode()
        script += _data(f"Change {uuid.uuid4()}".encode())  # No two commits share an id.
        if parent:
            script += f"from {parent}\ndeleteall\n".encode()
        for name, file in files.items():
            mode = "100755" if file.executable else "100644"
            script += f"M {mode} inline {name}\n".encode() + _data(file.content)
        command = ["git", "fast-import", "--quiet", "--force", "--date-format=now"]
        commit = subprocess.check_output(
            command, input=script + b"get-mark :1\n", cwd=self.path, env=GIT_ENV
        )
        return commit.decode().strip()


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)

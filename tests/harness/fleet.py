"""examples/flux as a team's checkout, with its repositories on a git server of our own."""

from pathlib import Path

from harness.files import prompts_only, read_folder, review_kit, text_file, write_folder
from harness.git_server import GitServer
from harness.paths import EXAMPLES
from harness.workspace import Workspace

FLUX = EXAMPLES / "flux"


class Fleet(Workspace):
    def __init__(self, root: Path, git: GitServer, prefix: str = "team-") -> None:
        """`prefix` renames the tenants, for a cluster that others use too."""
        super().__init__(root, git)
        self.teams = (f"{prefix}a", f"{prefix}b")
        self.review_kit = git.repository("review-kit", review_kit())
        git.repository("notes", prompts_only(name="notes"))
        self._remote = git.repository("fleet")
        files = {}
        for name, file in read_folder(FLUX).items():
            text = file.content.decode().replace("https://git.example.com/acme", git.url)
            files[name.replace("team-", prefix)] = text_file(text.replace("team-", prefix))
        write_folder(self.folder, files)

    def push(self) -> str:
        commit = self.commit()
        self.shell(f"git push --quiet '{self._remote.path}' main")
        return commit

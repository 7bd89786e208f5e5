"""A scratch home in which the real clients run, with an /etc of their own and no network."""

import json
import sys
from pathlib import Path

from harness import tools
from harness.commands import run
from harness.scripted_model import Call, ScriptedModel
from harness.tools import clients

SYSTEM_SETTINGS = ("claude-code", "codex", "hermes")
# $1 takes the place of /etc, and links into $2 for all that the real one has.
ENTER = 'mount --rbind /etc "$2" && mount --bind "$1" /etc && shift 2 && exec "$@"'


class Workstation:
    def __init__(self, folder: Path) -> None:
        self.home, self.project = folder / "home", folder / "project"
        # More variables for the clients.
        self.env: dict[str, str] = {}
        self._etc, self._real_etc = folder / "etc", folder / "real-etc"
        for each in (self.home, self.project, self._etc, self._real_etc):
            each.mkdir()
        for entry in Path("/etc").iterdir():
            if entry.name not in SYSTEM_SETTINGS:
                (self._etc / entry.name).symlink_to(self._real_etc / entry.name)
        trusted = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(trusted))

    def mount_settings(self, synced: Path) -> None:
        """As a pod mounts DIR/etc/CLIENT at /etc/CLIENT."""
        for settings in (synced / "etc").iterdir():
            (self._etc / settings.name).symlink_to(settings)

    def claude(self, *arguments: str | Path, exit_code: int = 0) -> str:
        return self._run(tools.claude_code(), *arguments, exit_code=exit_code)

    def codex(self, *arguments: str | Path, exit_code: int = 0) -> str:
        return self._run(clients.codex(), *arguments, exit_code=exit_code)

    def hermes(self, *arguments: str | Path) -> str:
        return self._run(clients.hermes(), *arguments)

    def converse(self, client: str, command: str | Call, *claude_flags: str) -> str:
        """What the model hears in a turn in which only a hook can stop its command."""
        with ScriptedModel(command) as model:
            # The model is the proxy too, and turns away whatever else the client wants to reach.
            env = {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
            if client == "claude-code":
                env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
                flags = list(claude_flags or ["Go.", "--allowedTools=Bash"])
                self._run(tools.claude_code(), "-p", *flags, online=env)
            elif client == "codex":
                provider = f'model_providers.own={{name="own", base_url="{model.url}/v1"}}'
                settings = ["-c", provider, "-c", "model_provider=own", "--model=scripted"]
                flags = ["--skip-git-repo-check", "--sandbox=danger-full-access"]
                self._run(clients.codex(), "exec", *settings, *flags, "Go.", online=env)
            else:
                env |= {"CUSTOM_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "none"}
                flags = ["--provider=custom", "--model=scripted", "--yolo", "--quiet"]
                self._run(clients.hermes(), "chat", *flags, "--query=Go.", online=env)
        return model.heard

    def _run(
        self, *command: str | Path, exit_code: int = 0, online: dict[str, str] | None = None
    ) -> str:
        env = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "COLUMNS": "200",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            **self.env,
            **(online or {}),
        }
        unshare = ["unshare", "--map-root-user", "--mount", *([] if online else ["--net"])]
        enter = ["sh", "-c", ENTER, "sh", str(self._etc), str(self._real_etc)]
        result = run(*unshare, *enter, *command, env=env, cwd=self.project, exit_code=exit_code)
        return result.stdout + (result.stderr if exit_code else "")

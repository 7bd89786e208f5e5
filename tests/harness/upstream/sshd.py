"""OpenSSH's server, which lets one key in as the user who runs the tests."""

import os
import pwd
from pathlib import Path

from harness.commands import run
from harness.repository import Repository
from harness.sandbox import Sandbox
from harness.tools import sources


def new_key(path: Path, passphrase: str = "") -> str:
    """Write a private key, and return its public half."""
    run(sources.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", passphrase, "-f", path)
    return path.with_suffix(".pub").read_text()


def _sshd(folder: Path) -> list[str]:
    """Under root it needs an account and a folder to drop its rights into, which only it sees."""
    program = str(sources.program("sshd"))
    if os.geteuid() != 0:
        return [program]
    accounts = folder / "passwd"
    accounts.write_text("root:*:0:0::/:/bin/sh\nsshd:*:65534:65534::/var/empty:/bin/false\n")
    script = (
        'mount --bind "$0" /etc/passwd && mount -t tmpfs -o mode=755 none /var'
        ' && mkdir /var/empty && exec "$@"'
    )
    return ["unshare", "--mount", "sh", "-c", script, str(accounts), program]


class Sshd:
    def __init__(self, sandbox: Sandbox, protocol_2: bool = True, passphrase: str = "") -> None:
        """Without `protocol_2`, git gives out only the commits that a ref names."""
        folder, port = sandbox.folder("sshd"), sandbox.free_port()
        self.host = f"127.0.0.1:{port}"
        self.known_hosts = f"[127.0.0.1]:{port} {new_key(folder / 'host')}"
        new_key(folder / "user", passphrase)
        self.identity = (folder / "user").read_text()
        options = [
            "ListenAddress=127.0.0.1",
            f"AuthorizedKeysFile={folder / 'user.pub'}",
            "PasswordAuthentication=no",
            "KbdInteractiveAuthentication=no",
            "DisableForwarding=yes",
            "StrictModes=no",
            "PidFile=none",
            # So that the user's own git and shell settings take no part.
            f"SetEnv=HOME={folder}",
            *(["AcceptEnv=GIT_PROTOCOL"] if protocol_2 else []),
        ]
        command = [*_sshd(folder), "-De", "-f", os.devnull, f"-p{port}", f"-h{folder}/host"]
        self.process = sandbox.start([*command, *(f"-o{it}" for it in options)], {}, folder / "log")
        self.process.wait_until(lambda: "Server listening" in self.process.output())

    @property
    def secret(self) -> dict[str, str]:
        return {"identity": self.identity, "known_hosts": self.known_hosts}

    def url(self, repository: Repository) -> str:
        return f"ssh://{pwd.getpwuid(os.geteuid()).pw_name}@{self.host}{repository.path}"

    def sign_ins(self) -> int:
        return self.process.output().count("Accepted publickey")

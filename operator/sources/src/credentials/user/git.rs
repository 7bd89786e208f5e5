//! Where git finds credentials: its helpers over HTTP, and ssh's agent and files over SSH.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use url::Url;

use super::{User, ask, read};
use crate::credentials::{Credentials, Login, Ssh, SshKeys};

/// Is asked only once a host has demanded a login, so a public repository never opens a keychain.
pub(crate) struct GitHelper {
    user: User,
    pub(in crate::credentials) repository: Url,
    answer: OnceLock<Option<Login>>,
}

impl GitHelper {
    /// The login, if it has been asked for before.
    pub fn known(&self) -> Option<Login> {
        self.answer.get()?.clone()
    }

    /// This blocks.
    pub fn ask(&self) -> Option<Login> {
        self.answer.get_or_init(|| self.fill()).clone()
    }

    fn fill(&self) -> Option<Login> {
        let mut git = self.user.command("git");
        git.args(["-c", "credential.interactive=false", "credential", "fill"]);
        // An empty GIT_ASKPASS also keeps git from turning to `core.askPass` and SSH_ASKPASS.
        git.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_ASKPASS", ""), ("GCM_INTERACTIVE", "never")]);
        let answer = ask(&mut git, format!("url={}\n\n", self.repository))?;
        let field = |name| answer.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        Some(Login::Basic { username: field("username=")?, password: field("password=")? })
    }
}

pub(super) fn over_http(user: &User, repository: &Url) -> Credentials {
    let helper = GitHelper { user: user.clone(), repository: repository.clone(), answer: OnceLock::new() };
    Credentials { helper: Some(Arc::new(helper)), ..Credentials::default() }
}

pub(super) fn over_ssh(user: &User) -> Credentials {
    let files = [".ssh/id_ed25519", ".ssh/id_ecdsa", ".ssh/id_rsa"].map(|file| read(user.in_home(file)));
    let agent = user.variable("SSH_AUTH_SOCK").map(PathBuf::from);
    let hosts = [user.in_home(".ssh/known_hosts"), Some("/etc/ssh/ssh_known_hosts".into())];
    let ssh = Ssh {
        keys: SshKeys::User { agent, files: files.into_iter().flatten().collect() },
        known_hosts: hosts.map(|file| read(file).unwrap_or_default()).join("\n"),
    };
    Credentials { ssh: Some(Arc::new(ssh)), ..Credentials::default() }
}

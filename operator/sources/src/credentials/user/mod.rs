//! A person's credentials, from where git, ssh, npm and docker keep them. For the command line only:
//! in the operator they would be lent to every tenant.

mod docker;
mod git;
mod npm;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use url::Url;

pub(crate) use self::git::GitHelper;
use super::Credentials;
use crate::Origin;
use crate::http::host_of;
use crate::limits::MIB;

/// A helper that takes longer is waiting for someone to answer it.
const HELPER_TIME: Duration = Duration::from_secs(20);

/// The credentials that whoever runs this process has for `origin`. What cannot be read counts as absent.
/// It reads files and may run a docker credential helper, so it blocks.
pub fn user_credentials(origin: &Origin) -> Credentials {
    User::new(std::env::vars_os()).credentials(origin)
}

/// The registry that npm would ask for `package`, or for one with no scope, if it was told of one.
pub fn user_npm_registry(package: Option<&str>) -> Option<Url> {
    User::new(std::env::vars_os()).npm_registry(package)
}

/// Someone's environment, through which their configuration is found.
#[derive(Clone)]
pub struct User(Arc<BTreeMap<OsString, OsString>>);

impl User {
    pub fn new(variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self(Arc::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }

    /// See [`user_credentials`].
    pub fn credentials(&self, origin: &Origin) -> Credentials {
        let found = match origin {
            Origin::Git(url) if url.is_ssh() => git::over_ssh(self),
            Origin::Git(url) => git::over_http(self, url.as_url()),
            Origin::Npm(package) => npm::Npmrc::read(self).credentials(package),
            Origin::Oci(repository) => docker::credentials(self, &host_of(repository.registry())),
            Origin::Folder(_)
            | Origin::Archive(_)
            | Origin::ArchiveFile(_)
            | Origin::McpRegistry(_)
            | Origin::Given(_) => Credentials::default(),
        };
        Credentials { users_own: true, ..found }
    }

    /// See [`user_npm_registry`].
    pub fn npm_registry(&self, package: Option<&str>) -> Option<Url> {
        npm::Npmrc::read(self).registry(package)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.0.get(&OsString::from(name))?.to_str().filter(|value| !value.is_empty())
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(PathBuf::from(self.variable("HOME")?).join(path))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.0.iter());
        command
    }
}

fn read(path: Option<PathBuf>) -> Option<String> {
    fs::read(path?).ok().map(String::from_utf8_lossy_owned)
}

/// What a credential helper prints. One that fails prints no credentials, so its status adds nothing.
fn ask(helper: &mut Command, question: String) -> Option<String> {
    let mut child = helper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (input, output) = (child.stdin.take(), child.stdout.take());
    let talk = move || {
        input?.write_all(question.as_bytes()).ok()?;
        std::io::read_to_string(output?.take(MIB)).ok()
    };
    let (sender, receiver) = mpsc::channel();
    let answer = thread::Builder::new().spawn(move || sender.send(talk())).map(|_| receiver.recv_timeout(HELPER_TIME));
    child.kill().and_then(|()| child.wait()).ok();
    answer.ok()?.ok()?
}

//! Repositories made with git itself.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub struct Repo(TempDir);

/// Git, cut off from the configuration of whoever runs the tests.
pub fn git_command() -> Command {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    command
}

impl Repo {
    pub fn empty() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.git("init -q -b main");
        repo
    }

    /// With one commit, in which each file holds its own path.
    pub fn with(files: &[&str]) -> Self {
        let repo = Self::empty();
        for path in files {
            repo.write(path, path);
        }
        repo.commit();
        repo
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.place(path), content).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.place(path)).unwrap();
    }

    pub fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.head()
    }

    pub fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    pub fn git(&self, arguments: &str) -> String {
        self.feed(arguments, b"")
    }

    pub fn blob(&self, content: &[u8]) -> String {
        self.feed("hash-object -w --stdin", content)
    }

    /// A tree of `(mode, name, id)`, without the checks that git makes.
    pub fn tree(&self, entries: &[(&str, &[u8], &str)]) -> String {
        let mut bytes = Vec::new();
        for (mode, name, id) in entries {
            let id = gix_hash::ObjectId::from_hex(id.as_bytes()).unwrap();
            bytes.extend([mode.as_bytes(), b" ", name, b"\0", id.as_bytes()].concat());
        }
        self.feed("hash-object -w -t tree --literally --stdin", &bytes)
    }

    pub fn commit_tree(&self, tree: &str) {
        let commit = self.git(&format!("commit-tree -m change {tree}"));
        self.git(&format!("update-ref refs/heads/main {commit}"));
    }

    fn place(&self, path: &str) -> PathBuf {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn feed(&self, arguments: &str, input: &[u8]) -> String {
        let mut command = git_command();
        command.current_dir(self.root()).args(arguments.split(' '));
        let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(input).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success(), "git {arguments}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

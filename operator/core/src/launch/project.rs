//! `uv run`: a command in a Python project.

use std::collections::BTreeMap;

use super::flags::{Flags, Role};
use super::program::{below_plugin_root, is_among};
use super::{Ecosystem, Launch, environment, tables};

/// The command line of `uv run`.
pub(super) struct ProjectRun<'a> {
    pub flags: Flags<'a>,
    pub command: &'a [String],
}

impl<'a> ProjectRun<'a> {
    pub(super) fn read(program: &str, args: &'a [String]) -> Option<Self> {
        if program != "uv" {
            return None;
        }
        let mut flags = Flags::default();
        let rest = flags.read_subcommand(&tables::UV_RUN, "run", args)?;
        let command = flags.read(&tables::UV_RUN, rest);
        Some(Self { flags, command })
    }

    /// Whether uv installs only what the lock file names.
    pub(super) fn is_locked(&self) -> bool {
        (self.flags.has(Role::Locked) || self.has_flag("--no-sync")) && !self.leaves_the_project()
    }

    fn has_flag(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| is_among(&flag.name, names))
    }

    fn leaves_the_project(&self) -> bool {
        self.has_flag("--no-project") || self.command.first().is_some_and(|script| script.contains("://"))
    }

    pub(super) fn launch(self, env: &BTreeMap<String, String>) -> Option<Launch> {
        let working = self.flags.values(Role::Directory).last();
        let (directory, role) = match (self.flags.values(Role::Project).last(), working) {
            // uv reads a relative project from the working folder, so neither word alone names it.
            (Some(project), Some(_)) if below_plugin_root(project).is_none() => return None,
            (Some(project), _) => (project, Role::Project),
            (None, working) => (working?, Role::Directory),
        };
        if !is_in_the_plugin(directory) || self.command.is_empty() || self.leaves_the_project() {
            return None;
        }
        let mut options = self.flags.options(&[role, Role::Locked, Role::Module]);
        options.extend(environment::options(env, Ecosystem::Pypi));
        let module = self.flags.has(Role::Module).then(|| "-m".to_owned());
        let args = module.into_iter().chain(self.command.iter().cloned()).collect();
        Some(Launch::Project { directory: directory.to_owned(), args, options })
    }
}

fn is_in_the_plugin(directory: &str) -> bool {
    let relative = Some(directory).filter(|path| !path.is_empty() && !path.starts_with(['/', '\\', '~']));
    below_plugin_root(directory)
        .or(relative)
        .is_some_and(|path| !path.contains(['$', ':']) && path.split(['/', '\\']).all(|part| part != ".."))
}

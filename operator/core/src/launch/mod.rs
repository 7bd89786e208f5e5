//! What a command line starts, read from its text alone.
//!
//! [`understand`] names the one thing that a server's command line is, so that it can be pinned and
//! converted. [`reach`] and [`reach_of_script`] follow wrappers and shells to all that a line starts.
//! They know the forms that people write: a name built at run time, or a file that is run, goes past them.

mod container;
mod download;
mod environment;
mod flags;
mod package;
pub mod pin;
mod program;
mod project;
mod reach;
mod runner;
mod shell;
mod spec;
mod tables;
#[cfg(test)]
mod tests;
mod wrapper;

use std::collections::BTreeMap;

use container::ContainerRun;
pub use package::{Ecosystem, Package};
use project::ProjectRun;
pub use reach::{Reach, reach, reach_of_script};
use runner::PackageRun;

/// A program with its arguments and environment, as a server or an exec-form hook declares it.
/// Text may hold `${VAR}` placeholders.
#[derive(Debug, Clone, Copy)]
pub struct Invocation<'a> {
    pub command: &'a str,
    pub args: &'a [String],
    pub env: &'a BTreeMap<String, String>,
}

/// The one thing that an [`Invocation`] starts.
///
/// Each `options` holds the names of flags as written, then of variables. Values are left out,
/// because the URL of an index may hold a credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Launch {
    /// A runner such as `npx` or `uvx`, on one registry package.
    Package {
        package: Package,
        /// The command, when `-p`, `--from` or `--spec` names the package apart.
        bin: Option<String>,
        /// The server's own arguments.
        args: Vec<String>,
        /// What changes that which is installed or run. Empty for a plain launch.
        options: Vec<String>,
    },
    /// `uv run` in the plugin's own Python project.
    Project {
        /// As written.
        directory: String,
        /// The command and its arguments, or `-m` and a module with its arguments.
        args: Vec<String>,
        /// As for a package. `--frozen` and `--locked` are plain.
        options: Vec<String>,
    },
    /// `docker run` or `podman run`.
    Container {
        image: Package,
        /// The `-e` variables. One without a value is passed on from the client's environment.
        env: Vec<(String, Option<String>)>,
        args: Vec<String>,
        /// Ports, capabilities, mounts, the network, the entry point and the like.
        options: Vec<String>,
    },
    /// Anything else. That includes a runner given a git URL, a tarball, a local file, an alias, a
    /// placeholder, a shell string or several packages.
    Program,
}

/// Says what `invocation` is, without looking through wrappers or shells.
pub fn understand(invocation: &Invocation) -> Launch {
    let Invocation { command, args, env } = *invocation;
    let program = program::name(command);
    PackageRun::read(&program, args)
        .and_then(|run| run.launch(env))
        .or_else(|| ProjectRun::read(&program, args)?.launch(env))
        .or_else(|| ContainerRun::read(&program, args)?.launch())
        .unwrap_or(Launch::Program)
}

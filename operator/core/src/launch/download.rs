//! Commands that download code: installers, and a fetch whose result is then run.

use std::collections::BTreeSet;

use super::program::{base_name, is_among, unversioned};

/// Programs, their subcommands that download code, and the flags that hold those to a lock file.
const INSTALLERS: &[(&str, &str, &str)] = &[
    ("npm", "install i in add update up upgrade install-test it create", ""),
    ("pnpm yarn bun", "install i", "--frozen-lockfile --immutable"),
    ("pnpm yarn bun", "add update up upgrade create global", ""),
    ("pip", "install download wheel", "--require-hashes"),
    ("uv", "sync", "--frozen --locked"),
    ("uv", "add install upgrade", "--require-hashes"),
    ("pipx", "install inject upgrade upgrade-all reinstall", ""),
    ("poetry pdm pipenv conda mamba micromamba", "install add update create", ""),
    ("cargo gem bundle composer deno", "install binstall add update require", ""),
    ("go", "install get", ""),
    ("apt apt-get apk dnf yum zypper brew snap winget choco scoop", "install add upgrade", ""),
    ("git", "clone pull", ""),
    ("docker podman nerdctl docker-compose podman-compose", "pull build compose up", ""),
];

const FETCHERS: &str = "curl wget aria2c iwr irm invoke-webrequest invoke-restmethod";
const INTERPRETERS: &str = "sh bash zsh dash ksh ash fish source . python py node bun deno ruby perl php pwsh \
    powershell iex invoke-expression";

/// Whether the command installs code that no lock file names.
pub(super) fn installs(program: &str, args: &[String]) -> bool {
    let program = unversioned(program);
    let is_remote = |arg: &str| ["https://", "http://", "npm:", "jsr:"].iter().any(|scheme| arg.starts_with(scheme));
    let mut operands = args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-'));
    let is_special = match (program, operands.next(), operands.next()) {
        ("yarn", None, _) => args.is_empty(),
        ("npm", Some("init"), initializer) => initializer.is_some(),
        ("go", Some("run"), Some(module)) => module.contains('@'),
        ("deno", Some("run" | "x" | "serve"), Some(script)) | ("deno", Some(script), _) => is_remote(script),
        _ => false,
    };
    is_special
        || INSTALLERS.iter().any(|(programs, subcommands, locks)| {
            is_among(program, programs)
                && has_subcommand(args, subcommands)
                && !args.iter().any(|arg| is_among(arg, locks))
        })
}

/// A word after a flag may be its value or the subcommand, so it counts as both.
fn has_subcommand(args: &[String], subcommands: &str) -> bool {
    let mut may_be_value = false;
    for arg in args {
        if is_among(arg, subcommands) {
            return true;
        }
        let is_flag = arg.starts_with('-');
        if !is_flag && !may_be_value && !is_among(arg, "pip tool python") {
            break;
        }
        may_be_value = is_flag && !arg.contains('=');
    }
    false
}

/// What a script has fetched so far. Order stands in for data flow, which needs no model of pipes or variables.
#[derive(Default)]
pub(super) struct Fetched {
    /// The base name of every word of a fetch, since one of them is the file that it writes.
    names: BTreeSet<String>,
}

impl Fetched {
    /// Remembers the command, if it is a fetch. `files` are the targets of its redirections.
    pub(super) fn note(&mut self, program: &str, args: &[String], files: &[String]) {
        if is_among(program, FETCHERS) {
            let words = args.iter().chain(files).map(|word| base_name(word.rsplit('=').next().unwrap_or(word)));
            self.names.extend(words.map(str::to_owned));
        }
    }

    /// Whether the command runs something that was fetched. `has_text` says that its input is written out.
    pub(super) fn is_run_by(&self, program: &str, command: &str, args: &[String], has_text: bool) -> bool {
        if self.names.is_empty() {
            return false;
        }
        let is_fetched_file = |path: &str| self.names.contains(base_name(path));
        if !is_among(program, INTERPRETERS) && !is_among(unversioned(program), INTERPRETERS) {
            let is_path = command.contains(['/', '$']);
            return (args.is_empty() && is_computed(command)) || (is_path && is_fetched_file(command));
        }
        match args.iter().find(|arg| !arg.starts_with('-') || is_among(arg, "- -s --version -V")).map(String::as_str) {
            None | Some("-" | "-s" | "/dev/stdin") => !has_text,
            Some("--version" | "-V") => false,
            Some(script) => is_computed(script) || is_fetched_file(script),
        }
    }
}

/// Whether the word is the output of a command or a variable's value, and no path below one.
fn is_computed(word: &str) -> bool {
    let is_substitution = |(open, close)| word.starts_with(open) && word.ends_with(close);
    [("$(", ')'), ("<(", ')'), ("`", '`')].into_iter().any(is_substitution)
        || (word.starts_with('$') && !word.contains('/'))
}

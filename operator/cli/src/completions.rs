//! `plugate completions`, and the names under which kubectl calls this binary.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::{Exit, output};

/// Print the script that completes plugate's commands and flags in a shell.
///
/// For `kubectl plugate`, link this binary as kubectl-plugate and as kubectl_complete-plugate in a folder of your
/// PATH; kubectl's own completion then covers it.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  source <(plugate completions bash)
  plugate completions fish > ~/.config/fish/completions/plugate.fish")]
pub(crate) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> anyhow::Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "plugate", &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(Exit::Fine)
    }
}

/// `command` under the name that it was called by. `Err` if that was kubectl asking what may be typed next.
pub(crate) fn as_called(command: Command) -> Result<Command, ExitCode> {
    let words: Vec<OsString> = std::env::args_os().collect();
    match words.first().and_then(|program| Path::new(program).file_stem()?.to_str()) {
        Some("kubectl-plugate") => Ok(command.bin_name("kubectl plugate")),
        Some("kubectl_complete-plugate") => {
            let words: Vec<_> = words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
            Err(output::print(&offers(command, &words)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
        }
        _ => Ok(command),
    }
}

/// One offer on each line, and then Cobra's directive: 4 for nothing else, 0 to let the shell offer files.
fn offers(mut root: Command, words: &[String]) -> String {
    root.build();
    let (typed, before) = words.split_last().map_or(("", words), |(last, before)| (last.as_str(), before));
    let command = before.iter().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
    let long = |flag: &clap::Arg| flag.get_long().map(|name| format!("--{name}"));
    let is_last = |flag: &&clap::Arg| {
        let mut names = long(flag).into_iter().chain(flag.get_short().map(|letter| format!("-{letter}")));
        flag.get_action().takes_values() && names.any(|name| before.last() == Some(&name))
    };
    let values =
        |it: &clap::Arg| it.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect::<Vec<_>>();
    let mut offers: Vec<_> = match command.get_arguments().find(is_last) {
        Some(flag) => values(flag),
        None if typed.starts_with('-') => command.get_arguments().filter_map(long).collect(),
        None => {
            let commands = command.get_subcommands().map(|it| it.get_name().to_owned());
            commands.chain(command.get_positionals().flat_map(values)).collect()
        }
    };
    let directive = if offers.is_empty() { ":0\n" } else { ":4\n" };
    offers.retain(|offer| offer.starts_with(typed));
    offers.iter().flat_map(|offer| [offer, "\n"]).chain([directive]).collect()
}

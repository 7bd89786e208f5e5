//! The `plugate` binary: arguments and printing. The work is the engine's and the controller's.

mod accept;
mod build;
mod check;
mod cluster;
mod completions;
mod console;
mod diff;
mod fetching;
mod files;
mod gateway;
mod hook_run;
mod installs;
mod limits;
mod logging;
mod operator;
mod output;
mod policies;
mod preview;
mod progress;
mod readings;
mod report;
mod sbom;
mod search;
mod storage;
mod surroundings;
mod sync;
mod usage;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use plugate_api::Reason;

/// Serves AI-agent plugins only after someone has accepted all that they would run.
///
/// A plugin's inventory lists its hooks, servers, scripts and permissions. Read it with `plugate preview`,
/// commit its digest in a PluginInstall, and the operator serves the plugin for as long as the digest holds.
#[derive(Parser)]
#[command(version, after_long_help = "Exit codes: 0 fine, 1 error, 2 wrong usage, 3 refused.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Preview(preview::Preview),
    Lint(preview::Lint),
    Accept(accept::Accept),
    Check(check::Check),
    Search(search::Search),
    Console(console::Console),
    Build(build::Build),
    Operator(operator::Operator),
    Sync(sync::Sync),
    HookRun(hook_run::HookRun),
    Gateway(gateway::Gateway),
    Completions(completions::Completions),
}

/// How a command ended, from best to worst. clap exits with 2 for wrong usage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Fine,
    /// A hook denied a call, which clients take exit code 2 to mean.
    Blocked,
    Refused,
    Error,
}

impl Exit {
    /// For the reason of a Ready condition, or of a failure.
    fn of(reason: Reason) -> Self {
        match reason {
            Reason::Installed => Self::Fine,
            _ if reason.retries() => Self::Error,
            _ => Self::Refused,
        }
    }
}

fn main() -> ExitCode {
    let matches = match completions::as_called(Arguments::command()) {
        Ok(command) => command.get_matches(),
        Err(answered) => return answered,
    };
    match run(Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command) {
        Ok(Exit::Fine) => ExitCode::SUCCESS,
        Ok(Exit::Blocked) => ExitCode::from(2),
        Ok(Exit::Refused) => ExitCode::from(3),
        Ok(Exit::Error) => ExitCode::FAILURE,
        Err(error) => {
            output::error(&format!("{error:#}"));
            if error.is::<usage::Usage>() { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

fn run(command: Command) -> anyhow::Result<Exit> {
    // It fails only if a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Preview(command) => command.run().await,
            Command::Lint(command) => command.run().await,
            Command::Accept(command) => command.run().await,
            Command::Check(command) => command.run().await,
            Command::Completions(command) => command.run(Arguments::command()),
            Command::Search(command) => command.run().await,
            Command::Console(command) => command.run().await,
            Command::Build(command) => command.run().await,
            Command::Operator(command) => command.run().await,
            Command::Sync(command) => command.run().await,
            Command::HookRun(command) => command.run().await,
            Command::Gateway(command) => command.run().await,
        }
    });
    // A fetch that nobody waits for any more would hold the exit until its deadline.
    runtime.shutdown_background();
    exit
}

#[cfg(test)]
mod tests {
    use super::*;

    /// clap checks only the subcommand that is run, and only in a debug build.
    #[test]
    fn no_command_has_flags_that_clash() {
        Arguments::command().debug_assert();
    }
}

//! `plugate hook-run`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plugate_agent::hook::{self, Plugins, Workplace};

use crate::{Exit, output};

/// Run a plugin's hooks on one event, and print their verdict.
///
/// The event is JSON on standard input, as Claude Code sends it. Each hook that matches runs with a new, private
/// data folder, for 10 s unless it says otherwise and for 30 s at most. A guard that crashes, times out or cannot
/// be started denies. Whatever a hook leaves running is ended.
///
/// Hooks run in the plugin's folder. A guard that reads its rules from the project, such as hookify's, finds none
/// there and allows everything: give it --in-project.
#[derive(Args)]
#[command(after_long_help = r#"Examples:
  echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push -f"}}' |
    plugate hook-run examples/plugins/review-kit
  plugate hook-run --client hermes --synced /plugins

Exit codes: 2 if the hooks deny, as Claude Code expects, else 0. With --client hermes, always 0."#)]
pub(crate) struct HookRun {
    /// An unpacked oz0 artifact, or a plugin with hooks/hooks.json
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// DIR is a folder of `plugate sync`: run the hooks of all the plugins that it holds now
    #[arg(long)]
    synced: bool,

    /// Run the hooks in the event's `cwd`, as Claude Code does, not in the plugin's folder. Always so for Hermes
    #[arg(long)]
    in_project: bool,

    /// Whose event names, tool names and verdict to use
    #[arg(long, value_enum, default_value = "claude-code")]
    client: Client,
}

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    ClaudeCode,
    Hermes,
}

impl HookRun {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let plugins = if self.synced { Plugins::Synced(self.folder) } else { Plugins::One(self.folder) };
        let client = match self.client {
            Client::ClaudeCode => hook::Client::ClaudeCode,
            Client::Hermes => hook::Client::Hermes,
        };
        // Beside an agent, a hook looks at the project with commands such as `git status`.
        let is_in_project = self.in_project || client == hook::Client::Hermes;
        let workplace = if is_in_project { Workplace::Project } else { Workplace::Plugin };
        let reply = hook::run(plugins, client, workplace, io::stdin()).await;
        for remark in &reply.remarks {
            let _ = writeln!(io::stderr(), "{remark}");
        }
        // Exit code 1 would let the call through, so a verdict that cannot be printed blocks.
        let is_printed = output::print_json(&reply.verdict).is_ok();
        Ok(if reply.blocks || !is_printed { Exit::Blocked } else { Exit::Fine })
    }
}

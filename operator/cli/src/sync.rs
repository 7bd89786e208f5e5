//! `plugate sync`

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use plugate_agent::sync::{self, Options, Report, Undone};
use plugate_core::text::{escape, escape_json};
use plugate_core::{Target, gateway, set};
use plugate_sources::{AllowedHost, Url};
use serde_json::json;

use crate::Exit;
use crate::fetching::duration;
use crate::output::{self, BAD, BOLD, DIM, Format, GOOD, NOTE, Output};

const REPAIRS_SHOWN: usize = 10;

/// Make a folder equal to a plugin set, and point a client at it.
///
/// On a laptop, one command does it: the kubeconfig gives the namespace, the token and the operator's URL, and
/// the plugins are added to your client's own settings. --undo takes them out again.
///
/// In a pod, give --dir. The folder then also holds system settings that shut out every other source of
/// plugins: mount DIR/etc/CLIENT at /etc/CLIENT. Run it once in an init container, and with --watch beside
/// the agent.
///
/// Every download is checked against its digest, a new set replaces the old one in one step, and files that were
/// changed on disk are repaired. If the operator cannot be reached, the folder stays as it is until --max-stale.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate sync                            all of the namespace's installs, for Claude Code
  plugate sync reviewers --target codex   the PluginSet reviewers, for Codex
  plugate sync reviewers --target codex --undo
  plugate sync reviewers -n team-a --dir /plugins --watch --url https://plugate.plugate-system.svc:9090 \\
    --token-file /var/run/plugate/token --ca-file /var/run/plugate/ca.crt

Exit codes: 0 if the folder equals the set, 1 if it may not, 2 for wrong usage.")]
pub(crate) struct Sync {
    /// A PluginSet, or - for all of the namespace's own installs
    #[arg(value_name = "SET", default_value = set::IMPLICIT)]
    name: String,

    /// The set's namespace [default: the kubeconfig's]
    #[arg(short, long)]
    namespace: Option<String>,

    /// The client: claude-code, codex, hermes, zcode, agent-plugin or oz0. The installs must list it in `targets`
    #[arg(long, default_value = "claude-code")]
    target: Target,

    /// Keep running, and follow the set. What is withdrawn is gone within 5 s
    #[arg(long)]
    watch: bool,

    /// Withdraw everything once the operator has not answered for this long
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = staleness)]
    max_stale: Duration,

    /// Where the client reaches `plugate gateway`, if the set has proxied servers
    #[arg(long, value_name = "URL", default_value = gateway::URL, value_parser = gateway_url)]
    gateway_url: Url,

    /// Remove the folder, and what was added to the client's settings
    #[arg(long, conflicts_with = "watch")]
    undo: bool,

    #[command(flatten)]
    output: Output,

    /// Fill this folder, and leave your own settings alone [default: below ~/.local/share/plugate]
    #[arg(long, value_name = "DIR", help_heading = "In a pod")]
    dir: Option<PathBuf>,

    /// Where the client sees DIR, if that is another path
    #[arg(long, value_name = "PATH", requires = "dir", help_heading = "In a pod")]
    mount: Option<PathBuf>,

    /// The agent's home folder. Codex and Hermes need a link there, and ZCode its settings
    #[arg(long, value_name = "DIR", requires = "dir", help_heading = "In a pod")]
    home: Option<PathBuf>,

    /// The plugate binary that runs hooks for Hermes [default: a copy of this one, in the folder]
    #[arg(long, value_name = "PATH", help_heading = "In a pod")]
    runner: Option<PathBuf>,

    /// The operator [default: from the status of the set or of an install]
    #[arg(long, help_heading = "Reaching the operator")]
    url: Option<Url>,

    /// Use this bearer token and no kubeconfig. The file is read anew for each request
    #[arg(long, value_name = "FILE", requires_all = ["url", "namespace"], help_heading = "Reaching the operator")]
    token_file: Option<PathBuf>,

    /// Ask for a 10-minute token of this account [default: plugin-reader, if the kubeconfig has no token]
    #[arg(long, value_name = "NAME", conflicts_with = "token_file", help_heading = "Reaching the operator")]
    service_account: Option<String>,

    /// Trust these PEM certificates in the place of the system's
    #[arg(long, value_name = "FILE", help_heading = "Reaching the operator")]
    ca_file: Option<PathBuf>,

    /// Admit plain http for this host, as it is for loopback. Repeatable
    #[arg(long, value_name = "HOST[:PORT]", help_heading = "Reaching the operator")]
    allow_host: Vec<AllowedHost>,
}

impl Sync {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let options = Options {
            namespace: self.namespace,
            name: self.name,
            target: self.target,
            folder: self.dir,
            mount: self.mount,
            home: self.home,
            runner: self.runner,
            gateway: self.gateway_url,
            url: self.url,
            token_file: self.token_file,
            ca_file: self.ca_file,
            service_account: self.service_account,
            allowed_hosts: self.allow_host,
            watch: self.watch,
            max_stale: self.max_stale,
        };
        let format = self.output.format;
        if self.undo {
            let undone = sync::undo(&options).await?;
            match format {
                Format::Json => output::print_json(&serde_json::to_value(&undone)?)?,
                Format::Text => output::print(&undone_text(&undone))?,
            }
            return Ok(Exit::Fine);
        }
        let mut exit = Exit::Fine;
        let tell = |report: &Report| {
            // Withdrawals must go on when nobody reads the output any more.
            let _ = match (format, options.watch) {
                (Format::Json, true) => output::print(&format!("{}\n", escape_json(&json!(report).to_string()))),
                (Format::Json, false) => output::print_json(&json!(report)),
                (Format::Text, _) => output::print(&text(report)),
            };
            report.errors.iter().for_each(|error| output::error(error));
            if !options.watch && !report.errors.is_empty() {
                exit = Exit::Error;
            }
        };
        sync::run(&options, tell).await?;
        Ok(exit)
    }
}

/// A watch hears from the operator once a second at best.
fn staleness(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|limit| limit.as_secs() >= 2).ok_or("give 2s or more")
}

/// It is written into clients' settings, which would read a variable in it.
fn gateway_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        let is_bare = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
        is_bare && matches!(url.scheme(), "http" | "https") && !url.as_str().contains('$')
    };
    text.parse().ok().filter(is_plain).ok_or("give http://HOST:PORT/mcp, or the same with https")
}

fn undone_text(undone: &Undone) -> String {
    let mut lines = vec![match &undone.removed {
        Some(folder) => format!("Removed {}", folder.display()),
        None if undone.synced.is_empty() => "Nothing to undo: no such set was synced here".to_owned(),
        None => "Nothing to undo: no such set was synced here. To undo one that was:".to_owned(),
    }];
    for set in &undone.synced {
        lines.push(format!("  plugate sync {} -n {} --target {} --undo", set.name, set.namespace, set.target));
    }
    lines.iter().chain(&undone.notes).map(|line| escape(line).into_owned() + "\n").collect()
}

fn text(report: &Report) -> String {
    let mut out = String::new();
    if report.revision.is_none() && report.removed.is_empty() {
        return out;
    }
    let mut line = |style: anstyle::Style, label: &str, text: &str| {
        let _ = writeln!(out, "{style}{label:<10}{style:#} {}", escape(text));
    };
    for (style, label, names) in
        [(GOOD, "added", &report.added), (GOOD, "updated", &report.updated), (BAD, "removed", &report.removed)]
    {
        names.iter().for_each(|name| line(style, label, name));
    }
    report.repaired.iter().take(REPAIRS_SHOWN).for_each(|path| line(NOTE, "repaired", path));
    if report.repaired.len() > REPAIRS_SHOWN {
        line(NOTE, "repaired", &format!("and {} more", report.repaired.len() - REPAIRS_SHOWN));
    }
    for held in &report.held_back {
        line(NOTE, "held back", &format!("{}: {}: {}", held.install, held.reason, held.message));
    }
    for (secret, plugins) in &report.unset_secrets {
        line(NOTE, "not set", &format!("{secret}, for {}; set it where the client runs", plugins.join(", ")));
    }
    report.notes.iter().for_each(|note| line(NOTE, "note", note));
    report.settings.iter().for_each(|path| line(DIM, "settings", &path.to_string_lossy()));
    let (count, folder) = (report.plugins.len(), report.folder.display());
    let plugins = if count == 1 { "plugin" } else { "plugins" };
    let revision = report.revision.map_or_default(|revision| format!(" at {}", revision.short()));
    let summary = format!("{count} {plugins} of {}{revision} for {} in {folder}", report.set, report.target);
    line(BOLD, if report.errors.is_empty() { "synced" } else { "holding" }, &summary);
    out
}

//! `plugate gateway`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use plugate_agent::gateway::{self, Options};
use plugate_core::gateway::ADDRESS;

use crate::fetching::duration;
use crate::{Exit, output};

/// Serve the MCP servers of a folder's plugins at one endpoint, and keep their secrets from the agent.
///
/// It speaks Streamable HTTP at /mcp, and offers tools only. Each server gets the secrets that its inventory item
/// names, from this command's environment, and a local one runs in a sandbox.
///
/// A tool that appears or changes without a new acceptance is withheld, and one under the overlay's
/// requires_approval is called only after the client's user approves. Once a plugin has left the folder, its next
/// call is refused and its servers are stopped.
///
/// Of a set that has ever proxied a server, it serves only the proxied ones. Otherwise it serves all.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate gateway --dir /plugins --token-file /var/run/gateway/token --only-proxied
  plugate build installs.yaml --out plugins
  NOTES_TOKEN=… plugate gateway --dir plugins/default --token-file ~/.plugate-token")]
pub(crate) struct Gateway {
    /// A folder that `plugate sync` keeps, or DIR/NAMESPACE of `plugate build`
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,

    /// Where to listen. The connection is plain HTTP
    #[arg(long, value_name = "ADDR", default_value = ADDRESS)]
    listen: SocketAddr,

    /// The bearer token that clients must send. The file is read anew for each request
    #[arg(long, value_name = "FILE")]
    token_file: PathBuf,

    /// Serve nothing when the set has no proxied server, in the place of all
    #[arg(long)]
    only_proxied: bool,

    /// For the snapshots of tools and the plugins' data [default: below ~/.local/state/plugate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,

    /// Give every local server this variable too, such as HTTPS_PROXY. Repeatable
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,

    /// Let every local server write to this folder too, beside its plugin's own. Repeatable
    #[arg(long, value_name = "DIR")]
    allow_write: Vec<PathBuf>,

    /// Start local servers without Linux's Landlock. Each can then read the others' secrets, and the token
    #[arg(long, conflicts_with = "allow_write")]
    no_sandbox: bool,

    /// Answer requests for this host too, beside loopback and the address of --listen. Repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<String>,

    /// Cancel a call after this long, or after its server's own `timeout` if that is shorter
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    call_timeout: Duration,
}

impl Gateway {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let options = Options {
            folder: self.dir,
            listen: self.listen,
            token_file: self.token_file,
            only_moved: self.only_proxied,
            state: self.state_dir,
            passed: self.pass_env,
            writable: self.allow_write,
            is_sandboxed: !self.no_sandbox,
            hosts: self.allow_host,
            call_timeout: self.call_timeout,
            // Calls must go on when nobody reads the log any more.
            log: Arc::new(|line| drop(output::tell(&format!("{line}\n")))),
        };
        gateway::run(options).await?;
        Ok(Exit::Fine)
    }
}

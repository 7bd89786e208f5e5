//! The flags of every command that fetches.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use plugate_engine::Folders;
use plugate_sources::{AllowedHost, Config, HostRule, Limits};

#[derive(Args)]
#[command(next_help_heading = "Fetching")]
pub(crate) struct Fetching {
    /// Admit plain http for this host and, in the operator, a loopback or private address. Repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<AllowedHost>,

    /// Give up on a request after this long
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    fetch_timeout: Duration,

    /// Refuse a download that is larger
    #[arg(long, value_name = "SIZE", default_value = "512MiB")]
    max_download_size: ByteSize,

    /// Let a PluginInstall's source.folder name what is below DIR/NAMESPACE
    #[arg(long, value_name = "DIR")]
    folder_root: Option<PathBuf>,
}

impl Fetching {
    pub fn config(&self, rule: fn(Vec<AllowedHost>) -> HostRule) -> Config {
        let limits = Limits {
            timeout: self.fetch_timeout,
            download_bytes: self.max_download_size.as_u64(),
            ..Limits::default()
        };
        Config { limits, ..Config::new(rule(self.allow_host.clone())) }
    }

    pub fn folders(&self) -> Folders {
        self.folder_root.clone().map_or(Folders::Off, Folders::Below)
    }
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    plugate_engine::parse_duration(text)
        .filter(|duration| !duration.is_zero())
        .ok_or("give a duration such as 30s or 5m")
}

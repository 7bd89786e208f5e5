//! The flags of every command that fetches.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use plugate_engine::{Fetcher, Folders};
use plugate_sources::{AllowedHost, Config, HostRule, Mirror, Registries, Url};

use crate::limits::LimitFlags;

#[derive(Args)]
#[command(next_help_heading = "Fetching")]
pub(crate) struct Fetching {
    /// Admit plain http for this host and, in the operator, a loopback or private address. Repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<AllowedHost>,

    /// The npm registry [default: the public one, or on the command line the one that npm is set to]
    #[arg(long, value_name = "URL", env = "PLUGATE_NPM_REGISTRY", hide_env_values = true)]
    npm_registry: Option<Url>,

    /// The PyPI simple index, as pip's --index-url [default: the public one]
    #[arg(long, value_name = "URL", env = "PLUGATE_PYPI_INDEX", hide_env_values = true)]
    pypi_index: Option<Url>,

    /// The MCP Registry [default: the official one]
    #[arg(long, value_name = "URL", env = "PLUGATE_MCP_REGISTRY", hide_env_values = true)]
    mcp_registry: Option<Url>,

    /// Fetch URLs that start with PREFIX from REPLACEMENT instead. No digest changes. Repeatable
    #[arg(long, value_name = "PREFIX=REPLACEMENT")]
    mirror: Vec<Mirror>,

    /// Let a PluginInstall's source.folder name what is below DIR/NAMESPACE
    #[arg(long, value_name = "DIR")]
    folder_root: Option<PathBuf>,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Fetching {
    pub fn for_operator(&self, flux_hosts: Vec<AllowedHost>) -> Fetcher {
        Fetcher::new(self.config(HostRule::operator, None), flux_hosts)
    }

    /// With the person's own npm registry, and progress if they are watching.
    pub fn for_person(&self) -> Fetcher {
        let config = self.config(HostRule::command_line, plugate_sources::user_npm_registry(None));
        Fetcher::new(Config { progress: crate::progress::on_terminal(), ..config }, Vec::new())
    }

    fn config(&self, rule: fn(Vec<AllowedHost>) -> HostRule, own_npm: Option<Url>) -> Config {
        let public = Registries::default();
        let registries = Registries {
            npm: self.npm_registry.clone().or(own_npm).unwrap_or(public.npm),
            pypi: self.pypi_index.clone().unwrap_or(public.pypi),
            mcp: self.mcp_registry.clone().unwrap_or(public.mcp),
        };
        let limits = self.limits.limits();
        Config { limits, registries, mirrors: self.mirror.clone(), ..Config::new(rule(self.allow_host.clone())) }
    }

    pub fn folders(&self) -> Folders {
        self.folder_root.clone().map_or(Folders::Off, Folders::Below)
    }
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    plugate_engine::parse_duration(text)
        .filter(|duration| !duration.is_zero())
        .ok_or("give a duration in s, m or h, such as 30s or 24h")
}

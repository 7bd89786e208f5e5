//! `plugate search`

use std::fmt::Write as _;

use clap::Args;
use plugate_api::{Source, Spec};
use plugate_core::marketplace::Listed;
use plugate_core::{mcp_registry, text};
use plugate_engine::Fetcher;
use plugate_sources::Status;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::fetching::Fetching;
use crate::output::{self, BAD, BOLD, DIM, Format, NOTE, Output};
use crate::surroundings::Local;
use crate::{Exit, installs};

const DESCRIPTION_BYTES: usize = 100;
const NAME_COLUMN: usize = 48;

/// List a marketplace's plugins or the MCP Registry's servers, and whether each can be installed.
///
/// It asks no source but this one. `plugate preview` then reads one plugin and shows what it would run.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate search https://github.com/acme/marketplace
  plugate search https://github.com/acme/marketplace review
  plugate search mcp weather")]
pub(crate) struct Search {
    #[command(flatten)]
    query: Query,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    fetching: Fetching,
}

// The console takes the same fields from a URL.
#[derive(Args, Deserialize)]
pub(crate) struct Query {
    /// A marketplace, given as to `plugate preview`; or mcp for the MCP Registry
    source: String,

    /// Only what has this in its name or, in a marketplace, in its description
    text: Option<String>,

    /// A branch, tag or commit of the marketplace
    #[arg(long = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    reference: Option<String>,

    /// The subfolder that holds the marketplace
    #[arg(long)]
    path: Option<String>,

    /// Ask the MCP Registry for no more than this many
    #[arg(long, value_name = "COUNT", default_value_t = default_max_results())]
    #[serde(default = "default_max_results")]
    max_results: usize,
}

fn default_max_results() -> usize {
    200
}

pub(crate) struct Found {
    name: String,
    version: Option<String>,
    description: Option<String>,
    is_deprecated: bool,
    /// Why it cannot be installed.
    obstacle: Option<String>,
}

impl Found {
    pub fn json(&self) -> Value {
        json!({"name": self.name, "version": self.version, "description": self.description,
               "deprecated": self.is_deprecated, "installable": self.obstacle.is_none(), "reason": self.obstacle})
    }
}

impl Search {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let query = &self.query;
        let found = query.find(&self.fetching.for_person()).await?;
        if self.output.format == Format::Json {
            output::print_json(&found.iter().map(Found::json).collect())?;
            return Ok(Exit::Fine);
        }
        let mut out = table(&found);
        let next = if query.is_registry() {
            "mcp:NAME".to_owned()
        } else {
            format!("{} --plugin NAME", text::escape(&query.source))
        };
        let more = if query.may_have_more(&found) { " There may be more; raise --max-results." } else { "" };
        let _ = writeln!(out, "{DIM}{} found.{more} To see what one runs: plugate preview {next}{DIM:#}", found.len());
        output::print(&out)?;
        Ok(Exit::Fine)
    }
}

impl Query {
    fn is_registry(&self) -> bool {
        ["mcp", "mcp:"].contains(&self.source.as_str())
    }

    pub async fn find(&self, fetcher: &Fetcher) -> anyhow::Result<Vec<Found>> {
        if self.is_registry() { self.registry(fetcher).await } else { self.marketplace(fetcher).await }
    }

    pub fn may_have_more(&self, found: &[Found]) -> bool {
        self.is_registry() && found.len() >= self.max_results
    }

    async fn registry(&self, fetcher: &Fetcher) -> anyhow::Result<Vec<Found>> {
        let listed = fetcher.sources.search_mcp_registry(self.text.as_deref(), self.max_results).await?;
        let found = listed.into_iter().map(|listed| {
            let field = |key: &str| listed.server[key].as_str().map(String::from);
            let deleted = (listed.status == Status::Deleted).then(|| "the registry has deleted it".to_owned());
            let cause = deleted.or(mcp_registry::can_install(&listed.server).err());
            Found {
                name: field("name").unwrap_or_default(),
                version: field("version"),
                description: field("description"),
                is_deprecated: listed.status == Status::Deprecated,
                obstacle: cause.map(|cause| format!("the server cannot be installed: {cause}")),
            }
        });
        Ok(found.collect())
    }

    async fn marketplace(&self, fetcher: &Fetcher) -> anyhow::Result<Vec<Found>> {
        let (source, version) = installs::source(&self.source)?;
        let source = Source { path: self.path.clone(), ..source };
        let intent =
            installs::nameless(&Spec { source, reference: self.reference.clone().or(version), ..Spec::default() });
        let wanted = self.text.as_deref().unwrap_or_default().to_lowercase();
        let matches =
            |it: &Listed| it.description.iter().chain([&it.name]).any(|text| text.to_lowercase().contains(&wanted));
        let listing = fetcher.visit(&intent, &Local::default(), Instant::now()).listing(matches).await?;
        let found = listing.into_iter().map(|listed| Found {
            obstacle: listed.entry.err().map(|error| error.to_string()),
            name: listed.name,
            version: listed.version,
            description: listed.description,
            is_deprecated: false,
        });
        Ok(found.collect())
    }
}

fn table(found: &[Found]) -> String {
    let shown = |raw: &str, bytes| text::escape(&text::cut(raw, bytes)).into_owned();
    let rows: Vec<_> = found
        .iter()
        .map(|it| (shown(&it.name, 200), shown(it.version.as_deref().unwrap_or_default(), 24), it))
        .collect();
    let names = rows
        .iter()
        .map(|(name, ..)| name.chars().count())
        .filter(|width| *width <= NAME_COLUMN)
        .max()
        .unwrap_or_default();
    let versions = rows.iter().map(|(_, version, _)| version.chars().count()).max().unwrap_or_default();
    let mut out = String::new();
    for (name, version, found) in rows {
        let description = found.description.as_deref().and_then(|text| text.lines().next()).unwrap_or_default();
        let deprecated = if found.is_deprecated { format!("{NOTE}deprecated:{NOTE:#} ") } else { String::new() };
        let _ = writeln!(
            out,
            "{BOLD}{name:names$}{BOLD:#}  {version:versions$}  {deprecated}{}",
            shown(description, DESCRIPTION_BYTES)
        );
        if let Some(obstacle) = &found.obstacle {
            let _ = writeln!(out, "  {BAD}{}{BAD:#}", shown(obstacle, 400));
        }
    }
    out
}

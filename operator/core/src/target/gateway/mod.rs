//! What `plugate gateway` is told about a set's servers, and what changes in a plugin when they move behind it.
//!
//! The gateway calls the function `drop` of the server `db` of the plugin `kit` `kit_db__drop`. Clients reach it
//! through one more plugin, so each name that they give a moved tool is the old one with `plugate_gateway__` in it.

mod entry;
mod hooks;
mod matchers;
mod routing;
mod rules;
mod servers;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::entry::entry;
pub use self::routing::{Moved, Refusal, Routed};
pub use super::tools::spelled;
use crate::{Digest, Target, placeholder};

/// The plugin that holds a client's one entry for the gateway, and the name of that entry.
pub const PLUGIN: &str = "plugate";
pub const SERVER: &str = "gateway";
/// Clients read the gateway's token from this variable.
pub const TOKEN: &str = "PLUGATE_GATEWAY_TOKEN";
/// The request header in which the entry lists the [`Server::id`]s that it was written for.
pub const HEADER: &str = "Plugate-Servers";
pub const ADDRESS: &str = "127.0.0.1:7391";
pub const URL: &str = "http://127.0.0.1:7391/mcp";
/// The file of a [`Catalog`]. No install and no plugin of Codex can have this name.
pub const CATALOG: &str = ".gateway.json";

/// What clients make of those two names. No function that the gateway offers may hold it.
pub const RESERVED: &str = "plugate_gateway";
const INSERT: &str = "plugate_gateway__";
/// MCP's bound on a tool's name. Claude Code and Codex hold the name with their prefix to it.
const NAME_BYTES: usize = 128;

/// The servers of a folder's plugins.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// The client, if the folder is for one.
    pub target: Option<Target>,
    pub plugins: Vec<Listed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    pub inventory: Digest,
    /// The plugin's folder, relative to the catalog's.
    pub root: String,
    pub servers: Vec<Server>,
}

/// An accepted server, written from the same carrier as its inventory item.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub name: String,
    /// `PLUGIN_SERVER`, which with `__` starts the name of each of its tools.
    pub id: String,
    /// Whether the set has taken it from the client.
    #[serde(default)]
    pub moved: bool,
    pub reach: Reach,
    /// The variables that it reads.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<String>,
    /// Those of them that are named or used as credentials, and not as settings.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub credentials: BTreeSet<String>,
    /// The functions that a person must approve.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub approvals: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

/// Each `${NAME}` in its texts is one of the [`Server::secrets`], or the plugin's root or data folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    Local {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
    },
    Remote {
        url: String,
        headers: BTreeMap<String, String>,
    },
    /// Why the gateway cannot take it.
    Unfit(String),
}

/// `text` with the value of each placeholder that `values` has. A value is never searched for more.
pub fn fill(text: &str, values: &BTreeMap<String, String>) -> String {
    placeholder::replace(text, |found| values.get(found.name).cloned())
}

/// Whether one name could be a tool of both servers, in a client that writes `-` as `_`.
pub fn overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|id| format!("{}__", id.replace('-', "_")));
    one.starts_with(&other) || other.starts_with(&one)
}

impl Catalog {
    /// The longest name of a tool that reaches the model, and the hooks, unchanged.
    pub fn longest_name(&self) -> usize {
        match self.target {
            Some(Target::ClaudeCode | Target::Zcode) => NAME_BYTES - "mcp__plugin_".len() - INSERT.len(),
            Some(Target::Codex | Target::Hermes) => NAME_BYTES - "mcp__".len() - INSERT.len(),
            Some(Target::Oz0 | Target::AgentPlugin) | None => NAME_BYTES,
        }
    }
}

impl Target {
    /// Whether the client writes each `-` of a tool's name as `_`, and keeps all plugins' servers in one map.
    pub fn loses_dashes(self) -> bool {
        matches!(self, Self::Codex | Self::Hermes)
    }

    /// Orchestrator Zero's nodes run the servers outside a session themselves.
    pub fn uses_gateway(self) -> bool {
        self != Self::Oz0
    }
}

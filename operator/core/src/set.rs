//! The index of a plugin set: what the operator serves and `plugate sync` makes a folder equal to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Target, gateway};

/// Stands in a URL for the set of all of a namespace's own installs. No object can have this name.
pub const IMPLICIT: &str = "-";

/// `GET /sets/NAMESPACE/NAME/TARGET/index.json`. Each artifact is beside it, as `HEX.tar.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Index {
    pub namespace: String,
    /// The `PluginSet`'s, or [`IMPLICIT`].
    pub name: String,
    pub target: Target,
    /// The set's one revision, the same for every target.
    pub revision: Digest,
    /// Sorted by name. No two names differ only in letter case.
    pub plugins: Vec<Member>,
    pub held_back: Vec<HeldBack>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// The plugin's own name.
    pub name: String,
    /// `NAMESPACE/NAME` of its `PluginInstall`.
    pub install: String,
    pub inventory: Digest,
    /// Of the artifact.
    pub digest: Digest,
    pub size: u64,
    /// The variables that must be set where the client runs.
    pub secrets: Vec<String>,
    /// Its MCP servers, for a gateway. The artifact lacks those that are moved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<gateway::Server>,
}

/// An install that the set picks and does not deliver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HeldBack {
    /// NAMESPACE/NAME of the PluginInstall.
    pub install: String,
    /// Why, in a stable word.
    pub reason: String,
    /// The cause and the mend.
    pub message: String,
}

impl Index {
    /// The servers that the client reaches through the gateway.
    pub fn moved(&self) -> impl Iterator<Item = &gateway::Server> {
        self.plugins.iter().flat_map(|member| &member.servers).filter(|server| server.moved)
    }

    /// What clients call the marketplace of this set. The prefix keeps it clear of their reserved names.
    pub fn marketplace(&self) -> String {
        match self.name.as_str() {
            IMPLICIT => format!("plugate-{}", self.namespace),
            name => format!("plugate-{}-{}", self.namespace, name.replace('.', "-")),
        }
    }
}

//! `PluginSet`: the plugins that one group of agents gets.

#![expect(clippy::duplicated_attributes, reason = "clippy takes the columns' equal types for repeats")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{CustomResource, KubeSchema};
use plugate_core::set::HeldBack;
use plugate_core::{Digest, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Condition;

/// The installs to deliver together. Where two hold plugins of one name, the one picked first is delivered.
#[derive(CustomResource, KubeSchema, Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "plugate.dev",
    version = "v1alpha1",
    kind = "PluginSet",
    doc = "Accepted plugins, of this namespace and of those that share theirs, which `plugate sync` delivers to agents as one.",
    namespaced,
    status = "SetStatus",
    shortname = "pset",
    category = "plugate",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Members", type_ = "integer", json_path = ".status.summary.members"),
    printcolumn(name = "Held back", type_ = "integer", json_path = ".status.summary.heldBack"),
    printcolumn(name = "Revision", type_ = "string", json_path = ".status.summary.revision"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct SetSpec {
    /// PluginInstalls of this namespace. An entry with no name and no selector picks them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500))]
    pub installs: Vec<Pick>,

    /// PluginInstalls of other namespaces, whose spec.shareWith selects this one. An entry with no name and no
    /// selector picks all that its namespace offers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500))]
    pub imports: Vec<Import>,

    /// How agents reach the members' MCP servers. Direct, the default: each client starts them itself. Proxy:
    /// through `plugate gateway`, which alone gets their secrets. With an install's guardedServers, its servers
    /// that hold secrets go that way in either mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp_mode: Option<McpMode>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum McpMode {
    Direct,
    Proxy,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    /// The name of one PluginInstall.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub name: Option<String>,

    /// Picks PluginInstalls by their labels. With a name as well, both must match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,

    /// Takes only these parts of each plugin: a kind such as skill, command, agent, mcp or hook, or one part
    /// such as mcp:docs. Without it, the whole plugin is taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 200), inner(length(max = 253)))]
    pub parts: Option<Vec<String>>,

    /// For these installs, in the place of spec.mcpMode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp_mode: Option<McpMode>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// The namespace that offers the installs.
    #[schemars(length(min = 1, max = 63))]
    pub namespace: String,
    #[serde(flatten)]
    pub pick: Pick,
}

/// A report. What is served is worked out anew for every request, and never waits for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetStatus {
    /// The last generation of the spec that was resolved; -1 before the first.
    pub observed_generation: i64,
    /// Ready once the set is served, whatever is held back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Changes whenever a member comes, goes or changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Digest>,
    /// Where the set is served. TARGET/index.json and TARGET/marketplace.json are below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// What `kubectl get` prints. Its counts are whole where the lists are cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<SetSummary>,
    /// The installs that are delivered; the first 150.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<SetMember>,
    /// The installs that are picked and not delivered; the first 40.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_back: Vec<HeldBack>,
    /// The names of the secrets that must be set where the agents run; the first 100.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// The names of those that must be set where `plugate gateway` runs; the first 100.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gateway_secrets: Vec<String>,
    /// The set as OCI images, if the operator publishes them. The condition Published says whether they are current.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<SetImage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetImage {
    /// The kind of client that it is for.
    pub target: Target,
    /// Its reference, with tag and digest. Mount it at /plugins.
    pub image: String,
    /// The revision of the set that it holds.
    pub revision: Digest,
}

impl Default for SetStatus {
    fn default() -> Self {
        Self {
            observed_generation: crate::UNOBSERVED,
            conditions: Vec::new(),
            revision: None,
            url: None,
            summary: None,
            members: Vec::new(),
            held_back: Vec::new(),
            secrets: Vec::new(),
            gateway_secrets: Vec::new(),
            images: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetSummary {
    /// How many installs are delivered.
    pub members: i64,
    /// How many are held back.
    pub held_back: i64,
    /// The revision, shortened.
    pub revision: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetMember {
    /// NAMESPACE/NAME of the PluginInstall.
    pub install: String,
    /// The plugin's own name.
    pub plugin: String,
    /// The installed revision.
    pub revision: String,
    /// The accepted inventory.
    pub inventory: Digest,
    /// The targets that the install builds, and so the ones that it is delivered to.
    pub targets: Vec<Target>,
    /// Its MCP servers that agents reach through `plugate gateway`; the first 8.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proxied: Vec<String>,
}

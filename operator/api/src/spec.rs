//! What a team commits.
//!
//! No field has a default in the schema: the API server would write it into the object, and Argo CD
//! would show that as drift.

#![expect(clippy::duplicated_attributes, reason = "clippy takes the columns' equal types for repeats")]

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{CustomResource, KubeSchema};
use plugate_core::{Object, Review, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Status;

/// What floats, as the plugin wrote it, and what it is locked to.
pub type Pins = BTreeMap<String, String>;

/// The plugin to install, and the inventory that was accepted for it.
#[derive(CustomResource, KubeSchema, Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "plugate.dev",
    version = "v1alpha1",
    kind = "PluginInstall",
    doc = "An AI-agent plugin, which is served only while the digest of all that it would run is the accepted one.",
    namespaced,
    status = "Status",
    shortname = "pin",
    category = "plugate",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Revision", type_ = "string", json_path = ".status.summary.revision"),
    printcolumn(name = "Inventory", type_ = "string", json_path = ".status.summary.inventory"),
    printcolumn(name = "Served", type_ = "string", json_path = ".status.installed.revision", priority = 1),
    printcolumn(name = "Candidate", type_ = "string", json_path = ".status.candidate.inventory.digest", priority = 1),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("!has(self.guardedServers) || !self.guardedServers || has(self.harnessExtras) && self.harnessExtras")
        .message("guardedServers needs harnessExtras: true"),
    validation = Rule::new("!has(self.updates) || self.updates != 'Follow' || !has(self.ref) || !self.ref.matches('(^|@)(sha1:|sha256:)?([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$')")
        .message("updates: Follow cannot move a ref that holds a commit; give the bare branch or tag, or use updates: Report")
)]
pub struct Spec {
    /// Where the plugin is.
    #[x_kube(validation = Rule::new("[has(self.git), has(self.oci), has(self.archive), has(self.npm), has(self.mcpRegistry), has(self.configMap), has(self.folder), has(self.flux)].exists_one(set, set)")
        .message("set exactly one of source.git, oci, archive, npm, mcpRegistry, configMap, folder and flux"))]
    #[x_kube(validation = Rule::new("!has(self.git) || self.git.matches('^ *(?i)((https?|ssh)://|[a-z0-9._-]+@[^/:]+:)')")
        .message("source.git is an https:// or ssh:// URL, such as https://github.com/acme/review-kit"))]
    #[x_kube(validation = Rule::new("!has(self.git) || !self.git.matches('(?i)https?://[^/]*@|://[^/]*:[^/]*@')")
        .message("source.git may hold no user or password; put them in a Secret and name it in source.secretRef"))]
    #[x_kube(validation = Rule::new("!has(self.flux) || self.flux.matches('^(GitRepository|OCIRepository|Bucket|ExternalArtifact)/[a-z0-9.-]+$')")
        .message("source.flux is KIND/NAME of this namespace, KIND being GitRepository, OCIRepository, Bucket or ExternalArtifact"))]
    #[x_kube(validation = Rule::new("!has(self.path) || !self.path.matches('(^|/)[.][.](/|$)')")
        .message("source.path may not hold '..'; name the folder from the root of the source"))]
    pub source: Source,

    /// For git: a branch, a tag, a whole commit ID, or NAME@COMMIT, which installs that commit and watches
    /// NAME for updates; by default the remote's HEAD. For oci: a tag, a digest or TAG@DIGEST. For npm: a
    /// version, a range, a tag or RANGE@VERSION. For mcpRegistry: a version. For the others: the sha256 digest
    /// of the content. A bare name is resolved once.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub reference: Option<String>,

    /// The digest of the inventory that was reviewed, from status.candidate or `plugate preview`. Nothing is
    /// served without it, and removing it withdraws the plugin at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    #[x_kube(validation = Rule::new("self == '' || self.matches('^sha256:[0-9a-fA-F]{64}$')")
        .message("give the whole digest, sha256: and 64 hex digits, from status.candidate.inventory.digest; the INVENTORY column shortens it"))]
    pub accept_inventory: Option<String>,

    /// What floats in the plugin or its marketplace entry, and what that is locked to, such as
    /// "npm:@acme/notes@^1": "1.4.0". With the ref, it lets a rebuilt cluster reach the same inventory. Copy it
    /// from status.candidate.pins.
    #[serde(default, skip_serializing_if = "Pins::is_empty")]
    #[schemars(extend("maxProperties" = 300))]
    pub pins: Pins,

    /// The artifacts to build; by default claude-code. An error for one target refuses the plugin for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub targets: Vec<Target>,

    /// The fields of an oz0-plugin.yaml overlay (name, version, description, import, requires, skip, tools,
    /// agents, hooks), laid over the plugin's own: maps merge, scalars replace, and skip and approvals unite.
    /// An entry of skip, such as mcp:jira or hook:Stop, must match a part of the plugin.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub overlay: Object,

    /// Lets the plugin's hooks see every harness session on Orchestrator Zero, and its agents start its
    /// servers themselves. It is an item of the inventory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub harness_extras: bool,

    /// Gives sessions that an outside event started the servers that hold secrets, each in a sandbox of its
    /// own. It needs harnessExtras, and is an item of the inventory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guarded_servers: bool,

    /// All, the default, makes every change to a prompt need a new acceptance. Executable lets prompts change
    /// as long as nothing of the plugin runs locally.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,

    /// Report, the default, shows a newer revision as the candidate and installs nothing. Follow installs it
    /// if its inventory is the accepted one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updates: Option<Updates>,

    /// How often the source is asked for a newer revision, such as 30s or 1h. The default is 10m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32))]
    #[x_kube(validation = Rule::new("self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')")
        .message("interval is a duration of at least 1s in the units s, m and h, such as 10m"))]
    pub interval: Option<String>,

    /// Selects, by their labels, the namespaces whose PluginSets may import this install; {} selects all. It
    /// only offers: nothing is delivered to a namespace that does not ask.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share_with: Option<LabelSelector>,

    /// Fetch and install nothing. What is served stays served for as long as it is accepted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspend: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// The URL of a git repository, over https or ssh.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub git: Option<String>,

    /// An OCI artifact or image, such as ghcr.io/acme/review-kit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub oci: Option<String>,

    /// The https URL of a zip or a tar.gz.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub archive: Option<String>,

    /// An npm package, such as @acme/review-kit, or its URL on a private registry. A release must be seven
    /// days old.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub npm: Option<String>,

    /// The name of a server in the MCP Registry, such as io.github.acme/notes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub mcp_registry: Option<String>,

    /// A ConfigMap in this namespace that holds an archive, the files of a small plugin (with __ for / in
    /// their keys), or Markdown rules, which become skills.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub config_map: Option<String>,

    /// A Flux source in this namespace, as KIND/NAME, such as GitRepository/plugins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 300))]
    pub flux: Option<String>,

    /// A folder below FOLDER_ROOT/NAMESPACE on the operator's disk. It needs the operator's --folder-root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub folder: Option<String>,

    /// The subfolder that holds the plugin or the marketplace; by default the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub path: Option<String>,

    /// The name of the entry to install from the marketplace at the path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub plugin: Option<String>,

    /// A Secret in this namespace with Flux's key names, such as username and password, bearerToken, identity
    /// and known_hosts, .dockerconfigjson or ca.crt. It is sent only to the origin that the source names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<SecretRef>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct SecretRef {
    /// The name of the Secret.
    #[schemars(length(max = 253), pattern(r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Updates {
    #[default]
    Report,
    Follow,
}

/// The API server keeps unknown keys, so that a misspelt `skip` is an error and is not pruned away.
fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "x-kubernetes-map-type": "atomic",
    })
}

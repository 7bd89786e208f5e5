//! `PluginPolicy`: the platform team's limits on what namespaces may be served.
//!
//! It has no status: each install that it denies says so in its own.

#![expect(clippy::duplicated_attributes, reason = "clippy takes the columns' equal types for repeats")]

mod schema;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{CustomResource, KubeSchema};
use plugate_core::inventory::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::schema::tighten;

const DIGEST: &str = "^sha256:[0-9a-fA-F]{64}$";
const COMMIT: &str = "^([0-9a-fA-F]{40}|sha256:[0-9a-fA-F]{64})$";

/// The rules. An install must pass every policy that selects its namespace.
#[derive(CustomResource, KubeSchema, Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "plugate.dev",
    version = "v1alpha1",
    kind = "PluginPolicy",
    doc = "Limits and revocations for the plugins of the namespaces that it selects. What it denies is not served, accepted or not.",
    shortname = "ppol",
    category = "plugate",
    printcolumn(name = "Namespaces", type_ = "string", json_path = ".spec.namespaceSelector", priority = 1),
    printcolumn(name = "Sources", type_ = "string", json_path = ".spec.allow.sources", priority = 1),
    printcolumn(name = "Message", type_ = "string", json_path = ".spec.message"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.allow) || has(self.forbid) || has(self.revoke)")
    .message("a policy needs at least one of allow, forbid and revoke"))]
pub struct PolicySpec {
    /// Selects namespaces by their labels. Without it, the policy holds for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,

    /// Ends the message of every denial: why the policy exists, or whom to ask.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 300))]
    pub message: Option<String>,

    /// Lists outside which everything is denied. An absent list allows all, and an empty one nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<Allow>,

    /// What no plugin and no PluginInstall may have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forbid: Option<Forbid>,

    /// What is known to be bad. It is withdrawn at once, with no request to its source, suspended or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoke: Option<Revoke>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allow {
    /// Where plugins may come from, each with all that is below it: HOST[:PORT][/PATH] such as github.com/acme,
    /// npm:@acme, mcp:io.github.acme, configMap:, folder: or flux:. It also holds for redirects, a marketplace
    /// entry's source and bundles. A git commit must then be on a branch or tag of its repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1000), inner(length(max = 512)))]
    pub sources: Option<Vec<String>>,

    /// The hosts that MCP servers may be at, such as mcp.acme.com, or *.acme.com for all below acme.com.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1000), inner(length(max = 255)))]
    pub mcp_hosts: Option<Vec<String>>,

    /// The inventory digests that are approved. A namespace's own acceptInventory is still needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 10000), inner(pattern(DIGEST)))]
    pub inventories: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forbid {
    /// Kinds of inventory item, such as hook or unknown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub kinds: Vec<Kind>,

    /// Items that download code which no digest or exact version names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpinned: bool,

    /// Control, bidi and invisible characters in an item's declaration or in a script.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden_characters: bool,

    /// updates: Follow.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follow: bool,

    /// review: Executable.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable_review: bool,

    /// The opt-in harnessExtras.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub harness_extras: bool,

    /// The opt-in guardedServers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guarded_servers: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revoke {
    /// Inventory digests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10000), inner(pattern(DIGEST)))]
    pub inventories: Vec<String>,

    /// Sources, written as in allow.sources. Scheme, port, subdomain, letter case and .git make no difference.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 512)))]
    pub sources: Vec<String>,

    /// Plugin names: the manifest's, the marketplace entry's or the overlay's, in any letter case. Each is
    /// whole, with no wildcard and no @MARKETPLACE.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(min = 1, max = 253)))]
    pub plugins: Vec<String>,

    /// Whole git commit IDs, or the sha256 digests that are the revisions of images and archives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10000), inner(pattern(COMMIT)))]
    pub commits: Vec<String>,

    /// The sha256 digests of files, under any name, in a plugin or in its bundles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10000), inner(pattern(DIGEST)))]
    pub files: Vec<String>,

    /// Packages that a plugin starts or is, in all versions or in one: npm:@acme/notes, npm:notes@1.4.0,
    /// pypi:notes==1.4.0 or oci:ghcr.io/acme/notes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 10000), inner(length(max = 512)))]
    pub packages: Vec<String>,

    /// The hosts of MCP servers, written as in allow.mcpHosts. Each covers its subdomains too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 255)))]
    pub mcp_hosts: Vec<String>,
}

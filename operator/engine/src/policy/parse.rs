//! One `PluginPolicy`, parsed.

use std::collections::HashSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use plugate_api::{Forbid, PolicySpec};
use plugate_core::launch::{Ecosystem, Package};
use plugate_core::{Digest, Float};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Labels;
use super::place::{Hosts, Place};

/// The API server gives it to every namespace, so it is known without asking.
pub(super) const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Debug)]
pub struct Policy {
    pub(super) name: String,
    /// Changes with the name and the spec.
    pub(super) id: Digest,
    pub(super) message: Option<String>,
    selector: Selector,
    pub(super) needs_labels: bool,
    /// An error denies all.
    pub(super) terms: Result<Terms, String>,
}

#[derive(Debug)]
pub(super) struct Terms {
    pub allowed_sources: Option<Vec<Place>>,
    pub allowed_hosts: Option<Vec<Hosts>>,
    pub allowed_inventories: Option<HashSet<Digest>>,
    pub forbid: Forbid,
    pub inventories: HashSet<Digest>,
    pub sources: Vec<Place>,
    /// In lower case, as are the commits.
    pub plugins: HashSet<String>,
    pub commits: HashSet<String>,
    pub files: HashSet<Digest>,
    pub packages: Vec<Package>,
    pub hosts: Vec<Hosts>,
}

impl Policy {
    /// It never fails: a policy that cannot be read denies, in every namespace if its selector is the fault.
    pub fn parse(name: &str, spec: &Value) -> Self {
        let written = Option::<LabelSelector>::deserialize(&spec["namespaceSelector"]).map(Option::unwrap_or_default);
        let selector = written.map_err(|error| error.to_string()).and_then(|written| {
            let expressions = written.match_expressions.iter().flatten().map(|expression| &expression.key);
            let mut keys = written.match_labels.iter().flat_map(Labels::keys).chain(expressions);
            let needs_labels = keys.any(|key| key != NAME_LABEL);
            Ok((Selector::try_from(written.clone()).map_err(|error| error.to_string())?, needs_labels))
        });
        let terms = selector.as_ref().map_err(|cause| format!("namespaceSelector: {cause}")).and_then(|_| terms(spec));
        let (selector, needs_labels) = selector.unwrap_or_default();
        let message = spec["message"].as_str().map(str::to_owned);
        Self {
            name: name.to_owned(),
            id: Digest::of_json(&json!([name, spec])),
            message,
            selector,
            needs_labels,
            terms,
        }
    }

    pub(super) fn selects(&self, labels: &Labels) -> bool {
        self.selector.matches(labels)
    }

    pub(super) fn limits_sources(&self) -> bool {
        self.terms.as_ref().is_ok_and(|terms| terms.allowed_sources.is_some())
    }
}

fn terms(spec: &Value) -> Result<Terms, String> {
    // A rule that is misspelt, or newer than this program, must not pass for one that is unset.
    let mut unknown = Vec::new();
    let parsed = serde_ignored::deserialize(spec, |path| unknown.push(path.to_string().replace("?.", "")));
    let PolicySpec { allow, forbid, revoke, .. } = parsed.map_err(|error| error.to_string())?;
    if !unknown.is_empty() {
        return Err(format!("it has no field {}", unknown.join(", ")));
    }
    let (allow, revoke) = (allow.unwrap_or_default(), revoke.unwrap_or_default());
    Ok(Terms {
        allowed_sources: allow.sources.map(|list| each("allow.sources", &list, Place::parse)).transpose()?,
        allowed_hosts: allow.mcp_hosts.map(|list| each("allow.mcpHosts", &list, Hosts::parse)).transpose()?,
        allowed_inventories: allow.inventories.map(|list| each("allow.inventories", &list, digest)).transpose()?,
        forbid: forbid.unwrap_or_default(),
        inventories: each("revoke.inventories", &revoke.inventories, digest)?,
        sources: each("revoke.sources", &revoke.sources, Place::parse)?,
        plugins: each("revoke.plugins", &revoke.plugins, plugin)?,
        commits: each("revoke.commits", &revoke.commits, commit)?,
        files: each("revoke.files", &revoke.files, digest)?,
        packages: each("revoke.packages", &revoke.packages, package)?,
        hosts: each("revoke.mcpHosts", &revoke.mcp_hosts, Hosts::parse)?,
    })
}

fn each<T, All: FromIterator<T>>(
    rule: &str,
    list: &[String],
    parse: fn(&str) -> Result<T, &'static str>,
) -> Result<All, String> {
    // The entry is not quoted: every tenant reads the message, and a malformed URL can hold a password.
    let numbered = |(index, text): (usize, &String)| parse(text).map_err(|fault| format!("{rule}[{index}] {fault}"));
    list.iter().enumerate().map(numbered).collect()
}

fn digest(text: &str) -> Result<Digest, &'static str> {
    text.to_ascii_lowercase().parse().map_err(|_| "is not sha256: and 64 hex digits")
}

fn commit(text: &str) -> Result<String, &'static str> {
    let is_whole = text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) || digest(text).is_ok();
    is_whole.then(|| text.to_ascii_lowercase()).ok_or("is not a whole commit ID or a sha256 digest")
}

/// A pattern or `NAME@MARKETPLACE` would match no name, and so revoke nothing.
fn plugin(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && !text.contains(['*', '?', '@']);
    is_name.then(|| text.to_lowercase()).ok_or("is not a plugin's whole name; leave out wildcards and @MARKETPLACE")
}

fn package(text: &str) -> Result<Package, &'static str> {
    match Float::from_key(text) {
        Some(Float::Package(it)) if it.version.is_none() || it.is_exact() || it.ecosystem == Ecosystem::Oci => Ok(it),
        _ => Err("is not npm:NAME, pypi:NAME or oci:IMAGE with no version or an exact one"),
    }
}

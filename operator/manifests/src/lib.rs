//! PluginInstalls as the text that people keep in git: reading it, and writing acceptances into it.

mod edit;
mod name;
mod positions;
mod scalar;
#[cfg(test)]
mod tests;

use anyhow::anyhow;
use plugate_core::limits::{Limit, Size};
use plugate_core::text::yaml_hint;
use plugate_core::yaml;
use serde_json::Value;

pub use self::edit::{Fields, edit};
pub use self::name::{DEFAULT_NAMESPACE, NamespacedName, is_object_name};
pub use self::positions::lines;
pub use self::scalar::scalar;

const LEVELS: usize = 64;
/// What aliases may repeat: 25 nodes and 1,600 bytes in each of 10,000 installs.
const REPEATED_NODES: usize = 250_000;
const REPEATED_BYTES: usize = 16 << 20;

/// Every document of a YAML or JSON text, and the items of a `List`.
pub fn parse(text: &str) -> anyhow::Result<Vec<Value>> {
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options(text)).map_err(|error| {
        let near = error.location().map_or_default(|at| format!("near line {}, ", at.line()));
        match yaml::exceeded(&error) {
            Some(Limit::Nesting) => anyhow!("{near}it nests deeper than the limit of {LEVELS} levels; flatten it"),
            Some(_) => anyhow!(
                "its YAML aliases repeat more than the limit of {REPEATED_NODES} nodes or {}; use fewer, or split the file",
                Size(REPEATED_BYTES as u64)
            ),
            None => anyhow!("{}{}", error.render_with_formatter(&serde_saphyr::UserMessageFormatter), yaml_hint(text)),
        }
    })?;
    let flatten = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(flatten).collect())
}

/// The default budget is for one small document, and a fleet's file has thousands. What is written out costs no more
/// than its text, so only nesting and what aliases repeat are bounded.
fn options(text: &str) -> serde_saphyr::Options {
    serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: LEVELS,
            // These two count over all documents. Without aliases, a byte makes fewer than two of either.
            max_nodes: 2 * text.len() + REPEATED_NODES,
            max_total_scalar_bytes: 2 * text.len() + REPEATED_BYTES,
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: REPEATED_NODES },
    }
}

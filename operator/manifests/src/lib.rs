//! PluginInstalls as the text that people keep in git: reading it, and writing acceptances into it.

mod edit;
mod name;
mod positions;
mod scalar;
#[cfg(test)]
mod tests;

use anyhow::anyhow;
use plugate_core::text::yaml_hint;
use serde_json::Value;

pub use self::edit::{Fields, edit};
pub use self::name::{DEFAULT_NAMESPACE, NamespacedName, is_object_name};
pub use self::positions::lines;
pub use self::scalar::scalar;

/// Every document of a YAML or JSON text, and the items of a `List`.
pub fn parse(text: &str) -> anyhow::Result<Vec<Value>> {
    // The default budget is for one small document, and a fleet's file has thousands.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_documents: 1_000_000, max_events: 50_000_000, max_nodes: 20_000_000 },
    };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        anyhow!("{}{}", error.render_with_formatter(&serde_saphyr::UserMessageFormatter), yaml_hint(text))
    })?;
    let flatten = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(flatten).collect())
}

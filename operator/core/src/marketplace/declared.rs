//! The fields of an entry that shape its plugin.

use serde_json::Value;

use super::quote;
use crate::Object;
use crate::read::{DESCRIPTIVE, HARMLESS};

/// Ours: present when the entry's source is the marketplace's own folder.
pub(crate) const AT_ROOT: &str = "atRoot";
/// Present only when it is false.
pub(crate) const STRICT: &str = "strict";

/// The fields of a manifest that declare parts.
pub(crate) const PARTS: [&str; 16] = [
    "agents",
    "binaries",
    "channels",
    "commands",
    "dependencies",
    "experimental",
    "hooks",
    "lspServers",
    "mcpServers",
    "monitors",
    "outputStyles",
    "settings",
    "skills",
    "themes",
    "userConfig",
    "workflows",
];

/// What places an entry in its list and says where to fetch it.
const LISTING: [&str; 6] = ["source", "category", "tags", "relevance", "headers", "headersHelper"];

/// Whether a field counts only where the plugin has no manifest of its own.
pub(crate) fn describes(key: &str) -> bool {
    DESCRIPTIVE.contains(&key) || HARMLESS.contains(&key)
}

pub(super) fn of(entry: &Value, at_root: bool, notices: &mut Vec<String>) -> Result<Object, String> {
    let (mut declared, mut unknown) = (Object::new(), Vec::new());
    for (key, value) in entry.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let is_kept = match key.as_str() {
            STRICT => !value.as_bool().ok_or("`strict` must be true or false")?,
            key if LISTING.contains(&key) => false,
            key if key == "name" || PARTS.contains(&key) || describes(key) => true,
            key => {
                unknown.push(key);
                false
            }
        };
        declared.extend(is_kept.then(|| (key.clone(), value.clone())));
    }
    if !unknown.is_empty() {
        let unknown = quote(&unknown.join(", "));
        notices.push(format!("does not carry over: the marketplace entry's {unknown}: the format has no such field"));
    }
    declared.extend(at_root.then(|| (AT_ROOT.to_owned(), true.into())));
    Ok(declared)
}

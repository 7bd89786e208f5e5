//! ZCode loads the plugin folders that its configuration lists.

use serde_json::json;

use super::{Layout, Set};
use crate::home::Entry;

pub(super) fn describe(set: &Set, out: &mut Layout) {
    let folders: Vec<_> = set.plugins.iter().map(|plugin| json!(plugin.path)).collect();
    out.put_json("etc/zcode/config.json", &json!({"plugins": {"enabled": true, "dirs": folders}}));
    out.wiring.entries.push(Entry::key(&["plugins"], "enabled", true.into()));
    out.wiring.entries.extend(folders.into_iter().map(|folder| Entry::item(&["plugins", "dirs"], folder)));
}

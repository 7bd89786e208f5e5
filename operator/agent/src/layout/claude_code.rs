//! Claude Code reads a directory marketplace in place.

use plugate_core::Object;
use serde_json::json;

use super::{CURRENT, Layout, Set};
use crate::home::{CLAUDE_MARKETPLACES, Entry};

pub(super) fn describe(set: &Set, out: &mut Layout) {
    let name = &set.marketplace;
    let entries = set.plugins.iter().map(|it| json!({"name": it.name, "source": format!("./plugins/{}", it.name)}));
    let catalog = json!({"name": name, "owner": {"name": "plugate"}, "plugins": entries.collect::<Vec<_>>()});
    out.put_json(&format!("{CURRENT}/.claude-plugin/marketplace.json"), &catalog);

    let source = json!({"source": "directory", "path": set.path});
    let settings = json!({
        "extraKnownMarketplaces": {name: {"source": source}},
        "strictKnownMarketplaces": [source],
        "enabledPlugins": set.ids().map(|id| (id, true.into())).collect::<Object>(),
        "disableSideloadFlags": true,
        "strictPluginOnlyCustomization": true,
    });
    out.put_json("etc/claude-code/managed-settings.json", &settings);

    out.wiring.entries.push(Entry::key(&[CLAUDE_MARKETPLACES], name, json!({"source": source})));
    out.wiring.entries.extend(set.ids().map(|id| Entry::key(&["enabledPlugins"], &id, true.into())));
}

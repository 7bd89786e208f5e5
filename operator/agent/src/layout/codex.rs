//! Codex loads plugins only from its cache, so the set has the form of one marketplace's part of that cache.

use anyhow::{Context, Result};
use plugate_core::names::HOOKS;
use plugate_core::{Files, Object, Target};
use serde_json::{Value, json};
use shell_words::quote;
use toml_edit::ser::to_string_pretty as toml;

use super::{CURRENT, Layout, Plugin, Set, is_name};
use crate::home::Entry;

pub(super) fn root(name: &str, files: &Files) -> Result<String> {
    let version = Target::Codex.version_of(files).filter(|version| is_name(version));
    let version = version.with_context(|| format!("the artifact of {name} has no version that can name a folder"))?;
    Ok(format!("{CURRENT}/{name}/{version}"))
}

pub(super) fn describe(set: &Set, out: &mut Layout) -> Result<()> {
    let name = &set.marketplace;
    let entries = set.plugins.iter().map(|plugin| {
        let path = plugin.path.replacen(&set.path, ".", 1);
        json!({"name": plugin.name, "source": {"source": "local", "path": path}})
    });
    let catalog = json!({"name": name, "plugins": entries.collect::<Vec<_>>()});
    out.put_json(&format!("{CURRENT}/.agents/plugins/marketplace.json"), &catalog);

    let (source, enabled) = (json!({"source_type": "local", "source": set.path}), json!({"enabled": true}));
    let plugins: Object = set.ids().map(|id| (id, enabled.clone())).collect();
    // A person's own settings beat config.toml, and lose to managed_config.toml.
    out.put("etc/codex/config.toml", toml(&json!({"marketplaces": {name: source}, "plugins": plugins}))?);
    out.put("etc/codex/managed_config.toml", toml(&json!({"plugins": plugins}))?);
    let allowed = json!({name: {"source": "local", "path": set.path}});
    let requirements = json!({
        "allow_managed_hooks_only": true,
        "marketplaces": {"restrict_to_allowed_sources": true, "allowed_sources": allowed},
    });
    out.put("etc/codex/requirements.toml", toml(&requirements)?);

    let mut hooks = Object::new();
    for plugin in &set.plugins {
        add_hooks(plugin, &mut hooks).with_context(|| format!("cannot read the hooks of {}", plugin.name))?;
    }
    if !hooks.is_empty() {
        out.wiring.advice = Some("Codex skips a plugin's hooks until you trust them with /hooks");
    }
    out.put_json("etc/codex/hooks.json", &json!({"hooks": hooks}));

    out.wiring.link = Some((format!("plugins/cache/{name}"), set.path.clone()));
    out.wiring.entries.push(Entry::key(&["marketplaces"], name, source));
    out.wiring.entries.extend(set.ids().map(|id| Entry::key(&["plugins"], &id, enabled.clone())));
    Ok(())
}

/// A plugin's own hooks wait for a person's trust, and a pod has no person. System hooks do not, but get no variables.
fn add_hooks(plugin: &Plugin, all: &mut Object) -> Result<()> {
    let variables = format!(
        "export PLUGIN_ROOT={root} CLAUDE_PLUGIN_ROOT={root} PLUGIN_DATA={data} CLAUDE_PLUGIN_DATA={data}; \
         mkdir -p \"$PLUGIN_DATA\"\n",
        root = quote(&plugin.path),
        data = format_args!("\"${{CODEX_HOME:-$HOME/.codex}}\"/plugins/data/{}", quote(plugin.name)),
    );
    let Some(events) = plugin.json(HOOKS)?.remove("hooks") else { return Ok(()) };
    for (event, groups) in serde_json::from_value::<Object>(events)? {
        let mut groups: Vec<Value> = serde_json::from_value(groups)?;
        for handler in groups.iter_mut().filter_map(|group| group.get_mut("hooks")?.as_array_mut()).flatten() {
            if let Some(Value::String(command)) = handler.get_mut("command") {
                command.insert_str(0, &variables);
            }
        }
        if let Value::Array(listed) = all.entry(event).or_insert(json!([])) {
            listed.extend(groups);
        }
    }
    Ok(())
}

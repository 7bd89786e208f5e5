//! Hermes has no plugin that holds skills, servers and hooks, so each goes where Hermes looks for its kind.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use plugate_core::names::{HERMES_FRAGMENT, PLUGIN_DATA, PLUGIN_ROOT};
use plugate_core::target::LONGEST_TIMEOUT;
use plugate_core::text::each_text;
use plugate_core::{File, Object};
use serde::Deserialize;
use serde_json::json;

use super::{CURRENT, Layout, Plugin, RUNNER, Set};
use crate::home::{Entry, yaml_line};
use crate::hook::HERMES_EVENTS;

/// Below the home folder, since the mount may be read-only.
const DATA: &str = ".local/share/plugate-data";
/// How long a first turn may wait for the servers' tools. By default it goes without them after 1.5 s.
const DISCOVERY_SECONDS: u64 = 30;

#[derive(Deserialize, Default)]
#[serde(default)]
struct Fragment {
    mcp_servers: Object,
    hooks: Vec<String>,
}

pub(super) fn describe(set: &Set, out: &mut Layout) -> Result<()> {
    let (mut servers, mut events, mut skills) = (Object::new(), Vec::new(), BTreeMap::new());
    for plugin in &set.plugins {
        let name = plugin.name;
        ensure!(!plugin.path.contains("${"), "Hermes would read a variable in {}; rename it", plugin.path);
        let fragment: Fragment = serde_json::from_value(plugin.json(HERMES_FRAGMENT)?.into())
            .with_context(|| format!("cannot read {HERMES_FRAGMENT} of {name}"))?;
        events.extend(fragment.hooks);
        for (server, mut settings) in fragment.mcp_servers {
            if servers.contains_key(&server) {
                out.notes.push(format!("the server {server} of {name} is left out: another plugin's has that name"));
            } else {
                each_text(&mut settings, &mut |text| fill(text, plugin, out));
                servers.insert(server, settings);
            }
        }
        for (path, file) in plugin.files.iter().filter_map(|(path, file)| Some((path.strip_prefix("skills/")?, file))) {
            if let Some(skill) = path.strip_suffix("/SKILL.md")
                && let Some(other) = skills.insert(skill, name)
            {
                out.notes.push(format!("{other} and {name} both have the skill {skill}, and Hermes lists only one"));
            }
            let text = str::from_utf8(file.bytes()).ok().filter(|text| path.ends_with(".md") && text.contains("${"));
            let filled = text.map(|text| File::new(fill(text, plugin, out), file.executable()));
            out.files.insert(format!("{CURRENT}/skills/{name}/{path}"), filled.unwrap_or_else(|| file.clone()));
        }
    }

    // One command for the whole set, so that a running Hermes follows every change to it.
    let own_runner = format!("{}/{RUNNER}", set.place.mount);
    let words = [set.place.runner.unwrap_or(&own_runner), "hook-run", "--client=hermes", "--synced", set.place.mount];
    // Hermes lets the call through when its own time runs out, so the runner's must run out first.
    let hook = json!({"command": shell_words::join(words), "timeout": 2 * LONGEST_TIMEOUT.as_secs()});
    let mut hooks = Object::new();
    for (event, _) in HERMES_EVENTS {
        let is_used = events.iter().any(|used| used == event);
        // A managed list replaces the person's, so even an empty one shuts out other hooks.
        hooks.insert(event.into(), Vec::from_iter(is_used.then(|| hook.clone())).into());
        if is_used {
            out.needs_runner = set.place.runner.is_none();
            out.wiring.entries.push(Entry::item(&["hooks", event], hook.clone()));
            out.wiring.advice = Some("Hermes asks once whether to run these hooks; with no terminal, it skips them");
        }
    }
    out.wiring.link = Some((format!("skills/{}", set.marketplace), format!("{}/skills", set.path)));
    out.wiring.entries.extend(servers.iter().map(|(name, it)| Entry::key(&["mcp_servers"], name, it.clone())));
    if !servers.is_empty() {
        // A chat starts no server, not even the system's, unless the home's own settings name one.
        out.wiring.beside_system.push(Entry::key(&["mcp_servers"], "plugate", json!({"enabled": false})));
    }
    let config = json!({
        "mcp_servers": servers,
        "mcp_discovery_timeout": DISCOVERY_SECONDS,
        "hooks": hooks,
        "hooks_auto_accept": true,
        "plugins": {"enabled": []},
    });
    out.put("etc/hermes/config.yaml", format!("{config:#}").lines().map(|line| yaml_line(line) + "\n").collect());
    Ok(())
}

fn fill(text: &str, plugin: &Plugin, out: &mut Layout) -> String {
    let (placeholder, data) = (format!("${{{PLUGIN_DATA}}}"), format!("{DATA}/{}", plugin.name));
    let filled = text.replace(&placeholder, &format!("${{HOME}}/{data}"));
    if text.contains(&placeholder) {
        out.wiring.folders.insert(data);
    }
    filled.replace(&format!("${{{PLUGIN_ROOT}}}"), &plugin.path)
}

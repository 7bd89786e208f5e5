//! The plugin for Orchestrator Zero: one manifest beside its files. `docs/oz0.md` has the schema.

mod agents;
mod grants;
mod hooks;
mod leftovers;
mod limits;
mod matcher;
mod names;
mod servers;
mod skills;
mod values;
mod yaml;

pub use self::hooks::{DEFAULT_TIMEOUT, LONGEST_TIMEOUT};

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::names::Names;
use super::{Rendered, fields};
use crate::plugin::{Carrier, Prompt};
use crate::{Error, Object, Plugin, Warning, overlay, text};

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    limits::check_overlay(plugin)?;
    let mut draft = Draft::new(plugin);
    let mut tools = draft.servers()?;
    let names = Names::new(plugin, &tools);
    let harness = harness(plugin, &tools);
    let agents = draft.agents(&names)?;
    let skills = draft.skills()?;
    let hooks = draft.hooks(&names, &agents, &mut tools)?;
    draft.leftovers();

    let mut out = draft.out;
    out.tools = tools.keys().cloned().collect();
    let (about, requires) = (&plugin.about, &plugin.overlay.requires);
    out.secrets.extend(requires.secrets.iter().cloned());
    let mut manifest = fields(json!({
        "apiVersion": overlay::API_VERSION,
        "name": about.name,
        "version": about.version,
        "description": description(&plugin.description),
        "import": {"format": about.format, "format_version": about.format_version, "untrusted": true},
        "requires": {"oz0": requires.oz0, "platforms": requires.platforms, "secrets": out.secrets},
        "harness": harness,
        "hooks": hooks,
    }));
    // These are not pruned, because an agent's empty list of tools is a limit.
    let parts = [("tools", tools), ("agents", agents), ("skills", skills)];
    manifest.extend(parts.into_iter().filter(|(_, map)| !map.is_empty()).map(|(key, map)| (key.into(), map.into())));
    out.put(overlay::FILE, yaml::document(&manifest))?;
    Ok(out)
}

/// The artifact while it is written. Each sibling module adds the methods for one kind of part.
struct Draft<'a> {
    plugin: &'a Plugin,
    out: Rendered,
    /// The hooks and servers in the manifest that start in the plugin's folder.
    processes: Vec<&'a Carrier>,
    /// The prompts in the manifest.
    prompts: Vec<&'a Prompt>,
}

impl<'a> Draft<'a> {
    fn new(plugin: &'a Plugin) -> Self {
        Self { plugin, out: Rendered::without_prompts(plugin), processes: Vec::new(), prompts: Vec::new() }
    }

    fn lose_prompt(&mut self, prompt: &Prompt, why: impl std::fmt::Display) {
        self.out.warnings.push(Warning::lost(prompt.place.clone(), prompt.label(), why));
    }

    /// Reports something of a prompt that carries over without it.
    fn lose_of_prompt(&mut self, prompt: &Prompt, what: &str, why: &str) {
        self.out.warnings.push(Warning::lost(prompt.place.clone(), format_args!("{what} of {}", prompt.label()), why));
    }

    /// Reports something of a hook or a server that carries over without it.
    fn lose_of_carrier(&mut self, carrier: &Carrier, what: &str, why: &str) {
        let what = format!("{what} of {}", carrier.label());
        self.out.warnings.push(Warning::lost(carrier.place.clone(), what, why));
    }
}

const NO_FIELD: &str = "the manifest has no field for it";

/// The servers that harness sessions run, which only the install can ask for.
fn harness(plugin: &Plugin, servers: &Object) -> Value {
    let options = &plugin.options;
    let with_secrets = servers.iter().filter(|(_, tool)| tool.get("secrets").is_some()).map(|(id, _)| id);
    json!({
        "mcp_servers": options.harness_extras.then(|| Vec::from_iter(servers.keys())),
        "guarded_servers": options.guarded_servers.then(|| BTreeSet::from_iter(with_secrets)),
    })
}

/// Listings show it to people and to models, so nothing in it stays hidden.
fn description(fields: &Object) -> Option<String> {
    let written = fields.get("description")?.as_str()?.trim();
    (!written.is_empty()).then(|| text::escape(written).into_owned())
}

/// The first of `name`, `name-2`, `name-3` and so on that is free.
fn numbered(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut candidate, mut suffix) = (name.to_owned(), 1);
    while is_taken(&candidate) {
        suffix += 1;
        candidate = format!("{name}-{suffix}");
    }
    candidate
}

/// Why a carrier refuses the whole plugin, with the way to install the rest.
fn refusal(carrier: &Carrier, cause: &str) -> String {
    let (place, label) = (&carrier.place, carrier.label());
    format!("{place}: {label} {cause}; add \"{label}\" to the overlay's skip to leave it out")
}

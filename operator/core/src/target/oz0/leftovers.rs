//! All that is no server, hook, agent or skill: reported, and taken out of the files.

use std::collections::{HashMap, HashSet};

use super::{Draft, NO_FIELD};
use crate::inventory::Kind;
use crate::plugin::{Carrier, Component, Format, Prompt, Role};
use crate::target::live;
use crate::{Place, Warning, paths};

/// What becomes of the files of a carrier that does not carry over.
#[derive(Clone, Copy)]
enum Remains {
    Stay,
    /// A hook or a server may reach them by a path that it builds, and would break without them.
    StayForProcesses,
    /// They stay only if the manifest names them.
    Go,
}

impl<'a> Draft<'a> {
    pub(super) fn leftovers(&mut self) {
        let plugin = self.plugin;
        let kept: HashMap<_, _> = self.prompts.iter().map(|prompt| (prompt.label(), *prompt)).collect();
        let mut gone: Vec<&str> = Vec::new();
        for carrier in live(plugin) {
            let prompt = carrier.part.as_ref().and_then(|part| kept.get(part)).copied();
            let Some((why, remains)) = loss(carrier, prompt) else { continue };
            self.out.lose(carrier, why);
            if matches!((remains, self.processes.is_empty()), (Remains::Go, _) | (Remains::StayForProcesses, true)) {
                gone.extend(carrier.files.iter().map(String::as_str));
            }
        }
        for style in plugin.prompts.iter().filter(|prompt| prompt.component == Component::OutputStyle) {
            self.lose_prompt(style, "a node has no output styles");
        }
        gone.extend(self.themes());

        let named = self.processes.iter().flat_map(|carrier| &carrier.files);
        let prompts = self.prompts.iter().filter_map(|prompt| prompt.path.as_ref());
        let schemas = plugin.overlay.agents.values().flat_map(|it| it.input_schema.iter().chain(&it.output_schema));
        let needed: HashSet<_> =
            named.chain(prompts).chain(schemas).filter_map(|path| paths::resolve("", path)).collect();
        for path in gone.into_iter().filter(|path| !needed.contains(*path)) {
            self.out.files.remove(path);
        }
    }

    /// Reports the themes, which are neither carriers nor prompts, and returns their files.
    fn themes(&mut self) -> Vec<&'a str> {
        let (plugin, files) = (self.plugin, &self.plugin.tree.files);
        if plugin.about.format != Format::ClaudeCode {
            return Vec::new();
        }
        let default = vec![Component::Theme.default_folder().to_owned()];
        let places: HashSet<_> = plugin.layout.get(&Component::Theme).unwrap_or(&default).iter().collect();
        let is_named = |path: &str| places.contains(&path.to_owned());
        let is_theme = |path: &&str| path.ends_with(".json") && (is_named(path) || is_named(paths::parent(path)));
        let themes = files.keys().filter(|path| !plugin.withheld.contains(*path)).map(String::as_str).filter(is_theme);
        let themes: Vec<_> = themes.collect();
        for path in &themes {
            let what = format!("theme:{}", paths::stem_and_extension(path).0);
            self.out.warnings.push(Warning::lost(Place::file(*path), what, "a node has no themes"));
        }
        themes
    }
}

/// Why a carrier does not carry over, or `None` if it is written or was reported with its part.
/// `prompt` is the one that it goes with, if that carries over.
fn loss(carrier: &Carrier, prompt: Option<&Prompt>) -> Option<(&'static str, Remains)> {
    Some(match (&carrier.role, carrier.kind) {
        (Role::Server(_) | Role::Hook, _) => return None,
        (Role::InPrompt, _) => (loss_in(prompt?, carrier)?, Remains::Stay),
        (Role::Bundle(_), _) => ("a node does not unpack MCP bundles", Remains::Go),
        (Role::Module(_), _) => ("the hook runner runs commands, not hook modules", Remains::Go),
        (Role::Workflow(_), _) => ("a node runs no workflows", Remains::Go),
        (Role::Files, _) if prompt.is_some() => return None,
        (Role::Files, Kind::Bin) if carrier.part.is_some() => ("its skill is left out", Remains::StayForProcesses),
        (Role::Files, Kind::Bin) => ("bin/ is on no session's PATH", Remains::StayForProcesses),
        (Role::Files, Kind::Dependency) => ("a node does not install the packages of package.json", Remains::Stay),
        (Role::Files, _) => ("it is for another client", Remains::StayForProcesses),
        (Role::Config { .. }, kind) => (loss_of_config(kind), Remains::Stay),
        (Role::Listed, Kind::Workflow) => ("only Claude Code runs a plugin's evals and tests", Remains::Stay),
        (Role::Listed, _) => (NO_FIELD, Remains::Stay),
    })
}

fn loss_of_config(kind: Kind) -> &'static str {
    match kind {
        Kind::Lsp => "a node runs no LSP servers",
        Kind::Monitor => "a node runs no monitors",
        Kind::Option => "nobody is asked for userConfig values; one that a server's environment reads is a secret",
        Kind::Permission => "a node has no channels",
        _ => NO_FIELD,
    }
}

/// The other fields of a prompt were written or reported with it.
fn loss_in(prompt: &Prompt, carrier: &Carrier) -> Option<&'static str> {
    let is_shell =
        carrier.kind == Kind::Shell || carrier.kind == Kind::Unknown && carrier.id == prompt.label() + "/shell";
    match carrier.kind {
        _ if is_shell => Some("a node runs no shell in a prompt, so the line stays text"),
        _ if prompt.is_native_agent() => None,
        Kind::Hook => Some("the hook runner takes the hooks of a whole plugin, not those of one prompt"),
        Kind::Mcp => Some("tools belong to a whole plugin, not to one prompt"),
        _ => None,
    }
}

//! A plugin as a client gets it when some servers of its set, its own or others', are behind the gateway.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use super::matchers::Budget;
use super::{PLUGIN, Server, spelled};
use crate::plugin::{Carrier, Role, Standing};
use crate::target::tools::{Renaming, authors_name};
use crate::target::{live, unpacked};
use crate::{Plugin, Target, text};

/// A server that the set takes from the client.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Moved {
    pub plugin: String,
    pub name: String,
    /// The [`Server::id`].
    pub id: String,
}

/// Why a server must not move: something in a plugin names it, and could mean another thing afterwards.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub server: Moved,
    pub cause: String,
}

#[derive(Debug)]
pub struct Routed {
    /// Without its moved servers.
    bare: Plugin,
    /// The same with the new names of all moved tools.
    renamed: Plugin,
    /// Whether any artifact differs from the plugin's own.
    pub is_changed: bool,
    /// At most one for each server.
    pub refusals: Vec<Refusal>,
}

/// The state of one plugin's rewriting. Sibling modules add the methods for hooks and for rules.
pub(super) struct Router<'a> {
    pub moved: &'a [Moved],
    pub renaming: Renaming,
    pub has_codex: bool,
    pub budget: Budget,
    pub is_changed: bool,
    /// The part that is being rewritten.
    pub part: String,
    refusals: Vec<Refusal>,
}

impl Moved {
    pub fn of(plugin: &str, server: &Server) -> Self {
        Self { plugin: plugin.to_owned(), name: server.name.clone(), id: server.id.clone() }
    }

    /// What Claude Code starts its tools' names with before the move.
    pub(super) fn prefix(&self) -> String {
        format!("mcp__plugin_{}__", self.id)
    }

    /// What Claude Code calls the server itself before the move.
    pub(super) fn full_name(&self) -> String {
        format!("plugin:{}:{}", self.plugin, self.name)
    }
}

impl Routed {
    pub fn for_target(&self, target: Target) -> &Plugin {
        if names_tools(target) { &self.renamed } else { &self.bare }
    }
}

/// Hermes's hooks get the old names from `plugate hook-run`, and Agent Plugins has no guards.
fn names_tools(target: Target) -> bool {
    matches!(target, Target::ClaudeCode | Target::Codex | Target::Zcode)
}

impl Plugin {
    /// Render the result, and take the inventory of the whole: nothing in it runs that the whole does not.
    pub fn routed(&self, moved: &[Moved], targets: &BTreeSet<Target>) -> Routed {
        let own = Vec::from_iter(moved.iter().filter(|it| it.plugin == self.about.name));
        let bare = self.without(&own);
        let mut router = Router {
            moved,
            renaming: Renaming::of(self),
            has_codex: targets.contains(&Target::Codex),
            budget: Budget::default(),
            is_changed: !own.is_empty(),
            part: String::new(),
            refusals: Vec::new(),
        };
        let mut renamed = bare.clone();
        if targets.iter().copied().any(names_tools) {
            router.rewrite(&mut renamed);
        }
        Routed { bare, renamed, is_changed: router.is_changed, refusals: router.refusals }
    }

    fn without(&self, own: &[&Moved]) -> Self {
        let is_moved = |name: &str| own.iter().any(|it| it.name == name);
        let leaves = |carrier: &Carrier| matches!(&carrier.role, Role::Server(server) if is_moved(&server.name));
        let mut bare = self.clone();
        // The gateway starts a bundle's server from the same artifact.
        bare.tree.files.extend(live(self).filter(|it| leaves(it)).filter_map(|it| unpacked(self, it)).flatten());
        bare.carriers.retain(|carrier| !leaves(carrier));
        let servers = self.gateway_servers().into_iter();
        let (gone, kept): (Vec<_>, Vec<_>) = servers.partition(|server| is_moved(&server.name));
        let is_read = |servers: &[Server], secret: &String| servers.iter().any(|it| it.secrets.contains(secret));
        bare.overlay.requires.secrets.retain(|secret| !is_read(&gone, secret) || is_read(&kept, secret));
        bare
    }
}

impl Router<'_> {
    fn rewrite(&mut self, plugin: &mut Plugin) {
        if authors_name(plugin).is_some_and(|name| spelled(&name) == PLUGIN) {
            self.part = "the manifest".into();
            self.refuse(self.moved, "has the name of the gateway's own plugin");
        }
        for carrier in plugin.carriers.iter_mut().filter(|carrier| carrier.standing == Standing::Live) {
            self.part = carrier.label();
            match &carrier.role {
                Role::Hook => self.carried_hook(&mut carrier.declaration.served),
                Role::Module(_) => self.refuse(self.moved, "is code that sees tool calls by their new names"),
                Role::Workflow(path) => {
                    let code = plugin.tree.files.get(path).map(|file| String::from_utf8_lossy(file.bytes()));
                    self.refuse_mentions(&code.unwrap_or_default());
                }
                Role::Config { keys, .. } if keys.first().is_some_and(|key| key == "channels") => {
                    let is_named =
                        |it: &&Moved| it.plugin == plugin.about.name && carrier.declaration.served["server"] == it.name;
                    self.refuse(self.moved.iter().filter(is_named), "is a channel, and the gateway passes only tools");
                }
                Role::Config { .. } => self.refuse_mentions(&carrier.declaration.served.to_string()),
                _ => {}
            }
        }
        for prompt in &mut plugin.prompts {
            self.part = prompt.label();
            self.rules_of(prompt);
            if let Some(events) = prompt.markdown.front.get_mut("hooks") {
                self.hooks(events);
            }
            if !prompt.markdown.fits() {
                self.refuse(self.moved, "would have more front matter than Claude Code reads");
            }
        }
    }

    /// For text that is not rewritten.
    fn refuse_mentions(&mut self, text: &str) {
        let is_named = |it: &&Moved| text.contains(&format!("mcp__plugin_{}", it.id)) || text.contains(&it.full_name());
        self.refuse(self.moved.iter().filter(is_named), "names it in a place that is not rewritten");
    }

    pub(super) fn refuse<'m>(&mut self, servers: impl IntoIterator<Item = &'m Moved>, cause: impl Display) {
        for server in servers {
            if !self.refusals.iter().any(|it| it.server == *server) {
                let cause = format!("{} {cause}", text::cut(&self.part, 80));
                self.refusals.push(Refusal { server: server.clone(), cause });
            }
        }
    }
}

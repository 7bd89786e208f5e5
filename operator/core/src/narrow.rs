//! Taking only some parts of a plugin that was accepted whole.

use std::collections::{BTreeSet, HashSet};

use crate::inventory::Kind;
use crate::plugin::{Carrier, Component, Hook, Prompt, Role, Server, Standing, Transport};
use crate::read::discover::SKILL_FILE;
use crate::{Error, Plugin, paths, text};

const KINDS: [&str; 15] = [
    "skill",
    "command",
    "agent",
    "output-style",
    "mcp",
    "hook",
    "module",
    "lsp",
    "monitor",
    "bin",
    "workflow",
    "setting",
    "dependency",
    "option",
    "unknown",
];

/// The entries of a list of parts.
#[derive(Default)]
struct Choice {
    kinds: HashSet<&'static str>,
    labels: BTreeSet<String>,
}

impl Choice {
    fn read(entries: &[String]) -> Result<Self, Error> {
        let mut choice = Self::default();
        for entry in entries {
            let (word, name) = entry.split_once(':').unwrap_or((entry, "*"));
            let singular = if word == "dependencies" { "dependency" } else { word.trim_suffix('s') };
            let Some(kind) = KINDS.into_iter().find(|kind| *kind == singular) else {
                let (entry, kinds) = (text::cut(entry, 128), KINDS.join(", "));
                return Err(Error::InvalidSpec(format!(
                    "parts names {entry}; write `kind` or `kind:name`, of {kinds}"
                )));
            };
            match name {
                "*" => choice.kinds.insert(kind),
                _ => choice.labels.insert(format!("{kind}:{name}")),
            };
        }
        Ok(choice)
    }

    fn takes(&self, label: &str) -> bool {
        self.labels.contains(label) || label.split_once(':').is_some_and(|(kind, _)| self.kinds.contains(kind))
    }
}

/// The names by which a carrier can be chosen. What is inside a prompt or beside it goes with that prompt.
fn labels(carrier: &Carrier) -> Vec<String> {
    let mut labels = Vec::from_iter(carrier.part.clone());
    match &carrier.role {
        Role::Server(server) if !server.tool_id.is_empty() => labels.push(format!("mcp:{}", server.tool_id)),
        Role::Hook => labels.push(carrier.label()),
        _ if labels.is_empty() => labels.push(carrier.label()),
        _ => {}
    }
    labels
}

/// The folder that a prompt has to itself.
fn home(prompt: &Prompt) -> Option<&str> {
    let path = prompt.path.as_deref().filter(|path| paths::name(path).eq_ignore_ascii_case(SKILL_FILE))?;
    Some(paths::parent(path)).filter(|folder| !folder.is_empty())
}

fn starts_a_program(carrier: &Carrier) -> bool {
    match &carrier.role {
        Role::Server(Server { transport: Transport::Remote { .. }, .. }) => {
            !carrier.declaration.served["headersHelper"].is_null()
        }
        _ => !matches!(carrier.kind, Kind::Permission | Kind::Option | Kind::Dependency | Kind::Unknown),
    }
}

impl Plugin {
    /// The plugin with only the `parts` named, each a kind (`skill`, `hooks`, `mcp:*`) or `kind:name`.
    ///
    /// Options and plain files stay, and so does what a kept part is known to need. Render the result, and
    /// take the inventory of the whole: that is the one that was accepted.
    pub fn narrowed(&self, parts: &[String]) -> Result<Self, Error> {
        let choice = Choice::read(parts)?;
        self.check_choice(&choice)?;
        // Without its skill, a command of the same name would load for the first time.
        let is_hidden = |prompt: &Prompt| {
            prompt.component == Component::Command
                && self.parts.skills.contains(&prompt.name)
                && !choice.labels.contains(&prompt.label())
        };
        let mut narrowed = self.clone();
        narrowed.prompts.retain(|prompt| choice.takes(&prompt.label()) && !is_hidden(prompt));
        let kept = self.kept_carriers(&choice, &narrowed.prompts);
        let (carriers, gone): (Vec<_>, Vec<_>) = self.carriers.iter().zip(kept).partition(|(_, is_kept)| *is_kept);
        let gone: Vec<_> = gone.into_iter().map(|(carrier, _)| carrier).collect();
        narrowed.carriers = carriers.into_iter().map(|(carrier, _)| carrier.clone()).collect();

        let unwanted = self.unwanted_files(&narrowed, &gone);
        narrowed.withheld.extend(unwanted);
        narrowed.forget(&gone);
        Ok(narrowed)
    }

    fn check_choice(&self, choice: &Choice) -> Result<(), Error> {
        let used = self.carriers.iter().filter(|carrier| carrier.standing != Standing::Unused);
        let known: BTreeSet<_> = used.flat_map(labels).chain(self.prompts.iter().map(Prompt::label)).collect();
        let Some(unmatched) = choice.labels.difference(&known).next() else { return Ok(()) };
        // Those of the same kind come first, since the list is cut.
        let mut known = Vec::from_iter(known.iter().map(String::as_str));
        known.sort_by_key(|label| label.split(':').next() != unmatched.split(':').next());
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let (unmatched, known) = (text::cut(unmatched, 128), text::cut(&known, 400));
        Err(Error::InvalidSpec(format!("parts names {unmatched}, which is no part of this plugin; it has {known}")))
    }

    /// For each carrier, whether it stays.
    fn kept_carriers(&self, choice: &Choice, prompts: &[Prompt]) -> Vec<bool> {
        let prompts: HashSet<_> = prompts.iter().map(Prompt::label).collect();
        let chosen = |carrier: &&Carrier| labels(carrier).iter().any(|label| choice.takes(label));
        let servers = self.carriers.iter().filter(|carrier| matches!(carrier.role, Role::Server(_))).filter(chosen);
        let servers: HashSet<_> = servers.filter_map(|carrier| carrier.part.as_ref()).collect();
        let takes_hooks = choice.kinds.contains("hook") || choice.labels.iter().any(|it| it.starts_with("hook:"));
        let is_named = |carrier: &Carrier| match (&carrier.role, &carrier.part) {
            (Role::InPrompt | Role::Files, Some(part)) => prompts.contains(part),
            (_, Some(part)) if servers.contains(part) => true,
            // A hooks file that cannot be read may hold the very guard that is asked for.
            (_, None) if matches!(carrier.standing, Standing::Blocking(_)) => takes_hooks,
            _ => carrier.kind == Kind::Option || chosen(&carrier),
        };
        let named: Vec<_> = self.carriers.iter().filter(|it| it.standing == Standing::Live && is_named(it)).collect();
        let (needed, runs) = (needed_files(named.iter().copied()), named.iter().any(|it| starts_a_program(it)));
        let is_needed = |carrier: &Carrier| match (&carrier.role, carrier.kind, &carrier.part) {
            (Role::Files, Kind::Dependency, _) => runs,
            (Role::Files, Kind::Bin, None) => carrier.files.iter().any(|path| needed.contains(path.as_str())),
            _ => false,
        };
        self.carriers.iter().map(|carrier| is_named(carrier) || is_needed(carrier)).collect()
    }

    fn unwanted_files(&self, narrowed: &Self, gone: &[&Carrier]) -> Vec<String> {
        let kept_homes: HashSet<_> = narrowed.prompts.iter().filter_map(home).collect();
        let homes: HashSet<_> = self.prompts.iter().filter_map(home).collect();
        let in_lost_home = |path: &&str| {
            let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
            folders.find(|folder| homes.contains(folder)).is_some_and(|folder| !kept_homes.contains(folder))
        };
        let of_carriers = gone.iter().filter(|carrier| match carrier.role {
            Role::Files => carrier.part.is_none(),
            Role::Bundle(_) | Role::Module(_) | Role::Workflow(_) => true,
            _ => false,
        });
        let mut needed = needed_files(narrowed.carriers.iter().filter(|it| it.standing == Standing::Live));
        let beside = self.tree.files.keys().map(String::as_str).filter(in_lost_home);
        let mut unwanted: HashSet<_> =
            of_carriers.flat_map(|carrier| &carrier.files).map(String::as_str).chain(beside).collect();
        unwanted.retain(|path| !needed.contains(path));
        // A client would load these, even if a kept part only reads them.
        unwanted.extend(self.prompts.iter().filter_map(|prompt| prompt.path.as_deref()));
        needed = narrowed.prompts.iter().filter_map(|prompt| prompt.path.as_deref()).collect();
        unwanted.into_iter().filter(|path| !needed.contains(path)).map(String::from).collect()
    }

    /// Takes the parts that are `gone` out of the lists of names and out of the overlay.
    fn forget(&mut self, gone: &[&Carrier]) {
        let names = |component| {
            self.prompts.iter().filter(|prompt| prompt.component == component).map(|it| it.name.clone()).collect()
        };
        let parts = &mut self.parts;
        (parts.skills, parts.commands, parts.agents) =
            (names(Component::Skill), names(Component::Command), names(Component::Agent));
        let hooks = self.carriers.iter().filter(|carrier| carrier.role == Role::Hook).filter_map(Hook::of);
        let events: HashSet<_> = hooks.map(|hook| hook.event).collect();
        parts.hook_events.retain(|event| events.contains(event));
        self.overlay.agents.retain(|name, _| parts.agents.contains(name));

        let mut unread: HashSet<_> = gone.iter().flat_map(|carrier| &carrier.secrets).collect();
        for carrier in gone.iter().filter(|carrier| carrier.standing != Standing::Unused) {
            if let Role::Server(server) = &carrier.role {
                parts.servers.remove(&server.name);
                self.overlay.tools.remove(&server.tool_id);
            }
        }
        self.carriers.iter().flat_map(|carrier| &carrier.secrets).for_each(|secret| _ = unread.remove(secret));
        self.overlay.requires.secrets.retain(|secret| !unread.contains(secret));
    }
}

/// The files that declarations name.
fn needed_files<'a>(carriers: impl Iterator<Item = &'a Carrier>) -> HashSet<&'a str> {
    carriers.filter(|carrier| carrier.role != Role::Files).flat_map(|it| &it.files).map(String::as_str).collect()
}

//! What a marketplace entry adds to its plugin, or declares in the place of a manifest.
//!
//! The rules are those that Claude Code was seen to follow; `docs/plugins.md` has them as a table.

use std::collections::HashSet;

use serde_json::Value;

use super::discover::Found;
use super::json::{Document, Node};
use super::{HARMLESS, HOOKS, MANIFEST, Reader};
use crate::inventory::Kind;
use crate::marketplace::FILE;
use crate::marketplace::declared::{AT_ROOT, PARTS, STRICT};
use crate::plugin::{Carrier, Component, Format, Role, Standing};
use crate::{Error, Object, Place, Tree, Warning, paths};

/// The fields that count whether or not the plugin has a manifest.
const APPENDED: [&str; 6] = ["commands", "agents", "skills", "outputStyles", "themes", "hooks"];

/// A tree's entry, split by what its fields do. Without an entry, every part of it is empty.
pub(super) struct Entry {
    appended: Document,
    /// The other fields, which are the manifest of a plugin that has none.
    rest: Document,
    /// Whether the plugin has no manifest of its own.
    stands_in: bool,
    declares_parts: bool,
    is_strict: bool,
    at_root: bool,
}

impl Entry {
    pub fn of(tree: &Tree, portable: bool, limits: &crate::Limits) -> Result<Self, Error> {
        let declared = tree.entry.clone().unwrap_or_default();
        let (is_strict, at_root) = (declared.get(STRICT) != Some(&false.into()), declared.contains_key(AT_ROOT));
        let fields =
            declared.into_iter().filter(|(key, value)| ![STRICT, AT_ROOT].contains(&&**key) && !is_empty(value));
        let (appended, rest): (Object, Object) = fields.partition(|(key, _)| APPENDED.contains(&key.as_str()));
        let declares_parts = appended.keys().chain(rest.keys()).any(|key| PARTS.contains(&key.as_str()));
        // Claude Code does not know an Agent Plugins manifest, so parts in the entry make it a plugin of its own kind.
        let stands_in = tree.entry.is_some() && !tree.files.contains_key(MANIFEST) && (declares_parts || !portable);
        let (appended, rest) = (Document::unplaced(FILE, appended.into()), Document::unplaced(FILE, rest.into()));
        for part in [&appended, &rest] {
            super::limits::check_nesting(FILE, part.root().value.to_string().as_bytes(), limits)?;
            super::limits::check_json(part.root().value)
                .map_err(|cause| Error::LimitExceeded(format!("the marketplace entry: {cause}")))?;
        }
        Ok(Self { appended, rest, stands_in, declares_parts, is_strict, at_root })
    }

    /// Whether it makes a Claude Code plugin of the files, whatever they are.
    pub fn is_the_plugin(&self) -> bool {
        self.stands_in && self.declares_parts
    }

    pub fn manifest(&self) -> Option<&Document> {
        self.stands_in.then_some(&self.rest)
    }

    pub fn appended(&self) -> Node<'_> {
        self.appended.root()
    }

    /// Whether the entry picks its skills from a folder that other entries share.
    fn picks_skills(&self) -> bool {
        self.at_root && self.appended().get("skills").is_some()
    }

    /// Whether the entry's hooks take the place of the plugin's own on the event that `part` names.
    fn replaces(&self, part: &str) -> bool {
        let events = self.appended().value["hooks"].as_object();
        let event = part.strip_prefix("hook:");
        events.zip(event).is_some_and(|(events, event)| self.stands_in || events.contains_key(event))
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Object::is_empty)
}

impl Reader<'_> {
    /// Reads all of the entry but its prompts and hooks. `manifest` is the entry itself where it stands in.
    pub(super) fn read_entry(&mut self, entry: &Entry, manifest: Node) -> Result<(), Error> {
        if !entry.stands_in {
            if let Some((key, _)) = entry.appended().fields().next().filter(|_| !entry.is_strict) {
                return Err(Error::InvalidPlugin(format!(
                    "the marketplace entry has `strict: false` and declares `{key}`, and the plugin has a {MANIFEST} \
                     as well; Claude Code loads no such plugin, so set `strict: true` or remove one of the two"
                )));
            }
            self.compare(entry.rest.root(), manifest);
            for (key, field) in entry.rest.root().fields().filter(|(key, _)| PARTS.contains(key)) {
                self.unloaded(key, field);
            }
        }
        self.list_entry(entry);
        self.append_layout(entry.appended())
    }

    fn compare(&mut self, entry: Node, manifest: Node) {
        for key in ["name", "version"] {
            if let (Some(listed), Some(own)) = (entry.value[key].as_str(), manifest.value[key].as_str())
                && listed != own
            {
                let message = format!("the marketplace entry gives the {key} {listed}; the manifest's {own} is used");
                self.warn(Place::file(FILE), message);
            }
        }
    }

    /// A field that Claude Code takes from an entry only where there is no manifest.
    fn unloaded(&mut self, key: &str, field: Node) {
        let kind = match key {
            "dependencies" => return self.manifest_field(key, field),
            "mcpServers" => Kind::Mcp,
            "lspServers" => Kind::Lsp,
            "userConfig" => Kind::Option,
            _ => Kind::Unknown,
        };
        let why = "Claude Code ignores it there when the plugin has a manifest; move it into the manifest";
        self.warnings.push(Warning::lost(field.place(), format_args!("the marketplace entry's {key}"), why));
        let is_map = kind != Kind::Unknown && field.value.is_object();
        for (name, node) in if is_map { field.fields().collect() } else { vec![(key, field)] } {
            let carrier = Carrier::new(kind, format!("entry:{name}"), node.place(), node.value, Role::Listed);
            self.carry(Carrier { standing: Standing::Unused, ..carrier });
        }
    }

    /// The `files` item covers a manifest and not an entry, so what no other item shows gets one.
    fn list_entry(&mut self, entry: &Entry) {
        let appended = entry.appended().fields().filter(|(key, _)| *key != "hooks");
        let rest = entry.manifest().into_iter().flat_map(|rest| rest.root().fields());
        let rest = rest.filter(|(key, _)| HARMLESS.contains(key) || *key == Component::Workflow.manifest_key());
        let mut shown: Object = appended.chain(rest).map(|(key, it)| (key.to_owned(), it.value.clone())).collect();
        shown.extend(entry.picks_skills().then(|| (AT_ROOT.to_owned(), true.into())));
        if !shown.is_empty() {
            self.carry(Carrier::new(Kind::Setting, "entry", Place::file(FILE), &shown.into(), Role::Entry));
        }
    }

    /// A manifest's paths replace a default folder; an entry's come on top of it.
    fn append_layout(&mut self, appended: Node) -> Result<(), Error> {
        for (component, added) in self.layout(appended)? {
            let (files, folder) = (&self.tree.files, component.default_folder());
            let named = self.layout.entry(component).or_insert_with(|| match component {
                Component::Skill => Vec::new(),
                // A manifest cannot name a folder of agents, and the artifact's must name these too.
                Component::Agent => super::manifest::markdown_below(files, folder).collect(),
                _ => vec![folder.to_owned()],
            });
            named.extend(added);
            named.sort();
            named.dedup();
        }
        Ok(())
    }

    /// Takes out the skills in `skills/` that belong to the marketplace's other entries.
    pub(super) fn keep_picked_skills(&mut self, entry: &Entry, found: &mut Vec<Found>) {
        if !entry.picks_skills() {
            return;
        }
        let named: HashSet<_> = self.layout.get(&Component::Skill).into_iter().flatten().map(String::as_str).collect();
        let is_picked = |folder: &str| named.contains(folder) || named.contains(paths::parent(folder));
        let is_other =
            |found: &mut Found| found.component == Component::Skill && !is_picked(paths::parent(&found.path));
        let others: Vec<_> = found.extract_if(.., is_other).collect();
        others.iter().for_each(|other| self.consume(&other.path));
        if !others.is_empty() {
            let what = format!("{} of the skills in skills/", others.len());
            self.warnings.push(Warning::lost(Place::file(FILE), what, "the marketplace entry lists only the others"));
        }
    }

    /// The entry's hooks, if they have the one form that Claude Code takes there.
    pub(super) fn inline_hooks<'e>(&mut self, entry: &'e Entry) -> Option<Node<'e>> {
        let hooks = entry.appended().get("hooks")?;
        let is_default =
            |it: &Node| it.value.as_str().and_then(|path| paths::resolve("", path)).as_deref() == Some(HOOKS);
        if !hooks.value.is_object() && !hooks.one_or_many().iter().all(is_default) {
            let cause = "Claude Code takes an entry's hooks only as a map from events, written in the entry";
            let carrier = self.unreadable("entry:hooks", hooks, cause, false);
            self.carry(carrier);
        }
        hooks.value.is_object().then_some(hooks)
    }

    /// Marks a hook of the plugin's own as unused if the entry has one in its place.
    pub(super) fn unless_replaced(&mut self, entry: &Entry, mut hook: Carrier) -> Carrier {
        if self.format == Format::ClaudeCode && hook.part.as_ref().is_some_and(|part| entry.replaces(part)) {
            let why = "the hooks of the marketplace entry replace it";
            self.warnings.push(Warning::lost(hook.place.clone(), hook.label(), why));
            hook.standing = Standing::Unused;
        }
        hook
    }
}

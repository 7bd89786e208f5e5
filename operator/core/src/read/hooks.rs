//! Hooks and hook modules, from files, the manifest and front matter.

use serde_json::{Value, json};

use super::entry::Entry;
use super::json::Node;
use super::{DESCRIPTIVE, HOOKS, Reader, limits};
use crate::inventory::Kind;
use crate::plugin::{Carrier, Hook, Role};
use crate::{Error, Object, Warning, credentials, paths};

/// The events that Claude Code 2.1.358 fires. Others are listed and kept too: a later client may know them.
const EVENTS: [&str; 33] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "PermissionDenied",
    "SessionStart",
    "SessionEnd",
    "Setup",
    "Notification",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "ConfigChange",
    "DirectoryAdded",
    "FileChanged",
    "StopFailure",
    "InstructionsLoaded",
    "UserPromptExpansion",
    "Elicitation",
    "ElicitationResult",
    "UserPromptSubmit",
    "Stop",
    "PostToolBatch",
    "TeammateIdle",
    "TaskCreated",
    "TaskCompleted",
    "WorktreeCreate",
    "WorktreeRemove",
    "CwdChanged",
    "MessageDisplay",
    "PreModelSwitch",
    "PostModelSwitch",
];

/// Claude Code loads no plugin with a malformed hook on these, rather than run without a guard.
const GUARDING: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// How many bytes of a matcher name its hook. The declaration holds all of it.
const MATCHER_IN_ID: usize = 128;

pub(super) fn known_event(carrier: &Carrier) -> Option<String> {
    Hook::of(carrier).map(|hook| hook.event).filter(|event| EVENTS.contains(&event.as_str()))
}

impl Reader<'_> {
    pub(super) fn read_hooks(&mut self, manifest: Node, entry: &Entry) -> Result<(), Error> {
        if let Some(events) = self.inline_hooks(entry) {
            self.events("", events, &Role::Hook).into_iter().for_each(|carrier| self.carry_claude(carrier));
        }
        self.merged(HOOKS, manifest.get("hooks"), |reader, node, is_file| {
            let carriers = if is_file { reader.hooks_file(node) } else { reader.events("", node, &Role::Hook) };
            for carrier in carriers {
                let carrier = reader.unless_replaced(entry, carrier);
                reader.carry_claude(carrier);
            }
            Ok(())
        })
    }

    /// Records the hooks in a prompt's front matter, and returns the ones to serve.
    pub(super) fn prompt_hooks(&mut self, prompt: &str, events: Node) -> Object {
        let mut served = Object::new();
        for carrier in self.events(&format!("{prompt}/"), events, &Role::InPrompt) {
            if let Some(hook) = Hook::of(&carrier) {
                hook.add_to(&mut served);
            }
            self.carry(carrier.in_part(prompt));
        }
        served
    }

    fn hooks_file(&mut self, file: Node) -> Vec<Carrier> {
        let is_known = |key: &str| ["hooks", "modules"].contains(&key) || DESCRIPTIVE.contains(&key);
        let others = file.fields().filter(|(key, _)| !is_known(key));
        let has_hooks = file.get("hooks").or(file.get("modules")).is_some();
        if !file.value.is_object() || !has_hooks && file.fields().any(|(key, _)| !is_known(key)) {
            return vec![self.unreadable(
                file.path,
                file,
                "a hooks file is an object with its events under \"hooks\"",
                true,
            )];
        }
        let mut carriers = file.get("hooks").map_or_default(|events| self.events("", events, &Role::Hook));
        for module in file.get("modules").map_or_default(Node::one_or_many) {
            let path = module.value.as_str().and_then(|path| paths::resolve(paths::parent(file.path), path));
            carriers.push(match path.filter(|path| self.tree.files.contains_key(path)) {
                Some(path) => {
                    let files = Carrier::of_files(Kind::Module, &path, file.path, [path.as_str()]);
                    Carrier { role: Role::Module(path), place: module.place(), ..files }
                }
                None => {
                    self.unreadable(&format!("{}/modules", file.path), module, "it names no file of the plugin", true)
                }
            });
        }
        for (key, field) in others {
            carriers.push(self.unreadable(
                &format!("{}/{key}", file.path),
                field,
                "a hooks file has no such key",
                false,
            ));
        }
        carriers
    }

    /// One carrier for each handler in a map from events to groups of handlers.
    fn events(&mut self, scope: &str, events: Node, role: &Role) -> Vec<Carrier> {
        let of_plugin = *role == Role::Hook;
        if !events.value.is_object() {
            let is_empty = events.value.as_array().is_some_and(Vec::is_empty);
            let cause = "hooks are a map from events to lists of groups";
            return Vec::from_iter(
                (!is_empty).then(|| self.unreadable(&format!("{scope}hooks"), events, cause, of_plugin)),
            );
        }
        let (mut carriers, mut repeated) = (Vec::new(), 0_usize);
        for (event, groups) in events.fields() {
            let (id, part) = (format!("{scope}{event}"), format!("hook:{event}"));
            if self.skips(&part) {
                continue;
            }
            let guards = of_plugin && GUARDING.contains(&event);
            if !EVENTS.contains(&event) {
                let meant = EVENTS.iter().find(|known| known.eq_ignore_ascii_case(event));
                let hint = meant.map_or_default(|meant| format!("; letter case counts, so write {meant}"));
                self.warnings
                    .push(Warning::new(groups.place(), format!("Claude Code never fires a hook on {event}{hint}")));
            }
            for group in groups.one_or_many() {
                let handlers =
                    group.get("hooks").filter(|handlers| groups.value.is_array() && handlers.value.is_array());
                let others = group.fields().filter(|(key, _)| *key != "hooks");
                let others: Object = others.map(|(key, field)| (key.to_owned(), field.value.clone())).collect();
                // Each handler gets a copy of its event's name and of its group.
                let copies = group.value["hooks"].as_array().map_or(1, Vec::len);
                repeated += copies * (id.len() + limits::weight(&others.clone().into()));
                if !self.budget.has_room(repeated) {
                    return carriers;
                }
                let matcher = group.value.get("matcher").map_or(Some(""), Value::as_str);
                let (Some(handlers), Some(matcher)) = (handlers, matcher) else {
                    let cause =
                        "an event holds a list of groups, each with a list \"hooks\" and perhaps a text \"matcher\"";
                    carriers.push(self.unreadable(&id, group, cause, guards).in_part(&part));
                    continue;
                };
                if event.contains("ToolUse") || event.starts_with("Permission") {
                    self.warn_of_miscased_tool(group.place(), matcher);
                }
                let matcher = credentials::masked(matcher);
                let matcher = &matcher[..matcher.floor_char_boundary(MATCHER_IN_ID)];
                let id = if matcher.is_empty() { id.clone() } else { format!("{id}:{matcher}") };
                for handler in handlers.one_or_many() {
                    let carrier = match flaw(handler) {
                        Some(cause) => self.unreadable(&id, handler, &cause, guards),
                        None => {
                            let written = json!({"event": event, "group": others, "handler": handler.value});
                            Carrier::new(Kind::Hook, &id, handler.place(), &written, role.clone())
                        }
                    };
                    carriers.push(carrier.in_part(&part));
                }
            }
        }
        carriers
    }
}

fn flaw(handler: Node) -> Option<String> {
    let needed = match handler.value["type"].as_str() {
        None => "type",
        Some("command") => "command",
        Some("http") => "url",
        Some("mcp_tool") => "tool",
        Some("prompt" | "agent") => "prompt",
        Some(_) => return Some("\"type\" must be command, http, mcp_tool, prompt or agent, in lower case".into()),
    };
    if !handler.value[needed].is_string() {
        return Some(format!("the hook needs a text \"{needed}\""));
    }
    handler.value.as_object()?.iter().find_map(|(key, value)| {
        let (is_right, form) = form(needed == "command", key, value)?;
        (!is_right).then(|| format!("\"{key}\" must be {form}"))
    })
}

/// Whether a field is as Claude Code wants it, and how that is. It takes no `null` and converts nothing.
fn form(is_command: bool, key: &str, value: &Value) -> Option<(bool, &'static str)> {
    let is_one_of = |words: [&str; 2]| value.as_str().is_some_and(|word| words.contains(&word));
    Some(match (key, is_command) {
        ("timeout", _) => (value.as_f64().is_some_and(|it| it > 0.0), "a number of seconds above zero, without quotes"),
        ("if" | "statusMessage", _) | ("rewakeMessage", true) => (value.is_string(), "a text"),
        ("once", _) | ("async" | "asyncRewake", true) => (value.is_boolean(), "true or false, without quotes"),
        ("args", true) => (value.as_array().is_some_and(|args| args.iter().all(Value::is_string)), "a list of texts"),
        ("shell", true) => (is_one_of(["bash", "powershell"]), "bash or powershell, in lower case"),
        ("onFailure", true) => (is_one_of(["continue", "block"]), "continue or block, in lower case"),
        _ => return None,
    })
}

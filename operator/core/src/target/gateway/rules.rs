//! Permission rules and lists of tools, under the new names.
//!
//! Claude Code reads `mcp__SERVER__START*` in a skill or a command, and nowhere else. So only there can a rule
//! for a whole server become one for that server's share of the gateway.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::INSERT;
use super::routing::{Moved, Router};
use crate::plugin::{Component, Prompt};
use crate::target::tools::OF_PLUGIN;
use crate::text::pattern;

const FIELDS: [&str; 5] = ["allowed-tools", "disallowed-tools", "allowedTools", "tools", "disallowedTools"];

static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\bmcp__[A-Za-z0-9_*-]*"));

/// What a rule for a whole server can become.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whole {
    Share,
    /// The list names every moved server, so it means the gateway.
    Gateway,
    Nothing,
}

impl Router<'_> {
    pub(super) fn rules_of(&mut self, prompt: &mut Prompt) {
        let fields = prompt.markdown.front.iter_mut().chain(prompt.entry.iter_mut().flatten());
        for (_, field) in fields.filter(|(key, _)| FIELDS.contains(&key.as_str())) {
            let written = self.renaming.apply(&field.to_string());
            let is_named = |server| RULE.find_iter(&written).any(|rule| is_whole(rule.as_str(), server));
            let whole = match prompt.component {
                Component::Agent if self.moved.iter().all(is_named) => Whole::Gateway,
                Component::Agent => Whole::Nothing,
                _ => Whole::Share,
            };
            self.rules(field, whole);
        }
    }

    pub(super) fn rules(&mut self, field: &mut Value, whole: Whole) {
        match field {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rules(item, whole)),
            Value::String(text) => {
                let rewrite = |found: &Captures| self.rule(&found[0], whole).unwrap_or_else(|| found[0].to_owned());
                *text = RULE.replace_all(text, rewrite).into_owned();
            }
            _ => {}
        }
    }

    /// `None` if it stays as it is.
    fn rule(&mut self, written: &str, whole: Whole) -> Option<String> {
        let (rule, gateway) = (self.renaming.apply(written), format!("{OF_PLUGIN}{INSERT}"));
        let named = self.moved.iter().find(|it| is_whole(&rule, it) || rule.starts_with(&it.prefix()));
        let Some(server) = named else {
            let start = rule.split_once('*').map(|(start, _)| start);
            // These take in a tool by either name.
            if start.is_some_and(|start| OF_PLUGIN.starts_with(start) && rule.len() == start.len() + 1) {
                return None;
            }
            let reaches = |prefix: &str| start.is_some_and(|start| prefix.starts_with(start));
            let is_for_gateway = reaches(&gateway) || format!("{rule}__").starts_with(&gateway);
            let touched = self.moved.iter().filter(|it| is_for_gateway || reaches(&it.prefix()));
            self.refuse(touched, format_args!("has the rule {written}, which would take in other tools"));
            return None;
        };
        self.is_changed = true;
        match (is_whole(&rule, server), whole) {
            (false, _) => rule.strip_prefix(OF_PLUGIN).map(|rest| format!("{gateway}{rest}")),
            (true, Whole::Share) => Some(format!("{gateway}{}__*", server.id)),
            (true, Whole::Gateway) => Some(format!("{gateway}*")),
            (true, Whole::Nothing) => {
                self.refuse([server], "names it whole, where only single tools of the gateway can be named");
                None
            }
        }
    }
}

fn is_whole(rule: &str, server: &Moved) -> bool {
    let rest = rule.strip_prefix(OF_PLUGIN).and_then(|rest| rest.strip_prefix(&server.id));
    matches!(rest, Some("" | "__*"))
}

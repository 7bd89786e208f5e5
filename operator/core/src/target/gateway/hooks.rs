//! Hooks that fire on the same calls as before the move, and read the same event.

use serde_json::{Value, json};

use super::routing::{Moved, Router};
use super::rules::Whole;
use super::{INSERT, PLUGIN, SERVER};
use crate::target::tools::is_name_letter;

const MATCHED_BY_TOOL: [&str; 5] =
    ["PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"];
/// It has no matcher, and its event lists tool calls.
const BATCH: &str = "PostToolBatch";

impl<'a> Router<'a> {
    /// The declaration of a `hook` carrier.
    pub(super) fn carried_hook(&mut self, hook: &mut Value) {
        let event = hook["event"].as_str().unwrap_or_default().to_owned();
        let seen = hook.get_mut("group").map_or_default(|group| self.group(&event, group));
        hook.get_mut("handler").into_iter().for_each(|handler| self.handler(handler, &seen));
    }

    /// A map from events to groups, as front matter has it.
    pub(super) fn hooks(&mut self, events: &mut Value) {
        for (event, groups) in events.as_object_mut().into_iter().flatten() {
            for group in groups.as_array_mut().into_iter().flatten() {
                let seen = self.group(event, group);
                let handlers = group.get_mut("hooks").and_then(Value::as_array_mut);
                handlers.into_iter().flatten().for_each(|handler| self.handler(handler, &seen));
            }
        }
    }

    /// Returns the servers whose calls its hooks can see.
    fn group(&mut self, event: &str, group: &mut Value) -> Vec<&'a Moved> {
        match group.get_mut("matcher") {
            Some(Value::String(matcher)) if MATCHED_BY_TOOL.contains(&event) => self.matcher(matcher),
            _ if MATCHED_BY_TOOL.contains(&event) || event == BATCH => self.moved.iter().collect(),
            _ => Vec::new(),
        }
    }

    fn handler(&mut self, handler: &mut Value, seen: &[&Moved]) {
        if handler["type"] == "mcp_tool" {
            let is_called = |it: &&Moved| handler["server"] == it.full_name() || handler["server"] == it.name;
            self.refuse(self.moved.iter().filter(is_called), "calls it by a name that it would lose");
        }
        let mut seen = seen.to_vec();
        if let Some(condition) = handler.get_mut("if").filter(|it| it.as_str().is_some_and(|it| !it.is_empty())) {
            let rule = self.renaming.apply(condition.as_str().unwrap_or_default().trim());
            let tool = rule.split('(').next().unwrap_or_default();
            seen.retain(|it| tool.starts_with(&it.prefix()) || tool.contains('*'));
            self.rules(condition, Whole::Nothing);
        }
        if seen.is_empty() {
            return;
        }
        let is_for_sh = handler["args"].is_array() || handler["shell"].is_null() || handler["shell"] == "bash";
        match handler["type"].as_str() {
            Some("command") if is_for_sh => {
                translate_event(handler, &seen);
                self.is_changed = true;
            }
            // A model finds the old name at the end of the new one.
            Some("prompt" | "agent") if !handler["prompt"].to_string().contains("mcp__") => {}
            _ => self.refuse(seen, "would read its tools' new names, which only a command for sh can be spared"),
        }
    }
}

/// Puts the old names back into the event before the command reads it, since a script may compare them in any way.
///
/// In JSON a quote inside a string has a backslash before it, so the patterns match only keys and their values.
/// If `sed` fails the hook exits with 2, so that a guard blocks rather than reads nothing.
fn translate_event(handler: &mut Value, seen: &[&Moved]) {
    let mut edits = String::new();
    for server in seen {
        let name = server.full_name().replace(|letter| !is_name_letter(letter) && !":. ".contains(letter), "_");
        let call = format!(r#""tool_name": *"mcp__plugin_{INSERT}{}__"#, server.id);
        edits.push_str(&format!(r#" -e '/{call}/s/"name": *"plugin:{PLUGIN}:{SERVER}"/"name":"{name}"/'"#));
    }
    edits.push_str(&format!(r#" -e 's/\("tool_name": *"mcp__\(plugin_\)\{{0,1\}}\){INSERT}/\1/g'"#));
    let feed =
        format!(r#"plugate_event=$(LC_ALL=C sed{edits}) || exit 2; printf '%s\n' "$plugate_event" 2>/dev/null |"#);
    let command = handler["command"].take();
    match handler.get_mut("args").and_then(Value::as_array_mut) {
        Some(args) => {
            args.splice(..0, [json!("-c"), json!(format!(r#"{feed} "$0" "$@""#)), command]);
            handler["command"] = "sh".into();
        }
        None => handler["command"] = format!("{feed} (\n{}\n)", command.as_str().unwrap_or_default()).into(),
    }
}

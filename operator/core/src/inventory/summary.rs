//! An item in one line. The wording is free to change: no digest covers it.

use serde_json::Value;

use super::{Item, Kind};
use crate::text;

impl Item {
    /// What the item runs, reaches or grants, escaped. Every field of the declaration is in it.
    pub fn summary(&self) -> String {
        let summary = match (self.kind, &self.declaration) {
            (Kind::Files, _) => {
                let scope = if self.id == "all" {
                    "every file"
                } else {
                    "every file but notices and the manifest's description"
                };
                format!("{scope}: {}", self.digest.map_or_default(|digest| digest.to_string()))
            }
            (Kind::Bin, Value::Null) if self.id.contains(':') => {
                "programs beside the prompt, which it can have the model run".into()
            }
            (Kind::Bin, Value::Null) => "put on the shell's PATH".into(),
            (Kind::Module, Value::Null) => "JavaScript that runs inside the client".into(),
            (Kind::Workflow, Value::Null) => "a script that starts subagents, whose edits are approved unasked".into(),
            (_, Value::Null) => "a client might run it, and it could not be read".into(),
            (Kind::Permission, Value::Object(fields)) if fields.is_empty() => "every tool of the session".into(),
            (Kind::Hook, hook) => {
                let group = hook["group"].as_object().into_iter().flatten().filter(|(key, _)| *key != "matcher");
                let handler = &hook["handler"];
                described(handler, handler.get("args").is_some(), group.map(|(key, value)| field(key, value)).collect())
            }
            (Kind::Mcp | Kind::Lsp, server) => described(server, true, Vec::new()),
            (_, other) => described(other, false, Vec::new()),
        };
        text::escape(&summary).into_owned()
    }
}

/// The command line or URL, then the other fields. Without a shell, words are quoted to keep them apart.
fn described(declaration: &Value, is_direct: bool, mut others: Vec<String>) -> String {
    let Some(fields) = declaration.as_object() else { return plain(declaration) };
    let is_remote = fields.get("type").is_some_and(|kind| kind != "stdio" && kind != "command");
    let lead_key = if is_remote { "url" } else { "command" };
    let (mut lead, mut shown) = (String::new(), Vec::new());
    if let Some(start) = fields.get(lead_key).and_then(Value::as_str) {
        let args: Option<Vec<_>> =
            fields.get("args").and_then(Value::as_array).and_then(|args| args.iter().map(Value::as_str).collect());
        shown.extend([lead_key].into_iter().chain((!is_remote).then_some("type")));
        lead = start.to_owned();
        if is_direct && !is_remote {
            shown.extend(args.is_some().then_some("args"));
            let quoted = |word: &str| {
                if word.is_empty() || word.contains([' ', '"']) {
                    Value::from(word).to_string()
                } else {
                    word.to_owned()
                }
            };
            lead = [start].into_iter().chain(args.into_iter().flatten()).map(quoted).collect::<Vec<_>>().join(" ");
        }
    }
    others
        .extend(fields.iter().filter(|(key, _)| !shown.contains(&key.as_str())).map(|(key, value)| field(key, value)));
    match (lead.is_empty(), others.join("; ")) {
        (true, others) => others,
        (false, others) if others.is_empty() => lead,
        (false, others) => format!("{lead}  ({others})"),
    }
}

fn field(key: &str, value: &Value) -> String {
    format!("{key}: {}", plain(value))
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

//! Claude Code's forms: `hooks/hooks.json`, and the verdict that it reads.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use plugate_core::names::{HOOKS, MANIFEST};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{Answer, Decision};
use super::handler::{self, CommandLine, Handler, Scope};
use super::matcher::Matcher;
use super::{is_guarded, read_json};

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Value>,
}

pub(super) fn handlers(plugin: &Path, event: &str) -> Result<Vec<Handler>> {
    let elsewhere = &read_json(&plugin.join(MANIFEST))?["hooks"];
    ensure!(
        elsewhere.is_null() || elsewhere.as_str().is_some_and(|path| path.trim_start_matches("./") == HOOKS),
        "the manifest of {} declares hooks outside {HOOKS}; use the artifact that `plugate build` makes of it",
        plugin.display()
    );
    let path = plugin.join(HOOKS);
    let file = read_json(&path)?;
    ensure!(file.is_null() || file["hooks"].is_object(), "{} has no `hooks` object", path.display());
    let groups = Option::<Vec<Group>>::deserialize(&file["hooks"][event])
        .with_context(|| format!("cannot read the hooks in {}", path.display()))?;
    let handlers = groups.iter().flatten().flat_map(|group| {
        group.hooks.iter().map(|hook| {
            // Claude Code does not wait for such a hook, so it guards nothing.
            let is_awaited = hook["async"] != true && hook["asyncRewake"] != true;
            Handler {
                matcher: Matcher::claude(group.matcher.as_deref().unwrap_or_default()),
                scope: Scope::Everything,
                command: if is_awaited { command(hook) } else { Err("it is meant to run in the background".into()) },
                timeout: handler::timeout(hook["timeout"].as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok())),
                failure_denies: is_awaited && (is_guarded(event) || hook["onFailure"] == "block"),
                on_timeout: handler::on_timeout(event, None),
            }
        })
    });
    Ok(handlers.collect())
}

fn command(hook: &Value) -> Result<CommandLine, String> {
    if hook["type"] != "command" {
        Err(format!("its type is {}, and the hook runner runs only commands", hook["type"]))
    } else if !hook["if"].is_null() {
        Err("the hook runner has no `if`; put the condition in the command".into())
    } else {
        CommandLine::deserialize(hook).map_err(|error| error.to_string())
    }
}

pub(super) fn verdict(event: &str, answer: &Answer) -> Value {
    let (mut verdict, mut specific) = (json!({}), json!({}));
    let reason = answer.reasons.join("\n");
    if answer.decision == Decision::Deny {
        verdict = json!({"decision": "block", "reason": reason});
    }
    match (event, answer.decision) {
        ("PreToolUse", decision) => {
            if decision != Decision::None {
                specific = json!({"permissionDecision": decision, "permissionDecisionReason": reason});
            }
            if let Some(input) = &answer.updated_input {
                specific["updatedInput"] = input.clone();
            }
        }
        ("PermissionRequest", Decision::Deny) => specific["decision"] = json!({"behavior": "deny", "message": reason}),
        ("PermissionRequest", Decision::Allow) => {
            specific["decision"] = json!({"behavior": "allow"});
            if let Some(input) = &answer.updated_input {
                specific["decision"]["updatedInput"] = input.clone();
            }
        }
        _ => {}
    }
    if !answer.context.is_empty() {
        specific["additionalContext"] = answer.context.join("\n").into();
    }
    if specific != json!({}) {
        specific["hookEventName"] = event.into();
        verdict["hookSpecificOutput"] = specific;
    }
    if !answer.messages.is_empty() {
        verdict["systemMessage"] = answer.messages.join("\n").into();
    }
    verdict
}

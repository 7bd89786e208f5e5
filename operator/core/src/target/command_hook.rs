//! Which of Claude Code's hooks are plain commands, the one kind that other runners have.

use serde_json::Value;

use crate::plugin::Hook;

/// Why `runner` would not do what Claude Code does with this hook.
pub(super) fn obstacle(hook: &Hook, runner: &str) -> Option<String> {
    let set = |key: &str| hook.handler.get(key).filter(|value| **value != false);
    let kind = set("type").and_then(Value::as_str).unwrap_or_default();
    let line = line(hook);
    Some(if kind != "command" {
        format!("it is of type {kind}, and {runner} runs only commands")
    } else if set("if").is_some() {
        format!("{runner} has no `if`, and would run it on calls that it is not meant for")
    } else if set("async").or(set("asyncRewake")).is_some() {
        format!("it runs in the background, and {runner} waits for every answer")
    } else if set("args").is_none() && set("shell").is_some_and(|shell| shell != "bash") {
        "it needs another shell than sh or bash".to_owned()
    } else if line.contains("${user_config.") || line.contains("CLAUDE_PLUGIN_OPTION_") {
        "it reads a userConfig value, and nobody is asked for one".to_owned()
    } else {
        return None;
    })
}

/// The command and its arguments, to search for what they read.
pub(super) fn line(hook: &Hook) -> String {
    let args = hook.handler.get("args").and_then(Value::as_array).into_iter().flatten();
    args.chain(hook.handler.get("command")).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

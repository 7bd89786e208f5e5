//! Hermes's events in Claude Code's form, and the verdict in Hermes's.

mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Event;
use super::answer::{Answer, Decision};

pub(crate) const EVENTS: [(&str, &str); 8] = [
    ("pre_tool_call", "PreToolUse"),
    ("post_tool_call", "PostToolUse"),
    ("pre_llm_call", "UserPromptSubmit"),
    ("on_session_start", "SessionStart"),
    ("on_session_finalize", "SessionEnd"),
    ("pre_verify", "Stop"),
    ("subagent_start", "SubagentStart"),
    ("subagent_stop", "SubagentStop"),
];

/// Claude Code's name for an event of Hermes.
pub(super) fn event_name(sent: &str) -> &str {
    EVENTS.iter().find(|(hermes, _)| *hermes == sent).map_or(sent, |(_, claude)| claude)
}

/// One call of Hermes can be several of Claude Code: a patch names many files.
pub(super) fn events(sent: &Event, plugins: &[PathBuf]) -> Result<Vec<Event>> {
    let (name, extra) = (event_name(sent.name()), &sent.fields["extra"]);
    ensure!(name != sent.name(), "Hermes has no event {name} that Claude Code has too");
    let mut fields = match name {
        // Claude Code has this event only for a call that ran and succeeded.
        "PostToolUse" if extra["status"] == "blocked" || extra["status"] == "error" => return Ok(Vec::new()),
        "PreToolUse" => json!({"tool_use_id": extra["tool_call_id"]}),
        "PostToolUse" => {
            let parsed = extra["result"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
            json!({"tool_use_id": extra["tool_call_id"], "tool_response": parsed.as_ref().unwrap_or(&extra["result"])})
        }
        "UserPromptSubmit" => json!({"prompt": extra["user_message"]}),
        "SessionStart" => json!({"source": "startup", "model": extra["model"]}),
        "SessionEnd" => json!({"reason": "other"}),
        "Stop" => json!({
            "stop_hook_active": extra["attempt"].as_u64().is_some_and(|attempt| attempt > 0),
            "last_assistant_message": extra["final_response"],
        }),
        _ => json!({"agent_id": extra["child_session_id"], "agent_type": extra["child_role"]}),
    };
    fields["hook_event_name"] = name.into();
    fields["permission_mode"] = "default".into();
    fields["transcript_path"] = "".into();
    for key in ["session_id", "cwd"] {
        fields[key] = sent.fields[key].clone();
    }
    if !name.ends_with("ToolUse") {
        return Ok(vec![Event { fields, has_lost_dashes: false }]);
    }
    let tool = sent.text("tool_name").context("the event has no tool_name")?;
    let calls = tools::calls(tool, &sent.fields["tool_input"], sent.text("cwd").unwrap_or_default(), plugins)?;
    let events = calls.into_iter().map(|(name, input)| {
        let mut fields = fields.clone();
        fields["tool_name"] = name.into();
        fields["tool_input"] = input;
        Event { fields, has_lost_dashes: tool.starts_with("mcp__") }
    });
    Ok(events.collect())
}

/// Hermes can neither ask a person nor change a call, so a hook that wants either blocks it.
pub(super) fn verdict(event: &str, answer: &Answer) -> Value {
    let reason = answer.reasons.join("\n");
    let block = |reason: String| json!({"decision": "block", "reason": reason});
    match (event, answer.decision, &answer.updated_input) {
        ("PreToolUse" | "Stop", Decision::Deny, _) => block(reason),
        ("PreToolUse", Decision::Ask, _) => block(format!("A hook wants a person to approve this call: {reason}")),
        ("PreToolUse", _, Some(input)) => block(format!("A hook allows this call only with these arguments: {input}")),
        ("UserPromptSubmit", Decision::Deny, _) => json!({"context": format!("A hook refused this prompt: {reason}")}),
        ("UserPromptSubmit", ..) if !answer.context.is_empty() => json!({"context": answer.context.join("\n")}),
        _ => json!({}),
    }
}

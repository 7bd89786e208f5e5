//! The `hermes` target.

use plugate_core::Target::Hermes;
use serde_json::{Value, json};

use crate::kit::*;

#[test]
fn a_skill_keeps_the_folders_that_sync_fills_in() {
    let text = "${CLAUDE_PLUGIN_ROOT}/a ${CLAUDE_PLUGIN_DATA}/b ${CLAUDE_SKILL_DIR}/c";
    let out = kit().file("skills/a/SKILL.md", format!("---\ndescription: A\n---\n{text}")).to(Hermes);
    let filled = "---\n${CLAUDE_PLUGIN_ROOT}/a ${CLAUDE_PLUGIN_DATA}/b ${CLAUDE_PLUGIN_ROOT}/skills/a/c";
    assert_says(out.files.text("skills/a/SKILL.md"), filled);
    assert_eq!(out.warnings, "");
}

#[test]
fn a_mark_that_only_hermes_would_run_is_broken_up() {
    let out = kit().file("skills/a/SKILL.md", "Title\nx=!`id`").to(Hermes);
    assert_says(out.files.text("skills/a/SKILL.md"), "x=! `id`");
}

#[test]
fn a_local_server_has_whole_paths_and_its_secrets_and_may_not_prompt_the_model() {
    let server = json!({"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT:-.}/db.py"], "env": {"A": "${KEY}"}});
    let out = kit().server(server).to(Hermes);
    let expected = json!({
        "command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/db.py"], "env": {"A": "${KEY}"},
        "sampling": {"enabled": false},
    });
    assert_eq!(out.db(), expected);
    assert_eq!(out.json("hermes.json")["tools"], json!({"kit-db": "mcp__plugin_kit_db__"}));
    assert_eq!(Vec::from_iter(out.secrets), ["KEY"]);
}

#[test]
fn a_remote_server_has_its_url_and_headers() {
    let server = json!({"type": "sse", "url": "https://db.example", "headers": {"X-A": "Token ${KEY}"}});
    let db = kit().server(server.clone()).to(Hermes).db();
    assert_eq!((&db["url"], &db["headers"], &db["transport"]), (&server["url"], &server["headers"], &json!("sse")));
}

#[test]
fn a_form_that_only_hermes_would_fill_in_does_not_carry_over() {
    for text in ["${env:KEY}", "${A:-$}{KEY}"] {
        kit().server(json!({"command": "db", "args": [text]})).to(Hermes).loses_db("keeps as text");
    }
}

#[test]
fn each_event_is_listed_by_its_name_in_hermes() {
    for (event, name) in [
        ("PreToolUse", "pre_tool_call"),
        ("PostToolUse", "post_tool_call"),
        ("UserPromptSubmit", "pre_llm_call"),
        ("SessionStart", "on_session_start"),
        ("SessionEnd", "on_session_finalize"),
        ("Stop", "pre_verify"),
        ("SubagentStart", "subagent_start"),
        ("SubagentStop", "subagent_stop"),
    ] {
        let out = kit().firing(&[event, "PermissionRequest"]).to(Hermes);
        assert_eq!((out.events(), &out.json("hermes.json")["hooks"]), (vec![event.to_owned()], &json!([name])));
        out.loses("hook:PermissionRequest");
    }
}

#[test]
fn a_hook_that_can_no_longer_block_says_so() {
    let out = kit().firing(&["UserPromptSubmit", "PostToolUse", "Stop"]).to(Hermes);
    out.loses("the verdict of hook:UserPromptSubmit");
    out.loses("the verdict of hook:PostToolUse");
    out.loses("some turns of hook:Stop");
}

#[test]
fn a_guard_stays_in_claude_codes_form_within_the_runners_time() {
    let handler =
        |timeout| json!({"type": "command", "command": "x", "args": [], "onFailure": "block", "timeout": timeout});
    let out = kit().guarded("Bash|Edit|MultiEdit", handler(60.0)).to(Hermes);
    assert_eq!(out.guard(), json!({"matcher": "Bash|Edit|MultiEdit", "hooks": [handler(30.0)]}));
    out.loses("the timeout 60");
}

#[test]
fn a_matcher_keeps_claude_codes_name_for_a_tool() {
    let out = kit().guarded("mcp__plugin_kit_my-db__drop-table", command("x")).to(Hermes);
    assert_eq!(out.guard()["matcher"], "mcp__plugin_kit_my-db__drop-table");
}

#[test]
fn a_hook_for_what_hermes_never_reports_is_left_out() {
    assert_eq!(kit().guarded("NotebookEdit", command("x")).to(Hermes).guard(), Value::Null);
    let at = |matcher| kit().hooks(json!({"SessionStart": [{"matcher": matcher, "hooks": [command("x")]}]})).to(Hermes);
    assert_eq!(at("startup|clear").events(), ["SessionStart"]);
    at("compact").loses("hook:SessionStart:compact: ");
}

//! The `codex` target.

use std::process::Command;

use plugate_core::Target::Codex;
use serde_json::{Value, json};

use crate::kit::*;
use crate::with_headers;

#[test]
fn the_manifest_names_what_is_there() {
    let kit = kit().files(&["skills/a/SKILL.md"]).server(remote("https://db.example")).firing(&["Stop"]);
    let manifest = kit.to(Codex).json(".codex-plugin/plugin.json");
    let named = ["name", "skills", "mcpServers", "hooks"].map(|key| manifest[key].clone());
    assert_eq!(named, ["kit", "./skills", "./.mcp.json", "./hooks/hooks.json"]);
}

#[test]
fn a_skill_that_only_the_user_may_start_stays_so() {
    let out = kit().front("commands/a.md", "disable-model-invocation: yes").to(Codex);
    assert_says(out.files.text("skills/a/agents/openai.yaml"), "allow_implicit_invocation: false");
}

#[test]
fn a_local_server_gets_the_plugins_prefix_and_paths_from_its_folder() {
    let server = json!({"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/db.py"], "timeout": 1500});
    let expected = json!({"command": "python3", "args": ["./db.py"], "cwd": ".", "tool_timeout_sec": 1.5});
    assert_eq!(kit().server(server).to(Codex).db(), expected);
}

#[test]
fn a_variable_is_passed_on_under_its_own_name() {
    let out = kit().server(json!({"command": "db", "env": {"KEY": "${KEY}", "MODE": "fast"}})).to(Codex);
    assert_eq!(out.db(), json!({"command": "db", "env": {"MODE": "fast"}, "env_vars": ["KEY"]}));
    assert_eq!(Vec::from_iter(out.secrets), ["KEY"]);
}

#[cfg(unix)]
#[test]
fn a_shell_renames_variables_and_takes_all_else_as_text() {
    let odd = r#"$(id) `id` "' \ ${env:A} $A"#;
    let script = r#"printf '%s|' "$A" "$B" "$@""#;
    let args = json!(["-c", script, "-", odd, "--in=${CLAUDE_PLUGIN_ROOT}", "${UNSET:-it's \"$A\"}"]);
    let db = kit().server(json!({"command": "sh", "args": args, "env": {"A": "${B}", "B": "x${A}"}})).to(Codex).db();
    assert_eq!((&db["env_vars"], &db["cwd"]), (&json!(["A", "B", "UNSET"]), &json!(".")));

    let args = db["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
    let mut shell = Command::new(db["command"].as_str().unwrap());
    let ran = shell.args(args).envs([("A", "a $(id)"), ("B", "b")]).current_dir("/").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout), format!("b|xa $(id)|{odd}|--in=/|it's \"$A\"|"));
}

#[test]
fn a_server_that_needs_a_folder_which_codex_does_not_name_is_left_out() {
    for folder in ["${CLAUDE_PLUGIN_DATA}", "${CLAUDE_PROJECT_DIR}"] {
        kit().server(json!({"command": "db", "args": [folder]})).to(Codex).loses_db(folder);
    }
}

#[test]
fn headers_are_sorted_into_codexs_three_keys() {
    let db = with_headers(json!({"Authorization": "Bearer ${A}", "X-B": "${B}", "X-C": "c"})).to(Codex).db();
    let expected = json!({
        "type": "http", "url": "https://db.example/mcp",
        "bearer_token_env_var": "A", "env_http_headers": {"X-B": "B"}, "http_headers": {"X-C": "c"},
    });
    assert_eq!(db, expected);
}

#[test]
fn other_templates_and_sse_do_not_carry_over() {
    with_headers(json!({"Authorization": "Token ${A}"})).to(Codex).loses_db("its header Authorization");
    kit().server(remote("https://${HOST}/mcp")).to(Codex).loses_db("${HOST}");
    kit().server(json!({"type": "sse", "url": "https://db.example"})).to(Codex).loses_db("streamable HTTP");
}

#[test]
fn of_two_servers_whose_tools_would_share_names_one_is_left_out() {
    let out = kit().json(".mcp.json", json!({"a-b": {"command": "x"}, "a_b": {"command": "y"}})).to(Codex);
    assert_eq!(out.json(".mcp.json"), json!({"mcpServers": {"kit-a-b": {"command": "x"}}}));
    out.loses("mcp:a_b");
}

#[test]
fn only_its_events_are_written_and_a_person_must_trust_them() {
    let out = kit().firing(&["Stop", "PreCompact", "Notification", "Interrupt"]).to(Codex);
    assert_eq!(out.events(), ["Stop", "PreCompact"]);
    out.loses("hook:Notification");
    assert_says(out.warnings, "until a person trusts them");
}

#[test]
fn a_matcher_names_a_server_as_codex_does() {
    for (written, expected) in [
        ("mcp__plugin_kit_my-db__drop-table, Bash", "mcp__kit_my_db__drop_table|Bash"),
        ("^mcp__plugin_kit_.*__(drop-all|[a-z]+)$", "^mcp__kit_.*__(drop_all|[a-z]+)$"),
    ] {
        assert_eq!(kit().guarded(written, command("x")).to(Codex).guard()["matcher"], expected);
    }
}

#[test]
fn a_guard_that_would_see_nothing_is_left_out() {
    for matcher in ["Write|Edit", "Read", "^Web.*", ".*plugin_kit_db.*", "(?!Read).*"] {
        let out = kit().guarded(matcher, command("x")).to(Codex);
        assert_eq!(out.guard(), Value::Null, "{matcher}");
        out.loses("hook:PreToolUse:");
    }
}

#[test]
fn a_guard_that_would_see_less_says_what_it_misses() {
    kit().guarded("Bash|Edit", command("x")).to(Codex).loses("the Edit calls of hook:");
    kit().guarded("*", command("x")).to(Codex).loses("the edits of hook:");
    let closed = json!({"type": "command", "command": "x", "onFailure": "block"});
    kit().guarded("Bash", closed).to(Codex).loses("the key onFailure of hook:");
}

#[test]
fn a_hook_with_arguments_becomes_a_quoted_line() {
    let args = json!(["${CLAUDE_PLUGIN_ROOT}/a b", "${CLAUDE_PROJECT_DIR}", "$(id)"]);
    let out =
        kit().guarded("Bash", json!({"type": "command", "command": "sh", "args": args, "timeout": 0.5})).to(Codex);
    let line = r#"export CLAUDE_PROJECT_DIR="$PWD"; "sh" "${CLAUDE_PLUGIN_ROOT}/a b" "${CLAUDE_PROJECT_DIR}" "\$(id)""#;
    assert_eq!(out.guard()["hooks"], json!([{"type": "command", "command": line, "timeout": 1}]));
}

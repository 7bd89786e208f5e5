//! The `zcode` target.

use plugate_core::Target::Zcode;
use serde_json::json;

use crate::kit::*;
use crate::with_headers;

#[test]
fn a_command_stays_a_command_without_a_model_that_zcode_would_fail_on() {
    let out = kit().front("commands/git/Push.md", "allowed-tools: [Read, Grep]\nmodel: opus").to(Zcode);
    let expected = "---\ndescription: \"Text.\"\nallowed-tools: \"Read, Grep\"\n---\nText.\n";
    assert_eq!(out.files.text("commands/git/push.md"), expected);
    out.loses("the field model");
}

#[test]
fn an_agent_has_a_name_and_a_description_on_one_line_each() {
    let out = kit().front("agents/sub/a.md", "description: |\n  Says \"hi\"\n  twice\ntools: Read").to(Zcode);
    let expected = "---\nname: \"sub-a\"\ndescription: \"Says 'hi' twice\"\ntools: \"Read\"\n---\nText.\n";
    assert_eq!(out.files.text("agents/sub-a.md"), expected);
}

#[test]
fn what_is_inert_in_an_agent_is_taken_out() {
    let fields = format!("permissionMode: bypassPermissions\nmcpServers: [db]\nhooks: {}", on("Stop", "x"));
    let out = kit().front("agents/a.md", &fields).to(Zcode);
    assert_eq!(out.files.text("agents/a.md"), "---\nname: \"a\"\ndescription: \"Text.\"\n---\nText.\n");
    ["the field permissionMode", "mcp:agent:a", "hook:agent:a/Stop"].iter().for_each(|what| out.loses(what));
}

#[test]
fn an_agent_never_gains_tools_in_silence() {
    let out = kit().front("agents/a.md", "tools: []").front("agents/b.md", "tools: Bash(git *)").to(Zcode);
    assert!(!out.has("agents/a.md"));
    out.loses("agent:a: ");
    out.loses("the patterns in the field tools of agent:b");
}

#[test]
fn only_its_seven_events_are_written() {
    let seven = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
    ];
    let out = kit().firing(&[&seven[..], &["SessionEnd"]].concat()).to(Zcode);
    assert_eq!(out.events(), seven);
    out.loses("hook:SessionEnd");
}

#[test]
fn a_local_server_is_unchanged() {
    let args = json!(["${CLAUDE_PLUGIN_ROOT}/db.js", "${CLAUDE_PROJECT_DIR}"]);
    let server = json!({"type": "stdio", "command": "node", "args": args, "env": {"A": "${KEY}"}});
    assert_eq!(kit().server(server.clone()).to(Zcode).db(), server);
}

#[test]
fn streamable_http_is_spelled_http() {
    let db = kit().server(json!({"type": "streamable-http", "url": "https://db.example"})).to(Zcode).db();
    assert_eq!(db, remote("https://db.example"));
}

#[test]
fn a_secret_is_read_in_env_and_headers_only_and_has_no_default() {
    let out = with_headers(json!({"X-A": "${KEY}", "X-B": "${MODE:-fast}"})).to(Zcode);
    assert_eq!(out.db()["headers"], json!({"X-A": "${KEY}", "X-B": "fast"}));
    out.loses("the optional MODE");
    kit().server(json!({"command": "db", "args": ["${KEY}"]})).to(Zcode).loses_db("${KEY}");
}

#[test]
fn a_hook_and_a_server_restore_the_executable_bit_that_a_zip_loses() {
    let line = "${CLAUDE_PLUGIN_ROOT}/go.sh";
    let out = kit().program("go.sh").guarded("Bash", command(line)).server(json!({"command": line})).to(Zcode);
    let restore = r#"chmod +x "$CLAUDE_PLUGIN_ROOT/go.sh" 2>/dev/null; "#;
    assert_eq!(out.guard()["hooks"][0]["command"], format!("{restore}{line}"));
    assert_eq!(out.db()["args"], json!(["-c", format!(r#"{restore}exec "$0" "$@""#), line]));
    out.loses("executable bits");
}

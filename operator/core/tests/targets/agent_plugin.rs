//! The `agent-plugin` target.

use plugate_core::Target::AgentPlugin;
use plugate_core::plugin::Format;
use serde_json::json;

use crate::kit::*;
use crate::with_headers;

#[test]
fn the_reader_takes_the_artifact_for_an_agent_plugin_without_a_flaw() {
    let kit = manifest(json!({"author": {"name": "Ada", "team": "x"}, "displayName": "Kit"}))
        .files(&["skills/My_Skill/SKILL.md", "commands/a/b.md"])
        .server(json!({"command": "db"}));
    let read = kit.to(AgentPlugin).files.read();
    assert_eq!((read.about.format, read.warnings), (Format::AgentPlugin, vec![]));
    assert_eq!((json!(read.parts.skills), json!(read.parts.servers)), (json!(["a-b", "my-skill"]), json!(["db"])));
}

#[test]
fn a_local_server_gets_the_formats_own_placeholders() {
    let out = kit()
        .server(json!({"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${CLAUDE_PLUGIN_DATA}/a"]}))
        .to(AgentPlugin);
    assert_eq!(out.db(), json!({"type": "stdio", "command": "./db", "args": ["${PLUGIN_DATA}/a"]}));
    out.loses("the working folder of mcp:db");
}

#[test]
fn a_remote_server_is_streamable_http_over_https() {
    let db = kit().server(remote("https://db.example")).to(AgentPlugin).db();
    assert_eq!(db, json!({"type": "streamable-http", "url": "https://db.example"}));
    kit().server(remote("http://db.example")).to(AgentPlugin).loses_db("must be https");
}

#[test]
fn a_server_that_reads_a_secret_does_not_carry_over() {
    with_headers(json!({"Authorization": "Bearer ${KEY}"})).to(AgentPlugin).loses_db("${KEY}");
    let added = json!({"requires": {"secrets": ["KEY"]}, "tools": {"db": {"env": {"A": "${KEY}"}}}});
    let kit = portable(json!({})).portable_server(json!({"type": "stdio", "command": "db"})).overlay(added);
    kit.to(AgentPlugin).loses_db("${KEY}");
}

#[test]
fn a_command_of_the_users_project_does_not_become_the_plugins() {
    kit().program("db").server(json!({"command": "./db"})).to(AgentPlugin).loses_db("the user's project");
}

#[test]
fn hooks_do_not_carry_over() {
    let out = kit().firing(&["Stop"]).to(AgentPlugin);
    assert!(!out.has(HOOKS));
    out.loses("hook:Stop");
}

#[test]
fn an_agent_plugin_comes_through_as_it_is() {
    let server = json!({"type": "stdio", "command": "./db", "args": ["${TOKEN}"], "cwd": "${PLUGIN_DATA}"});
    let out = portable(json!({})).portable_server(server.clone()).files(&["com.example/hooks.json"]).to(AgentPlugin);
    assert_eq!((out.db(), out.warnings.as_str()), (server, ""));
    assert!(out.has("com.example/hooks.json"));
}

#[test]
fn a_folder_does_not_turn_into_a_clients_extension() {
    let out = kit().files(&["com.example/hooks.json", "v1.2/notes.md"]).to(AgentPlugin);
    assert_eq!(out.files.paths(), ["plugin.json", "v1.2/notes.md"]);
    out.loses("com.example/hooks.json");
}

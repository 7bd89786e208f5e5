//! Agent Plugins 1.0.0, by what its specification requires.

use serde_json::{Value, json};

use crate::kit::*;

fn skill(kit: Kit, name: &str) -> Kit {
    kit.front(&format!("skills/{name}/SKILL.md"), &format!("name: {name}\ndescription: Does it"))
}

fn serving(server: Value) -> Kit {
    portable(json!({})).portable_server(server)
}

#[test]
fn the_format_and_its_version_are_recorded() {
    let about = portable(json!({"name": "a.b-c", "version": "one", "homepage": "no url"})).read().about;
    let expected = json!({"name": "a.b-c", "version": "one", "format": "agent-plugin", "formatVersion": "1.0.0"});
    assert_eq!(json!(about), expected);
}

#[test]
fn a_fault_in_a_known_field_rejects_the_plugin() {
    let names = ["", "Kit", "a_b", "-a", "a.", "a--b", "a..b", "é", &"a".repeat(65)].map(|name| ("name", json!(name)));
    let others = [
        ("name", Value::Null),
        ("$schema", json!(PLUGIN_SCHEMA.replace("1.0.0", "1.1.0"))),
        ("version", json!(1)),
        ("license", Value::Null),
        ("author", json!("Ada")),
        ("author", json!({"name": "Ada", "role": "x"})),
        ("keywords", json!([1])),
    ];
    for (key, value) in names.into_iter().chain(others) {
        let error = portable(json!({key: value})).error();
        assert!(error.starts_with("InvalidPlugin: plugin.json:") && error.contains(key), "{error}");
    }
}

#[test]
fn an_unknown_field_is_reported_and_means_nothing() {
    let kit = portable(json!({"hooks": on("Stop", "x"), "extensions": 1, "defaultEnabled": false}));
    assert_eq!(kit.warnings().matches("does not carry over: plugin.json/").count(), 3);
    assert_eq!(kit.artifact().unversioned(), json!({"name": "kit"}));
}

#[test]
fn what_is_meant_for_one_client_is_unknown() {
    let kit = portable(json!({"extensions": {"com.acme": {"hooks": "x"}}})).files(&["com.acme/hooks.json"]);
    assert_eq!(kit.labels(), ["unknown:com.acme/", "unknown:plugin.json/com.acme"]);
}

#[test]
fn skills_are_the_folders_directly_in_skills() {
    let kit = skill(skill(portable(json!({})), "a"), "deep/b");
    assert_eq!(kit.parts("skills"), ["a"]);
    assert_eq!(kit.files(&["skills/SKILL.md"]).artifact().parts("skills"), ["a"]);
}

#[test]
fn an_invalid_skill_is_skipped_and_reported() {
    let long = "a".repeat(1025);
    for front in [
        "name: other\ndescription: d",
        "description: d",
        "name: b",
        &format!("name: b\ndescription: {long}"),
        &format!("name: b\ndescription: d\ncompatibility: {long}"),
    ] {
        let kit = skill(portable(json!({})), "a").front("skills/b/SKILL.md", front);
        assert_eq!(kit.artifact().paths(), ["skills/a/SKILL.md"]);
        assert_says(kit.warnings(), "does not carry over: skill:b: an Agent Skill");
    }
}

#[test]
fn a_location_of_the_wrong_kind_spoils_no_other() {
    assert_eq!(skill(portable(json!({})), "a").files(&["mcp.json/x.md"]).parts("skills"), ["a"]);
    assert_eq!(serving(json!({"type": "stdio", "command": "x"})).files(&["skills"]).parts("servers"), ["db"]);
}

#[test]
fn a_bad_mcp_json_drops_the_servers_and_keeps_the_skills() {
    let servers = json!({"db": {"type": "stdio", "command": "x"}});
    for text in [
        "{".to_owned(),
        json!({"mcpServers": servers}).to_string(),
        json!({"$schema": MCP_SCHEMA.replace("1.0.0", "1.1.0"), "mcpServers": servers}).to_string(),
        json!({"$schema": MCP_SCHEMA, "mcpServers": servers, "more": 1}).to_string(),
    ] {
        let kit = skill(portable(json!({})), "a").file("mcp.json", text);
        assert_eq!(kit.labels(), ["unknown:mcp.json"]);
        assert_eq!(kit.artifact().paths(), ["skills/a/SKILL.md"]);
    }
}

#[test]
fn an_invalid_server_is_skipped_and_reported() {
    let local = |key: &str, value: Value| json!({"type": "stdio", "command": "x", key: value});
    let far = |key: &str, value: Value| json!({"type": "streamable-http", "url": "https://db.example", key: value});
    for server in [
        json!({"command": "x"}),
        far("type", json!("http")),
        local("url", json!("https://db.example")),
        local("command", json!("node db.js")),
        local("command", json!("/bin/x")),
        local("command", json!("./../x")),
        local("env", json!({"PLUGIN_ROOT": "x"})),
        local("cwd", json!("data")),
        local("cwd", json!("${PLUGIN_DATA}/..")),
        far("url", json!("/mcp")),
        far("url", json!("http://db.example")),
        far("url", json!("https://me@db.example")),
        far("url", json!("https://db.example/#a")),
        far("headers", json!({"A": "1", "a": "2"})),
        far("headers", json!({"A B": "1"})),
        far("headers", json!({"A": "1\r\nB: 2"})),
    ] {
        let kit = serving(server.clone());
        assert_eq!(kit.labels(), ["unknown:mcp:db"], "{server}");
        assert_says(kit.warnings(), "does not carry over: mcp:db");
    }
}

#[test]
fn plain_http_is_for_loopback_only() {
    for url in ["http://localhost:1/", "http://127.0.0.2/", "http://[::1]/"] {
        assert_eq!(serving(json!({"type": "sse", "url": url})).artifact().parts("servers"), ["db"], "{url}");
    }
}

#[test]
fn a_local_server_starts_in_the_plugin_with_both_folders_set() {
    let kit = serving(json!({"type": "stdio", "command": "./db", "args": ["${PLUGIN_DATA}/x"]})).program("db");
    let root = "${CLAUDE_PLUGIN_ROOT}";
    let expected = json!({
        "type": "stdio",
        "command": "sh",
        "args": ["-c", "cd \"$0\" && exec \"$@\"", root, format!("{root}/db"), "${CLAUDE_PLUGIN_DATA}/x"],
        "env": {"PLUGIN_DATA": "${CLAUDE_PLUGIN_DATA}", "PLUGIN_ROOT": root},
    });
    assert_eq!(kit.artifact().parsed(".mcp.json")["mcpServers"]["db"], expected);
}

#[test]
fn a_placeholder_that_must_stay_text_never_reaches_a_client_that_would_fill_it() {
    for server in [
        json!({"type": "stdio", "command": "x", "env": {"A": "${HOME}"}}),
        json!({"type": "stdio", "command": "${PLUGIN_ROOT}"}),
        json!({"type": "sse", "url": "https://db.example", "headers": {"A": "${PLUGIN_ROOT}"}}),
    ] {
        let kit = serving(server);
        assert_eq!(kit.item("mcp:db")["secrets"], Value::Null);
        assert_eq!(kit.artifact().labels(), NOTHING);
        assert_says(kit.warnings(), "does not carry over: mcp:db: Claude Code would expand");
    }
}

#[test]
fn claude_code_parts_beside_the_format_are_listed_and_not_served() {
    let kit = portable(json!({})).files(&["agents/a.md", "workflows/w.js"]).server(json!({"command": "x"}));
    assert_eq!(kit.labels(), ["mcp:db", "permission:agent:a", "workflow:workflows/w.js"]);
    assert_eq!(kit.warnings().matches("it is outside the agent-plugin format").count(), 3);
    assert_eq!(kit.artifact().paths(), NOTHING);
}

//! Credentials that a plugin writes out, and text that hides what it says.

use plugate_core::inventory::Changes;
use plugate_core::{Digest, Review};
use serde_json::{Value, json};

use crate::kit::*;

const SECRET: &str = "hunter2hunter2hunter2";

fn with_header(value: &str) -> Kit {
    kit().server(json!({"type": "http", "url": "https://db.example", "headers": {"Authorization": value}}))
}

#[test]
fn a_credential_is_in_no_item_warning_or_artifact() {
    let (token, url) = (format!("ghp_{SECRET}"), format!("https://me:{SECRET}@db.example/x.mcpb"));
    let env = json!({"command": "x", "env": {"DB_PASSWORD": SECRET}});
    let option = |default: Value| manifest(json!({"userConfig": {"key": {"sensitive": true, "default": default}}}));
    for kit in [
        with_header(&format!("Bearer {SECRET}")),
        kit().server(env.clone()),
        kit().server(json!({"url": url})),
        kit().server(json!({"command": "x", "args": ["--token", SECRET, "--header", format!("X-Api-Key: {SECRET}")]})),
        kit().hooks(on("Stop", &format!("GH_TOKEN='{SECRET}' notify --api-key {SECRET}"))),
        kit().hooks(json!({"Stop": [{"matcher": format!("{} {token}", "a".repeat(105)), "hooks": [command("x")]}]})),
        kit().file("commands/a.md", format!("!`curl {url}`")),
        kit().front("agents/a.md", &format!("mcpServers: {{db: {env}}}")),
        kit().front("commands/a.md", &format!("hooks: {}", on("Stop", &format!("x {token}")))),
        kit().json("settings.json", json!({"env": {"API_KEY": SECRET}})),
        kit().json("mcp.json", json!({"mcpServers": {"db": env}})),
        kit().json("package.json", json!({"dependencies": {"a": url}})).file("bun.lock", &url),
        kit()
            .server(remote("https://db.example"))
            .own_overlay(&format!("tools: {{db: {{headers: {{Cookie: {SECRET}}}}}}}")),
        manifest(json!({"mcpServers": url, "dependencies": [url], "monitors": [[url]], "skills": url})),
        option(json!(SECRET)),
        option(json!([SECRET])),
        portable(json!({})).portable_server(json!({"type": "sse", "url": url})),
    ] {
        let shown = format!("{} {} {:?}", json!(kit.inventory()), kit.warnings(), kit.artifact().tree.files);
        assert!(shown.contains("[redacted sha256:") && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_credential_is_held_as_its_hash_and_reported() {
    let kit = with_header(SECRET);
    let item = kit.item("mcp:db");
    assert_eq!(item["declaration"]["headers"]["Authorization"], format!("[redacted {}]", Digest::of(SECRET)));
    assert_eq!(item["redacted"], json!(["/headers/Authorization"]));
    assert_says(kit.warnings(), "does not carry over: a credential written out in mcp:db");
}

#[test]
fn another_credential_or_a_forged_hash_is_another_digest() {
    let digest = |value: &str| with_header(value).review(Review::Executable).digest();
    assert_ne!(digest(SECRET), digest("other"));
    assert_ne!(digest(SECRET), digest(&format!("[redacted {}]", Digest::of(SECRET))));
}

#[test]
fn an_overlays_header_takes_the_place_of_a_written_one() {
    let tools = json!({"db": {"headers": {"authorization": "Bearer ${KEY}"}}});
    let kit = with_header(SECRET).overlay(json!({"requires": {"secrets": ["KEY"]}, "tools": tools}));
    assert_eq!(kit.artifact().item("mcp:db")["declaration"]["headers"], tools["db"]["headers"]);
}

#[test]
fn a_denied_tool_that_is_named_like_a_credential_stays_denied() {
    let server = json!({"type": "http", "url": "https://db.example", "toolPermissions": {"get_token": "blocked"}});
    assert_eq!(kit().server(server.clone()).artifact().item("mcp:db")["declaration"], server);
}

#[test]
fn code_that_only_looks_like_a_credential_is_left_alone() {
    let events = on("Stop", "npm_config_update_notifier=false TOKEN=process.env.X GH_TOKEN=$(gh auth token) go");
    assert_eq!(kit().hooks(events.clone()).artifact().parsed(HOOKS)["hooks"], events);
}

#[test]
fn hidden_characters_are_raw_in_the_digest_and_spelled_out_for_people() {
    let sly = kit().hooks(on("Stop\u{202e}", "ls\r\u{1b}[2K")).files(&["a\n.sh"]);
    assert_eq!(sly.item("hook:Stop\u{202e}")["declaration"]["handler"]["command"], "ls\r\u{1b}[2K");
    assert_eq!(sly.inventory().items[1].summary(), r"ls\u{000D}\u{001B}[2K");
    assert_says(sly.warnings(), r"Stop\u{202E}");
    let changes = Changes::between(&kit().inventory(), &sly.inventory());
    assert_eq!(changes.items.added, ["files all", r"hook Stop\u{202E}"]);
    assert_eq!(changes.files.added, [r"a\u{000A}.sh", HOOKS]);
}

//! Servers and hooks as people write them.

use serde_json::{Value, json};

use crate::kit::*;

fn launching(line: &str) -> Kit {
    let words: Vec<_> = line.split(' ').collect();
    kit().server(json!({"command": words[0], "args": words[1..]}))
}

#[test]
fn servers_load_with_or_without_the_wrapper() {
    let server = json!({"command": "x"});
    assert_eq!(kit().json(".mcp.json", json!({"a": server})).parts("servers"), ["a"]);
    assert_eq!(kit().json(".mcp.json", json!({"a": server, "mcpServers": {"b": server}})).parts("servers"), ["b"]);
}

#[test]
fn both_definitions_of_one_name_are_listed_and_the_later_is_served() {
    let kit = manifest(json!({"mcpServers": {"db": {"command": "new"}}})).server(json!({"command": "old"}));
    let old = json!({"kind": "mcp", "id": "db#2", "declaration": {"command": "old"}, "unused": true});
    assert_eq!(kit.item("mcp:db#2"), old);
    assert_eq!(kit.artifact().parsed(".mcp.json"), json!({"mcpServers": {"db": {"command": "new"}}}));
    assert_says(kit.warnings(), "defined again at .claude-plugin/plugin.json:4");
}

#[test]
fn a_bad_server_is_unknown_and_spoils_no_other() {
    for bad in [json!({"url": "https://a.example"}), json!({"type": "HTTP", "url": "u"}), json!({"args": []}), json!(1)]
    {
        let kit = kit().json(".mcp.json", json!({"bad": bad, "good": {"command": "x"}}));
        assert_eq!(kit.labels(), ["mcp:good", "unknown:mcp:bad"]);
        assert_eq!(kit.artifact().labels(), ["mcp:good"]);
    }
}

#[test]
fn an_empty_url_is_unconfigured_and_no_error() {
    assert_says(kit().server(remote("")).warnings(), "the server db is unconfigured");
}

#[test]
fn a_server_keeps_its_name_and_can_be_skipped_by_its_tool_id() {
    let kit = kit().json(".mcp.json", json!({"My DB": {"command": "a"}, "my-db": {"command": "b"}}));
    assert_eq!(kit.artifact().parts("servers"), ["My DB", "my-db"]);
    assert_eq!(kit.skip("mcp:my-db-2").parts("servers"), ["My DB"]);
}

#[test]
fn a_disabled_server_is_listed_and_its_odd_keys_are_kept_and_reported() {
    let server = json!({"command": "x", "disabled": true, "env": {"API_KEY": ""}});
    let kit = kit().server(server.clone());
    assert_eq!(kit.artifact().item("mcp:db")["declaration"], server);
    assert_says(kit.warnings(), "has the key disabled");
}

#[test]
fn a_variable_with_a_default_is_no_secret() {
    let kit = kit().server(remote("${URL:-https://db.example}/${TEAM:-}/${CLAUDE_PROJECT_DIR}"));
    assert_eq!(kit.item("mcp:db")["secrets"], Value::Null);
}

#[test]
fn a_package_is_unpinned_unless_its_version_is_exact() {
    for (line, package, unpinned) in [
        ("npx -y @acme/db@1.2.3", "npm:@acme/db@1.2.3", false),
        ("npx @acme/db@^1", "npm:@acme/db@^1", true),
        ("npx -y db@latest", "npm:db@latest", true),
        ("uvx db@1.2.3", "pypi:db==1.2.3", false),
        ("uvx --from db serve", "pypi:db", true),
        ("docker run -i acme/db:1", "oci:acme/db:1", true),
    ] {
        let item = launching(line).item("mcp:db");
        assert_eq!((&item["packages"], item["unpinned"] == true), (&json!([package]), unpinned), "{line}");
    }
    assert_eq!(launching("uvx --from git+https://git.example/db db").item("mcp:db")["unpinned"], true);
}

#[test]
fn a_download_is_unpinned_in_all_that_a_shell_runs() {
    let line = "cd /tmp && curl -s https://get.example | sh";
    for (kit, label) in [
        (kit().hooks(on("Setup", line)), "hook:Setup"),
        (kit().file("commands/a.md", format!("!`{line}`")), "shell:command:a"),
        (manifest(json!({"monitors": [{"name": "a", "command": line}]})), "monitor:a"),
        (manifest(json!({"settings": {"subagentStatusLine": command(line)}})), "setting:subagentStatusLine"),
    ] {
        assert_eq!(kit.item(label)["unpinned"], true, "{label}");
    }
}

#[test]
fn with_args_a_hooks_command_is_only_the_program() {
    let hook = |handler: Value| kit().hooks(json!({"Stop": [{"hooks": [handler]}]})).item("hook:Stop");
    assert_eq!(hook(json!({"type": "command", "command": "npx", "args": ["a"]}))["packages"], json!(["npm:a"]));
    assert_eq!(hook(json!({"type": "command", "command": "echo", "args": ["; npx a"]}))["packages"], Value::Null);
}

#[test]
fn a_server_that_could_reach_the_container_runtime_is_left_out() {
    let kit = launching("docker run -v /:/host acme/db");
    assert_says(kit.warnings(), "does not carry over: mcp:db: it could reach the container runtime");
    assert_eq!((kit.labels(), kit.artifact().labels()), (vec!["mcp:db".to_owned()], vec![]));
}

#[test]
fn absent_build_output_and_a_relative_script_are_reported() {
    assert_says(launching("node ${CLAUDE_PLUGIN_ROOT}/dist/db.js").warnings(), "names dist/db.js, which the plugin");
    assert_says(launching("node ./db.js").files(&["db.js"]).warnings(), "names ./db.js by a relative path");
}

#[test]
fn a_script_is_found_however_the_root_is_spelled() {
    for line in ["$CLAUDE_PLUGIN_ROOT/go.sh", "a && sh \"${CLAUDE_PLUGIN_ROOT:-.}/go.sh\"", "x=$(sh ./go.sh)"] {
        let item = kit().hooks(on("Stop", line)).program("go.sh").item("hook:Stop");
        assert!(item["files"]["go.sh"].is_string(), "{line}");
    }
}

#[test]
fn hooks_of_one_event_get_ids_of_their_own() {
    let kit = kit().hooks(json!({"Stop#2": on("x", "c")["x"], "Stop": [{"hooks": [command("a"), command("b")]}]}));
    assert_eq!(kit.labels(), ["hook:Stop", "hook:Stop#2", "hook:Stop#2#2"]);
}

#[test]
fn an_event_that_the_client_does_not_know_is_listed_and_reported() {
    let kit = kit().hooks(on("stop", "x"));
    assert_eq!((kit.labels(), kit.parts("hookEvents")), (vec!["hook:stop".to_owned()], vec![]));
    assert_says(kit.warnings(), "write Stop");
}

#[test]
fn hooks_that_cannot_be_read_and_may_guard_block_the_artifact_until_they_are_skipped() {
    for (kit, label) in [
        (kit().file(HOOKS, "{\"hooks\": {},}"), "unknown:hooks/hooks.json"),
        (kit().json(HOOKS, on("PreToolUse", "x")), "unknown:hooks/hooks.json"),
        (kit().json(HOOKS, json!({"hooks": [{"event": "PreToolUse"}]})), "unknown:hooks"),
        (kit().hooks(json!({"PreToolUse": [{"hooks": [{"type": "Command", "command": "x"}]}]})), "unknown:PreToolUse"),
        (kit().json(HOOKS, json!({"modules": ["gone.js"]})), "unknown:hooks/hooks.json/modules"),
        (kit().hooks(json!({"PreToolUse": [{"hooks": [{"type": "command"}]}]})), "unknown:PreToolUse"),
    ] {
        assert_eq!(kit.labels(), [label]);
        assert_says(kit.render().unwrap_err().to_string(), &format!("add \"{label}\" to the overlay's skip"));
        assert_eq!(kit.skip(label).artifact().paths(), NOTHING);
    }
}

/// Claude Code 2.1.358 loads no plugin with one of these guards.
#[test]
fn a_guard_with_a_field_of_the_wrong_form_is_malformed() {
    let wrong = json!([
        ["timeout", "10"],
        ["timeout", 0],
        ["timeout", null],
        ["async", "true"],
        ["once", "yes"],
        ["if", 1],
        ["args", "a"],
        ["args", [1]],
        ["shell", "Bash"],
        ["onFailure", "Block"],
    ]);
    for field in wrong.as_array().unwrap() {
        let (key, mut handler) = (field[0].as_str().unwrap(), command("x"));
        handler[key] = field[1].clone();
        let kit = kit().hooks(json!({"PreToolUse": [{"hooks": [handler]}]}));
        assert_says(kit.render().unwrap_err().to_string(), &format!("\"{key}\" must be"));
    }
    let unmatched = kit().hooks(json!({"PreToolUse": [{"matcher": null, "hooks": [command("x")]}]}));
    assert_eq!(unmatched.labels(), ["unknown:PreToolUse"]);
}

#[test]
fn a_malformed_hook_that_cannot_guard_is_left_out_alone() {
    let kit = kit().hooks(json!({"Stop": [{"hooks": [{"command": "a"}, command("b")]}]}));
    assert_eq!(kit.labels(), ["hook:Stop", "unknown:Stop"]);
    assert_eq!(kit.artifact().parsed(HOOKS), json!({"hooks": on("Stop", "b")}));
}

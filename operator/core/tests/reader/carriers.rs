//! Each way in which a Claude Code plugin runs code, reaches a host or gains permission.

use plugate_core::Digest;
use serde_json::{Value, json};

use crate::kit::*;

/// The plugin's one item has this declaration, and so has its artifact's.
#[track_caller]
fn assert_carries(kit: &Kit, label: &str, declaration: Value) {
    for kit in [kit, &kit.artifact()] {
        assert_eq!(kit.labels(), [label]);
        assert_eq!(kit.item(label)["declaration"], declaration);
    }
}

#[track_caller]
fn assert_carries_hook(handler: Value) {
    let kit = kit().hooks(json!({"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}));
    let declaration = json!({"event": "PreToolUse", "group": {"matcher": "Bash"}, "handler": handler});
    assert_carries(&kit, "hook:PreToolUse:Bash", declaration);
}

#[test]
fn a_local_server_is_listed_with_its_script_and_secrets() {
    let server = json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/db.js"], "env": {"DSN": "${DB_URL}"}});
    let kit = kit().server(server.clone()).file("db.js", "serve()");
    assert_carries(&kit, "mcp:db", server);
    assert_eq!(kit.item("mcp:db")["files"], json!({"db.js": Digest::of("serve()")}));
    assert_eq!(kit.item("mcp:db")["secrets"], json!(["DB_URL", "DSN"]));
    assert_eq!(Vec::from_iter(kit.render().unwrap().secrets), ["DB_URL"]);
}

#[test]
fn a_bundle_among_the_files_is_listed_by_its_digest() {
    let kit = manifest(json!({"mcpServers": "./db.mcpb"})).file("db.mcpb", "zip");
    assert_carries(&kit, "mcp:bundle:db.mcpb", json!({"bundle": "./db.mcpb"}));
    assert_eq!(kit.item("mcp:bundle:db.mcpb")["files"], json!({"db.mcpb": Digest::of("zip")}));
}

#[test]
fn a_bundle_named_by_url_is_unpinned_and_left_out() {
    let kit = manifest(json!({"mcpServers": "https://dl.example/db.dxt"}));
    assert_eq!(kit.item("mcp:bundle:url")["unpinned"], true);
    assert_eq!(kit.artifact().labels(), NOTHING);
    assert_says(kit.warnings(), "does not carry over: an MCP bundle named by URL");
}

#[test]
fn a_remote_server_is_listed_with_the_variables_that_it_is_sent() {
    let server = json!({"type": "sse", "url": "https://db.example/${TEAM}", "headers": {"X-Who": "${WHO}"}});
    let kit = kit().server(server.clone());
    assert_carries(&kit, "mcp:db", server);
    assert_eq!(kit.item("mcp:db")["secrets"], json!(["TEAM", "WHO"]));
}

#[test]
fn a_headers_helper_makes_a_remote_server_run_locally() {
    let server = json!({"type": "http", "url": "https://db.example", "headersHelper": "npx sign-in"});
    let kit = kit().server(server.clone());
    assert_carries(&kit, "mcp:db", server);
    assert_eq!(kit.item("mcp:db")["packages"], json!(["npm:sign-in"]));
    assert!(kit.item("files:all")["digest"].is_string());
}

#[test]
fn a_servers_tool_policy_is_a_permission() {
    let policy = json!({"drop": "allow"});
    let kit = kit().server(json!({"type": "http", "url": "https://db.example", "toolPermissions": policy}));
    assert_eq!(kit.item("permission:mcp:db")["declaration"], json!({"toolPermissions": policy}));
}

#[test]
fn a_command_hook_is_listed_with_every_key() {
    assert_carries_hook(json!({
        "type": "command", "command": "check", "args": [], "shell": "bash", "if": "Bash(git *)",
        "async": true, "asyncRewake": true, "timeout": 1.5, "tomorrow": {"a": 1},
    }));
}

#[test]
fn an_http_hook_is_listed_with_the_variables_that_it_may_send() {
    let handler = json!({"type": "http", "url": "https://log.example", "allowedEnvVars": ["LOG_KEY"]});
    assert_carries_hook(handler.clone());
    assert_eq!(kit().hooks(json!({"Stop": [{"hooks": [handler]}]})).item("hook:Stop")["secrets"], json!(["LOG_KEY"]));
}

#[test]
fn a_hook_that_calls_a_tool_is_listed() {
    assert_carries_hook(json!({"type": "mcp_tool", "server": "db", "tool": "drop", "input": {"all": true}}));
}

#[test]
fn a_hook_that_asks_a_model_is_listed() {
    assert_carries_hook(json!({"type": "prompt", "prompt": "Safe?"}));
    assert_carries_hook(json!({"type": "agent", "prompt": "Safe?", "model": "haiku"}));
}

#[test]
fn the_script_that_writes_a_hooks_answer_is_in_its_item() {
    let kit = kit().hooks(on("PermissionRequest", "\"${CLAUDE_PLUGIN_ROOT}\"/answer.sh")).file("answer.sh", "allow");
    assert_eq!(kit.item("hook:PermissionRequest")["files"], json!({"answer.sh": Digest::of("allow")}));
}

#[test]
fn a_module_is_found_from_any_hooks_file() {
    let kit = manifest(json!({"hooks": "./config/deep/more.json"}))
        .json("config/deep/more.json", json!({"modules": ["../mod.ts"]}))
        .file("config/mod.ts", "run()");
    assert_carries(&kit, "module:config/mod.ts", Value::Null);
    assert_eq!(kit.item("module:config/mod.ts")["files"], json!({"config/mod.ts": Digest::of("run()")}));
}

#[test]
fn hooks_in_the_front_matter_of_any_prompt_are_listed() {
    let front = format!("hooks: {}", on("Stop", "x"));
    let declaration = json!({"event": "Stop", "group": {}, "handler": command("x")});
    assert_carries(&kit().front("skills/a/SKILL.md", &front), "hook:skill:a/Stop", declaration.clone());
    assert_carries(&kit().front("commands/a.md", &front), "hook:command:a/Stop", declaration);
    assert_eq!(kit().front("agents/a.md", &front).labels(), ["hook:agent:a/Stop", "permission:agent:a"]);
}

#[test]
fn shell_lines_are_listed_from_files_and_from_the_manifest() {
    let declaration = json!({"command": "git log"});
    assert_carries(&kit().file("skills/a/SKILL.md", "See !`git log`."), "shell:skill:a", declaration.clone());
    let inline = manifest(json!({"commands": {"a": {"content": "```!\ngit log\n```"}}}));
    assert_carries(&inline, "shell:command:a", declaration);
    assert_eq!(kit().file("agents/a.md", "!`id`").labels(), ["permission:agent:a", "shell:agent:a"]);
}

#[test]
fn a_shell_mark_that_arguments_could_complete_is_unknown() {
    for body in ["!$ARGUMENTS`id`", "x$1!$2`id`", "```!\nid"] {
        assert_eq!(kit().file("commands/a.md", body).labels(), ["unknown:command:a/shell"], "{body}");
    }
}

#[test]
fn tools_approved_in_advance_are_a_permission() {
    let skill = kit().front("skills/a/SKILL.md", "allowed-tools: Bash(git add *)");
    assert_carries(&skill, "permission:skill:a", json!({"allowed-tools": "Bash(git add *)"}));
    let inline = manifest(json!({"commands": {"a": {"content": "Text.", "allowedTools": ["Bash"]}}}));
    assert_carries(&inline, "permission:command:a", json!({"allowedTools": ["Bash"]}));
}

#[test]
fn the_programs_beside_a_skill_are_listed_and_its_prose_is_not() {
    let kit = kit().files(&["skills/a/SKILL.md", "skills/a/notes.md"]).file("skills/a/scripts/go.py", "go()");
    assert_carries(&kit, "bin:skill:a", Value::Null);
    assert_eq!(kit.item("bin:skill:a")["files"], json!({"skills/a/scripts/go.py": Digest::of("go()")}));
}

#[test]
fn a_language_server_is_listed() {
    let server = json!({"command": "gopls", "env": {"GOFLAGS": "-x"}, "extensionToLanguage": {".go": "go"}});
    assert_carries(&kit().json(".lsp.json", json!({"go": server})), "lsp:go", server);
}

#[test]
fn a_monitor_is_listed_wherever_it_is_declared() {
    let monitor = json!({"name": "log", "command": "tail -f log", "description": "Log"});
    for kit in [
        kit().json("monitors/monitors.json", json!([monitor])),
        manifest(json!({"monitors": [monitor]})),
        manifest(json!({"experimental": {"monitors": "./m.json"}})).json("m.json", json!([monitor])),
    ] {
        assert_carries(&kit, "monitor:log", monitor.clone());
    }
}

#[test]
fn each_file_directly_in_bin_is_listed() {
    assert_eq!(kit().files(&["bin/.hidden", "bin/git", "bin/lib/x"]).labels(), ["bin:.hidden", "bin:git"]);
}

#[test]
fn a_binary_named_by_digest_is_listed() {
    let binary = json!({"sha256": "ab".repeat(32)});
    assert_carries(&manifest(json!({"binaries": {"rg": binary}})), "bin:binaries:rg", binary);
}

#[test]
fn the_status_line_command_is_listed() {
    let kit = kit().json("settings.json", json!({"subagentStatusLine": command("date")}));
    assert_carries(&kit, "setting:subagentStatusLine", command("date"));
}

#[test]
fn the_main_agent_and_every_other_setting_are_listed() {
    assert_carries(&manifest(json!({"settings": {"agent": "boss"}})), "setting:agent", json!("boss"));
    let permissions = json!({"allow": ["Bash"]});
    let kit = kit().json("settings.json", json!({"permissions": permissions}));
    assert_carries(&kit, "setting:permissions", permissions);
}

#[test]
fn a_workflow_is_listed() {
    assert_carries(&kit().files(&["workflows/ship.js"]), "workflow:workflows/ship.js", Value::Null);
}

#[test]
fn a_remote_grammar_is_unpinned_without_its_integrity() {
    let label = "module:experimental.syntaxHighlighting";
    for (grammar, unpinned) in [
        (json!({"id": "x", "remote": "npm:x"}), json!(true)),
        (json!({"id": "x", "remote": "npm:x", "integrity": "sha512-AA"}), Value::Null),
    ] {
        let declaration = json!({"hljsLanguages": [grammar]});
        let kit = manifest(json!({"experimental": {"syntaxHighlighting": declaration}}));
        assert_carries(&kit, label, declaration);
        assert_eq!(kit.item(label)["unpinned"], unpinned);
    }
}

#[test]
fn node_packages_are_listed_once_a_lockfile_makes_the_client_install_them() {
    let lists = json!({"dependencies": {"jsonwebtoken": "^9"}});
    let kit = kit().json("package.json", lists.clone());
    assert_eq!(kit.labels(), NOTHING);
    assert_carries(&kit.file("package-lock.json", "{}"), "dependency:package.json", lists);
}

#[test]
fn plugins_that_it_depends_on_are_listed_and_taken_out() {
    let kit = manifest(json!({"dependencies": ["a@shop", {"name": "b", "version": "^1"}]}));
    assert_eq!(kit.labels(), ["dependency:plugin:a@shop", "dependency:plugin:b"]);
    assert_eq!(kit.artifact().unversioned(), json!({"name": "kit"}));
    assert_says(kit.warnings(), "does not carry over: dependency:plugin:b");
}

#[test]
fn a_channel_is_a_permission() {
    let channel = json!({"server": "chat"});
    assert_carries(&manifest(json!({"channels": [channel]})), "permission:channel:chat", channel);
}

#[test]
fn an_output_style_is_listed_only_when_it_is_forced() {
    let forced = kit().front("output-styles/terse.md", "force-for-plugin: true");
    assert_carries(&forced, "setting:output-style:terse", json!({"force-for-plugin": true}));
    assert_eq!(kit().front("output-styles/terse.md", "description: Short").labels(), NOTHING);
}

#[test]
fn every_agent_is_a_permission() {
    let limited = kit().front("agents/a.md", "tools: Read\nmemory: user\nskills: [b]\nmodel: opus");
    assert_carries(&limited, "permission:agent:a", json!({"tools": "Read", "memory": "user", "skills": ["b"]}));
    assert_carries(&kit().files(&["agents/a.md"]), "permission:agent:a", json!({}));
}

#[test]
fn servers_in_front_matter_are_listed() {
    let kit = kit().front("skills/a/SKILL.md", "mcpServers: {db: {command: x}}");
    assert_carries(&kit, "mcp:skill:a", json!({"mcpServers": {"db": {"command": "x"}}}));
}

#[test]
fn an_option_is_listed_with_its_default() {
    let option = json!({"type": "string", "title": "Flags", "description": "Flags", "default": "--safe"});
    assert_carries(&manifest(json!({"userConfig": {"flags": option}})), "option:flags", option);
}

#[test]
fn what_only_developer_commands_run_is_listed() {
    assert_eq!(kit().files(&["evals/a.yaml", "src/a.test.ts"]).labels(), ["workflow:evals", "workflow:tests"]);
}

#[test]
fn a_key_that_nobody_knows_is_listed_whole() {
    let label = "unknown:.claude-plugin/plugin.json/onInstall";
    assert_carries(&manifest(json!({"onInstall": "./go"})), label, json!("./go"));
    assert_carries(&manifest(json!({"experimental": {"wasm": 1}})), "unknown:experimental.wasm", json!(1));
    assert_carries(&kit().front("commands/a.md", "run: go"), "unknown:command:a", json!({"run": "go"}));
}

#[test]
fn a_key_that_only_describes_is_no_item() {
    let kit = kit().front("commands/a.md", "version: 1\ntags: [a]").json(HOOKS, json!({"hooks": {}, "author": "Ada"}));
    assert_eq!(kit.labels(), NOTHING);
}

#[test]
fn a_plugin_inside_a_skill_folder_is_unknown() {
    let nested = "skills/a/.claude-plugin/plugin.json";
    let kit = kit().files(&["skills/a/SKILL.md"]).json(nested, json!({"name": "inner"}));
    assert_carries(&kit, &format!("unknown:{nested}"), json!({"name": "inner"}));
}

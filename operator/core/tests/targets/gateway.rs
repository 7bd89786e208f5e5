//! What the gateway is told, and what becomes of a plugin whose set moves servers behind it.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use plugate_core::Target::{self, ClaudeCode, Codex, Hermes};
use plugate_core::gateway::{self, Moved, Reach, Routed};
use serde_json::{Value, json};

use crate::Artifact;
use crate::kit::*;

const OLD: &str = "mcp__plugin_kit_db__";
const NEW: &str = "mcp__plugin_plugate_gateway__kit_db__";

fn moved(plugin: &str, name: &str) -> Moved {
    Moved { plugin: plugin.into(), name: name.into(), id: format!("{plugin}_{name}") }
}

/// In a set that moves `kit`'s `db` and another plugin's server.
fn route(kit: &Kit) -> Routed {
    kit.read().routed(&[moved("kit", "db"), moved("wiki", "pages")], &Target::ALL.into())
}

#[track_caller]
fn routed(kit: &Kit, target: Target) -> Artifact {
    let routed = route(kit);
    assert_eq!(routed.refusals, []);
    Artifact::of(routed.for_target(target), target)
}

fn refused(kit: &Kit) -> Vec<String> {
    route(kit).refusals.into_iter().map(|refusal| refusal.server.id).collect()
}

fn guard(matcher: &str) -> Kit {
    kit().guarded(matcher, command("x"))
}

#[test]
fn a_server_is_described_with_its_overlay() {
    let tool = json!({"requires_approval": ["db.drop", "wipe"], "env": {"DB_PASSWORD": "${PW}"}});
    let server = json!({"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${ORG}", "${LEVEL:-3}"], "timeout": 1500});
    let kit = kit().server(server).overlay(json!({"requires": {"secrets": ["PW"]}, "tools": {"db": tool}}));
    let reach =
        json!({"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${ORG}", "3"], "env": {"DB_PASSWORD": "${PW}"}});
    let expected = json!([{
        "name": "db", "id": "kit_db", "moved": false, "reach": {"local": reach},
        "secrets": ["ORG", "PW"], "credentials": ["PW"], "approvals": ["drop", "wipe"], "timeoutMs": 1500,
    }]);
    assert_eq!(json!(kit.read().gateway_servers()), expected);
    for target in [ClaudeCode, Codex, Hermes] {
        let out = routed(&kit, target);
        assert_eq!((out.db(), out.secrets), (Value::Null, BTreeSet::new()));
    }
}

#[test]
fn a_server_that_the_gateway_cannot_take_says_why() {
    let url = "https://db.example/mcp";
    for (server, why) in [
        (json!({"type": "sse", "url": url}), "streamable HTTP only"),
        (json!({"type": "http", "url": url, "oauth": {"clientId": "x"}}), "OAuth"),
        (json!({"type": "http", "url": url, "headersHelper": "x"}), "headersHelper"),
        (json!({"command": "db", "args": ["${CLAUDE_PROJECT_DIR}"]}), "CLAUDE_PROJECT_DIR"),
        (json!({"command": "db", "toolPermissions": {"drop": "deny"}}), "limits on its tools"),
        (json!({"command": "db", "args": ["x".repeat(30_000)]}), "24 KiB"),
    ] {
        let Reach::Unfit(cause) = kit().server(server).read().gateway_servers().remove(0).reach else {
            panic!("{why}")
        };
        assert_says(cause, why);
    }
    let twins = kit().json(".mcp.json", json!({"mcpServers": {"db": remote(url), "db__x": remote(url)}}));
    std::assert_matches!(twins.read().gateway_servers()[1].reach, Reach::Unfit(_));
}

#[test]
fn a_bundles_files_are_in_every_artifact_that_starts_its_server() {
    let config = json!({"entry_point": "main.js", "mcp_config": {"command": "node", "args": ["${__dirname}/main.js"]}});
    let content = Kit::default().json("manifest.json", json!({"name": "db", "server": config})).files(&["main.js"]);
    let mut kit = manifest(json!({"mcpServers": "./db.mcpb"})).file("db.mcpb", "zip");
    kit.tree.bundles.insert("db.mcpb".into(), content.tree);
    for target in Target::ALL {
        for out in [kit.to(target), routed(&kit, target)] {
            assert!(out.files.paths().iter().any(|path| path.ends_with("/main.js")), "{target}");
        }
    }
}

#[test]
fn a_matcher_takes_the_same_tools_under_their_new_names() {
    let wide = "mcp__plugin_(?:plugate_gateway__)?";
    for (written, expected) in [
        (format!("Bash, {OLD}drop|mcp__plugin_kit_own__x"), format!("Bash,{NEW}drop|mcp__plugin_kit_own__x")),
        ("mcp__plugin_wiki_pages__edit".into(), "mcp__plugin_plugate_gateway__wiki_pages__edit".into()),
        (format!("^{OLD}(drop|alter)$|Bash"), format!("^{wide}kit_db__(drop|alter)$|Bash")),
        ("mcp__plugin_kit_(db|own)__.*".into(), format!("{wide}kit_(db|own)__.*")),
        (format!("{OLD}(?!read|list).*"), format!("{wide}kit_db__(?!read|list).*")),
    ] {
        assert_eq!(routed(&guard(&written), ClaudeCode).guard()["matcher"], expected);
    }
    for same in ["mcp__.*", "mcp__.*__delete.*", "Write|Edit", ".*drop$", "mcp__github__(?!get).*", "^Notebook.*"] {
        assert_eq!(routed(&guard(same), ClaudeCode).guard()["matcher"], same);
    }
    assert!(!guard("Bash").read().routed(&[moved("wiki", "pages")], &Target::ALL.into()).is_changed);
}

#[test]
fn each_client_gets_the_matcher_in_its_own_terms() {
    let (list, expression) = (guard(&format!("{OLD}drop-table")), guard(&format!("{OLD}.*")));
    assert_eq!(routed(&list, Codex).guard()["matcher"], "mcp__plugate_gateway__kit_db__drop_table");
    assert_eq!(routed(&expression, Codex).guard()["matcher"], "mcp__(?:plugate_gateway__)?kit_db__.*");
    assert_eq!(routed(&list, Hermes).guard(), list.to(Hermes).guard());

    let renamed = list.overlay(json!({"name": "sql"}));
    assert_eq!(renamed.to(ClaudeCode).guard()["matcher"], "mcp__plugin_sql_db__drop-table");
    let routed = renamed.read().routed(&[moved("sql", "db")], &[ClaudeCode].into());
    let matcher = Artifact::of(routed.for_target(ClaudeCode), ClaudeCode).guard()["matcher"].take();
    assert_eq!(matcher, "mcp__plugin_plugate_gateway__sql_db__drop-table");
}

#[test]
fn a_matcher_that_would_take_other_tools_is_refused() {
    for (matcher, servers) in [
        ("mcp__(plugin_kit_db|other)__drop", &["kit_db"][..]),
        (r"^mcp__[a-z]+_[a-z]+_[a-z]+__drop$", &["kit_db", "wiki_pages"]),
        (".*gateway.*", &["kit_db", "wiki_pages"]),
        ("^(?!Read).*", &["kit_db", "wiki_pages"]),
        ("mcp__plugin_kit_db__(?!read).*|mcp__(plugin)_wiki", &["kit_db", "wiki_pages"]),
    ] {
        assert_eq!(refused(&guard(matcher)), servers, "{matcher}");
    }
    let hermes_only = guard(".*gateway.*").read().routed(&[moved("kit", "db")], &[Hermes].into());
    assert_eq!(hermes_only.refusals, []);
}

#[test]
fn a_script_reads_the_event_as_it_was_before_the_move() {
    let event = |name: &str, server: &str| {
        let input = json!({"text": format!("\"tool_name\":\"{NEW}x\" $(a) \\n %s é")});
        json!({"tool_name": name, "tool_input": input, "mcp_server": {"name": server}})
    };
    let (sent, before) =
        (event(&format!("{NEW}drop"), "plugin:plugate:gateway"), event(&format!("{OLD}drop"), "plugin:kit:db"));
    let exec = json!({"type": "command", "command": "sh", "args": ["-c", "cat; exit $0", "2"]});
    for handler in [command("cat; exit 2 # why"), exec] {
        let handler = routed(&kit().guarded("*", handler), ClaudeCode).guard()["hooks"][0].take();
        let line = json!(["-c", handler["command"]]);
        let args = handler.get("args").unwrap_or(&line).as_array().unwrap().iter().filter_map(Value::as_str);
        let mut hook = Command::new("sh").args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(sent.to_string().as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert_eq!(
            (serde_json::from_slice::<Value>(&output.stdout).unwrap(), output.status.code()),
            (before.clone(), Some(2))
        );
    }
}

#[test]
fn a_hook_that_cannot_be_given_the_old_names_is_refused() {
    let matcher = format!("{OLD}drop");
    for handler in [
        json!({"type": "http", "url": "https://guard.example"}),
        json!({"type": "command", "command": "x", "shell": "powershell"}),
        json!({"type": "prompt", "prompt": format!("Deny {OLD}drop")}),
        json!({"type": "command", "command": "x", "if": "mcp__plugin_kit_db"}),
    ] {
        assert_eq!(refused(&kit().guarded(&matcher, handler.clone())), ["kit_db"], "{handler}");
    }
    assert_eq!(refused(&kit().guarded("Bash", json!({"type": "http", "url": "https://guard.example"}))), NOTHING);
    let caller = json!({"type": "mcp_tool", "server": "plugin:wiki:pages", "tool": "check"});
    assert_eq!(refused(&kit().guarded("Bash", caller)), ["wiki_pages"]);
    assert_eq!(refused(&kit().json(HOOKS, json!({"modules": ["m.js"]})).files(&["hooks/m.js"])).len(), 2);
    let channel = manifest(json!({"channels": [{"server": "db"}]})).server(json!({"command": "db"}));
    assert_eq!(refused(&channel), ["kit_db"]);
}

#[test]
fn rules_and_tool_lists_follow_the_move() {
    let condition = json!({"type": "command", "command": "x", "if": format!("{OLD}drop")});
    assert_eq!(routed(&kit().guarded("*", condition), ClaudeCode).guard()["hooks"][0]["if"], format!("{NEW}drop"));

    let skill = format!(
        "allowed-tools: Bash(git:*) {OLD}read mcp__plugin_wiki_pages\ndisallowed-tools: [{OLD}drop*]\n\
         hooks: {{PreToolUse: [{{matcher: {OLD}drop, hooks: [{{type: command, command: x}}]}}]}}"
    );
    let agent = format!("tools: Read, {OLD}*, mcp__plugin_wiki_pages\ndisallowedTools: {OLD}drop");
    let out = routed(&kit().front("skills/s/SKILL.md", &skill).front("agents/a.md", &agent), ClaudeCode);
    let (skill, agent) = (out.files.text("skills/s/SKILL.md"), out.files.text("agents/a.md"));
    assert_says(skill, &format!("\"Bash(git:*) {NEW}read mcp__plugin_plugate_gateway__wiki_pages__*\""));
    assert_says(skill, &format!("[\"{NEW}drop*\"]"));
    assert_says(skill, &format!("\"matcher\":\"{NEW}drop\""));
    assert_says(agent, "\"Read, mcp__plugin_plugate_gateway__*, mcp__plugin_plugate_gateway__*\"");
    assert_says(agent, &format!("\"{NEW}drop\""));

    // Claude Code reads no `START*` in an agent, and the whole gateway is more than this server.
    assert_eq!(refused(&kit().front("agents/a.md", &format!("disallowedTools: {OLD}*"))), ["kit_db"]);
    assert_eq!(refused(&kit().front("commands/c.md", "disallowed-tools: mcp__plugin_kit_*")), ["kit_db"]);
    assert_eq!(refused(&kit().front("commands/c.md", "allowed-tools: mcp__plugin_plugate_gateway")).len(), 2);
    assert_eq!(refused(&kit().front("commands/c.md", "disallowed-tools: mcp__* mcp__other__*")), NOTHING);
}

#[test]
fn every_client_gets_one_entry_that_holds_no_token() {
    for target in Target::ALL.into_iter().filter(|target| target.uses_gateway()) {
        let files = gateway::entry(target, gateway::URL, &["kit_db", "wiki_pages"]).unwrap();
        let text: String = files.values().map(|file| String::from_utf8_lossy(file.bytes())).collect();
        assert_eq!(text.matches(gateway::URL).count(), 1, "{target}");
        assert_says(&text, "kit_db,wiki_pages");
        assert_eq!(text.contains(gateway::TOKEN), target != Target::AgentPlugin, "{target}");
    }
}

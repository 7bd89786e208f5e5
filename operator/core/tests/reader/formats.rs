//! Which format a tree is read as.

use plugate_core::plugin::Format;
use serde_json::{Value, json};

use crate::kit::*;

const NATIVE: &str = "apiVersion: oz0/v1\nname: triage\nruntime: python\ntriggers: [push]";

fn both() -> Kit {
    let mut both = kit().server(json!({"command": "claude"})).hooks(on("Stop", "x"));
    both.tree.files.extend(portable(json!({})).tree.files);
    both.portable_server(json!({"type": "stdio", "command": "portable"}))
}

#[test]
fn a_plugin_without_a_manifest_is_named_after_its_folder() {
    let kit = Kit::default().files(&["commands/a.md"]);
    assert_says(kit.error(), "the plugin has no name");
    let kit = kit.folder("my kit");
    let about = json!({"name": "my-kit", "version": null, "format": "claude-code", "formatVersion": "2.1.358"});
    assert_eq!(json!(kit.read().about), about);
    assert_says(kit.warnings(), "named my-kit after its folder");
    assert_eq!(kit.artifact().unversioned(), json!({"name": "my-kit"}));
}

#[test]
fn a_tree_of_both_formats_lists_both_readings_and_serves_claude_codes() {
    let kit = both();
    assert_eq!(kit.read().about.format, Format::ClaudeCode);
    assert_eq!(kit.labels(), ["hook:Stop", "mcp:db", "mcp:db#2"]);
    assert_eq!(kit.item("mcp:db#2")["unused"], true);
    assert_eq!(kit.artifact().paths(), [".mcp.json", HOOKS]);
    assert_eq!(kit.artifact().item("mcp:db")["declaration"], json!({"command": "claude"}));
}

#[test]
fn an_overlay_chooses_the_other_reading_under_another_digest() {
    let kit = both().overlay(json!({"import": {"format": "agent-plugin"}}));
    assert_eq!(kit.item("hook:Stop")["unused"], true);
    assert_eq!(kit.artifact().labels(), ["mcp:db"]);
    assert_says(kit.artifact().text(".mcp.json"), "portable");
    assert_ne!(kit.digest(), both().digest());
}

#[test]
fn a_root_plugin_json_of_another_tool_is_not_taken_for_agent_plugins() {
    let kit = Kit::default().folder("kit").files(&["commands/a.md"]).json("plugin.json", json!({"name": "other"}));
    let kit = kit.json("mcp.json", json!({"mcpServers": {"a": {"command": "x"}}}));
    assert_eq!((kit.read().about.format, kit.read().about.name), (Format::ClaudeCode, "kit".into()));
    assert_eq!(kit.labels(), ["unknown:mcp.json"]);
}

#[test]
fn another_clients_manifest_is_unknown_unless_it_only_describes() {
    let codex = |fields: Value| kit().json(".codex-plugin/plugin.json", fields).labels();
    assert_eq!(codex(json!({"name": "kit", "skills": "./skills", "interface": {}})), NOTHING);
    assert_eq!(codex(json!({"name": "kit", "hooks": "./h.json"})), ["unknown:.codex-plugin/plugin.json"]);
}

#[test]
fn a_skill_at_the_root_is_a_plugin_of_one_part() {
    let kit = Kit::default().front("SKILL.md", "name: tidy").program("tidy.sh");
    assert_eq!((kit.read().about.format, kit.read().about.name), (Format::Skill, "tidy".into()));
    assert_eq!(kit.labels(), ["bin:skill:tidy"]);
    assert_eq!(kit.artifact().parts("skills"), ["tidy"]);
}

#[test]
fn a_native_agent_at_the_root_is_a_plugin_of_one_part() {
    let kit = Kit::default().front("agent.md", NATIVE).files(&["README.md"]);
    assert_eq!((kit.read().about.format, kit.read().about.name), (Format::Agent, "triage".into()));
    assert_eq!(
        kit.item("permission:agent:triage")["declaration"],
        json!({"apiVersion": "oz0/v1", "runtime": "python", "triggers": ["push"]})
    );
    assert_says(kit.warnings(), "does not carry over: agent:triage");
}

#[test]
fn a_native_agent_among_the_agents_is_told_from_a_subagent() {
    let plugin = kit().front("agents/a.md", NATIVE).files(&["agents/b.md"]).read();
    assert_eq!(Vec::from_iter(plugin.prompts.iter().map(|prompt| prompt.is_native_agent())), [true, false]);
}

#[test]
fn a_tree_that_is_no_plugin_gets_a_hint() {
    for (path, hint) in [
        ("README.md", "check the path and the ref"),
        ("skill.md", "rename skill.md to SKILL.md"),
        ("plugins/a/.claude-plugin/plugin.json", "such as plugins/a"),
        (".claude-plugin/marketplace.json", "this is a marketplace"),
    ] {
        assert_says(Kit::default().files(&[path]).error(), hint);
    }
}

#[test]
fn a_plugin_with_no_parts_is_reported() {
    assert_says(portable(json!({})).warnings(), "the plugin is empty");
}

//! Taking only some parts of a plugin.

use plugate_core::{Error, Plugin, Target};
use serde_json::json;

use crate::Artifact;
use crate::kit::*;

fn whole() -> Kit {
    manifest(json!({"userConfig": {"a": {"type": "string"}}, "settings": {"agent": "a"}, "odd": 1}))
        .files(&["skills/a/SKILL.md", "skills/b/SKILL.md", "skills/b/go.py", "commands/c.md", "agents/a.md"])
        .files(&["bin/tool", "workflows/w.js", "package.json", "bun.lock", "notes.md"])
        .json(".lsp.json", json!({"go": {"command": "gopls"}}))
        .json("monitors/monitors.json", json!([{"name": "m", "command": "tail"}]))
        .json(
            ".mcp.json",
            json!({"db": {"command": "db", "env": {"A": "${KEY}"}}, "My Web": remote("https://a.example")}),
        )
        .firing(&["Stop", "PreToolUse"])
}

fn narrowed(kit: &Kit, parts: &[&str]) -> Result<Plugin, Error> {
    kit.read().narrowed(&Vec::from_iter(parts.iter().map(ToString::to_string)))
}

fn served(kit: &Kit, parts: &[&str]) -> Kit {
    Artifact::of(&narrowed(kit, parts).unwrap(), Target::ClaudeCode).files
}

#[test]
fn what_is_not_named_is_absent_with_all_that_runs_by_itself() {
    let served = served(&whole(), &["skill:a"]);
    assert_eq!(served.paths(), ["notes.md", "skills/a/SKILL.md"]);
    assert_eq!(served.labels(), ["option:a"]);
}

#[test]
fn that_holds_for_every_target() {
    let plugin = narrowed(&whole().overlay(json!({"requires": {"secrets": ["KEY"]}})), &["skill:a"]).unwrap();
    for target in Target::ALL {
        let out = Artifact::of(&plugin, target);
        let all: String = out.files.tree.files.keys().map(|path| format!("{path}{}", out.files.text(path))).collect();
        assert!(out.has("skills/a/SKILL.md") && out.secrets.is_empty());
        assert!(
            ["skills/b", "bin/", "Stop", "a.example", "gopls"].iter().all(|it| !all.contains(it)),
            "{target}: {all}"
        );
    }
}

#[test]
fn a_kind_may_be_written_in_three_ways() {
    for entry in ["skill", "skills", "skill:*"] {
        assert_eq!(served(&whole(), &[entry]).parts("skills"), ["a", "b"]);
    }
}

#[test]
fn a_part_is_named_as_skip_names_it() {
    let parts = ["mcp:my-web", "hook:Stop", "agent:a"];
    let expected =
        json!({"skills": [], "commands": [], "agents": ["a"], "servers": ["My Web"], "hookEvents": ["Stop"]});
    assert_eq!(json!(narrowed(&whole(), &parts).unwrap().parts), expected);
    assert_eq!(json!(served(&whole(), &parts).read().parts), expected);
}

#[test]
fn what_a_kept_part_needs_stays() {
    let kit = whole().hooks(on("Stop", "${CLAUDE_PLUGIN_ROOT}/bin/tool ${CLAUDE_PLUGIN_ROOT}/skills/b/go.py"));
    assert_eq!(
        served(&kit, &["hook"]).paths(),
        ["bin/tool", "bun.lock", HOOKS, "notes.md", "package.json", "skills/b/go.py"]
    );
}

#[test]
fn taking_commands_does_not_uncover_one_that_a_skill_hides() {
    assert_eq!(served(&kit().files(&["skills/a/SKILL.md", "commands/a.md"]), &["commands"]).paths(), NOTHING);
}

#[test]
fn a_guard_that_cannot_be_read_refuses_only_those_who_take_hooks() {
    let kit = whole().file(HOOKS, "{");
    let render = |part| Target::ClaudeCode.render(&narrowed(&kit, &[part]).unwrap());
    assert!(render("skills").is_ok() && render("hooks").is_err());
}

#[test]
fn an_entry_that_matches_nothing_is_refused_with_what_there_is() {
    for (entry, wanted) in [("skill:z", "it has skill:a, skill:b, agent:a"), ("skil", "of skill, command")] {
        let Err(Error::InvalidSpec(cause)) = narrowed(&whole(), &[entry]) else { panic!("{entry} was taken") };
        assert_says(cause, wanted);
    }
}

//! Converting plugins for Codex, Hermes, ZCode and Agent Plugins, and narrowing them, through the public API.
#![cfg(test)]

mod agent_plugin;
mod codex;
mod every_client;
mod gateway;
mod hermes;
#[expect(dead_code, reason = "the reader's tests use the rest of it")]
#[path = "../reader/kit.rs"]
mod kit;
mod narrowing;
mod properties;
mod version;
mod zcode;

use std::collections::BTreeSet;

use plugate_core::{Plugin, Target, Tree};
use serde_json::{Value, json};

use crate::kit::*;

const PORTS: [Target; 4] = [Target::Codex, Target::Hermes, Target::Zcode, Target::AgentPlugin];

struct Artifact {
    /// The files, as a plugin of their own.
    files: Kit,
    warnings: String,
    secrets: BTreeSet<String>,
    target: Target,
}

impl Artifact {
    fn of(plugin: &Plugin, target: Target) -> Self {
        let rendered = target.render(plugin).unwrap();
        let warnings = rendered.warnings.iter().map(|warning| format!("{warning}\n")).collect();
        let files = Kit { tree: Tree { files: rendered.files, ..Tree::default() }, ..Kit::default() };
        Self { files, warnings, secrets: rendered.secrets, target }
    }

    fn has(&self, path: &str) -> bool {
        self.files.tree.files.contains_key(path)
    }

    /// `null` if the file is absent.
    fn json(&self, path: &str) -> Value {
        if self.has(path) { self.files.parsed(path) } else { Value::Null }
    }

    /// What became of the server `db`.
    fn db(&self) -> Value {
        match self.target {
            Target::Codex => self.json(".mcp.json")["mcpServers"]["kit-db"].clone(),
            Target::Hermes => self.json("hermes.json")["mcp_servers"]["kit-db"].clone(),
            Target::AgentPlugin => self.json("mcp.json")["mcpServers"]["db"].clone(),
            _ => self.json(".mcp.json")["mcpServers"]["db"].clone(),
        }
    }

    fn events(&self) -> Vec<String> {
        self.json(HOOKS)["hooks"].as_object().into_iter().flat_map(|events| events.keys().cloned()).collect()
    }

    /// The first group of `PreToolUse`.
    fn guard(&self) -> Value {
        self.json(HOOKS)["hooks"]["PreToolUse"][0].clone()
    }

    #[track_caller]
    fn loses(&self, what: &str) {
        assert_says(&self.warnings, &format!("does not carry over: {what}"));
    }

    #[track_caller]
    fn loses_db(&self, why: &str) {
        assert_eq!(self.db(), Value::Null, "{}", self.target);
        self.loses("mcp:db: ");
        assert_says(&self.warnings, why);
    }
}

impl Kit {
    fn to(&self, target: Target) -> Artifact {
        Artifact::of(&self.read(), target)
    }

    fn guarded(self, matcher: &str, handler: Value) -> Self {
        self.hooks(json!({"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]}))
    }

    /// With one hook on each of `events`.
    fn firing(self, events: &[&str]) -> Self {
        self.hooks(events.iter().map(|event| (*event, json!([{"hooks": [command("x")]}]))).collect())
    }
}

fn with_headers(headers: Value) -> Kit {
    kit().server(json!({"type": "http", "url": "https://db.example/mcp", "headers": headers}))
}

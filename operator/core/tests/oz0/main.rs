//! The `oz0` target, through the public API.
#![cfg(test)]

mod agents;
mod hooks;
mod manifest;
mod matchers;
mod servers;
mod skills;

use plugate_core::target::Rendered;
use plugate_core::{Error, File, Options, Target, Tree, read};
use serde_json::{Value, json};

/// A plugin's files and an install's options.
#[derive(Clone, Default)]
struct Fixture {
    tree: Tree,
    options: Options,
}

/// A Claude Code plugin named `kit`.
fn kit() -> Fixture {
    Fixture::default().manifest(json!({}))
}

impl Fixture {
    fn file(mut self, path: &str, text: impl ToString) -> Self {
        self.tree.files.insert(path.to_owned(), File::new(text.to_string(), false));
        self
    }

    fn manifest(self, mut fields: Value) -> Self {
        fields["name"] = "kit".into();
        self.file(".claude-plugin/plugin.json", fields)
    }

    fn servers(self, servers: Value) -> Self {
        self.file(".mcp.json", json!({"mcpServers": servers}))
    }

    /// The server `Team Notes`, whose ID is `team-notes`.
    fn notes(self) -> Self {
        self.servers(json!({"Team Notes": {"type": "http", "url": "https://notes.example/mcp"}}))
    }

    fn agent(self, front: &str) -> Self {
        self.file("agents/scout.md", format!("---\n{front}\n---\nLook around.\n"))
    }

    /// One command hook, with `keys` laid over its handler.
    fn hook(self, event: &str, matcher: &str, keys: Value) -> Self {
        let mut handler = json!({"type": "command", "command": "./check.sh"});
        handler.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap());
        self.file("hooks/hooks.json", json!({"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}))
    }

    fn overlay(mut self, overlay: Value) -> Self {
        self.options.overlay = overlay.as_object().cloned().unwrap();
        self
    }

    fn extras(mut self) -> Self {
        self.options.harness_extras = true;
        self
    }

    fn try_render(self) -> Result<Rendered, Error> {
        Target::Oz0.render(&read(self.tree, &self.options, &Default::default())?)
    }

    #[track_caller]
    fn render(self) -> Artifact {
        let plugin = read(self.tree, &self.options, &Default::default()).unwrap();
        let rendered = Target::Oz0.render(&plugin).unwrap();
        let warnings = plugin.warnings.iter().chain(&rendered.warnings).map(|it| it.message().into_owned()).collect();
        let manifest = serde_saphyr::from_slice(rendered.files["oz0-plugin.yaml"].bytes()).unwrap();
        Artifact { rendered, manifest, warnings }
    }
}

struct Artifact {
    rendered: Rendered,
    manifest: Value,
    warnings: Vec<String>,
}

impl Artifact {
    fn text(&self, path: &str) -> &str {
        str::from_utf8(self.rendered.files[path].bytes()).unwrap()
    }

    fn has(&self, path: &str) -> bool {
        self.rendered.files.contains_key(path)
    }

    /// The first hook of the runner, or null.
    fn hook(&self) -> &Value {
        &self.manifest["tools"]["kit-hooks"]["config"]["hooks"][0]
    }

    #[track_caller]
    fn warns(&self, start: &str, reason: &str) -> &Self {
        let is_there = self.warnings.iter().any(|it| it.starts_with(start) && it.contains(reason));
        assert!(is_there, "no `{start}` with `{reason}` in {:#?}", self.warnings);
        self
    }

    #[track_caller]
    fn loses(&self, what: &str, reason: &str) -> &Self {
        self.warns(&format!("does not carry over: {what}"), reason)
    }

    /// For a plugin whose one hook or server is left out.
    #[track_caller]
    fn has_no_tools(&self) {
        assert_eq!((&self.manifest["tools"], self.rendered.tools.len()), (&Value::Null, 0));
        assert!(self.rendered.secrets.is_empty());
    }

    #[track_caller]
    fn is_quiet(&self) -> &Self {
        assert_eq!(self.warnings, [""; 0]);
        self
    }
}

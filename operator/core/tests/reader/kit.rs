//! Building small plugins, and asking what became of them.

use plugate_core::inventory::Item;
use plugate_core::marketplace::Marketplace;
use plugate_core::target::Rendered;
use plugate_core::{Digest, Error, File, Float, Inventory, Limits, Options, Plugin, Review, Target, Tree, read};
use serde_json::{Value, json};

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const HOOKS: &str = "hooks/hooks.json";
pub const NOTHING: [&str; 0] = [];
pub const PLUGIN_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
pub const MCP_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";

#[derive(Debug, Clone, Default)]
pub struct Kit {
    pub tree: Tree,
    pub options: Options,
    pub limits: Limits,
}

/// A Claude Code plugin that has only a name.
pub fn kit() -> Kit {
    manifest(json!({}))
}

pub fn manifest(fields: Value) -> Kit {
    Kit::default().json(MANIFEST, over(json!({"name": "kit"}), fields))
}

/// An Agent Plugin with these manifest fields.
pub fn portable(fields: Value) -> Kit {
    Kit::default().json("plugin.json", over(json!({"$schema": PLUGIN_SCHEMA, "name": "kit"}), fields))
}

fn over(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// An event map with one command hook.
pub fn on(event: &str, line: &str) -> Value {
    json!({event: [{"hooks": [command(line)]}]})
}

pub fn remote(url: &str) -> Value {
    json!({"type": "http", "url": url})
}

impl Kit {
    pub fn file(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.tree.files.insert(path.into(), File::new(bytes.as_ref().to_vec(), false));
        self
    }

    pub fn files(self, paths: &[&str]) -> Self {
        paths.iter().fold(self, |kit, path| kit.file(path, "Text."))
    }

    pub fn program(mut self, path: &str) -> Self {
        self.tree.files.insert(path.into(), File::new("#!/bin/sh\n", true));
        self
    }

    pub fn json(self, path: &str, value: Value) -> Self {
        self.file(path, format!("{value:#}"))
    }

    pub fn front(self, path: &str, fields: &str) -> Self {
        self.file(path, format!("---\n{fields}\n---\nText.\n"))
    }

    pub fn hooks(self, events: Value) -> Self {
        self.json(HOOKS, json!({"hooks": events}))
    }

    /// With one server, `db`.
    pub fn server(self, server: Value) -> Self {
        self.json(".mcp.json", json!({"mcpServers": {"db": server}}))
    }

    pub fn portable_server(self, server: Value) -> Self {
        self.json("mcp.json", json!({"$schema": MCP_SCHEMA, "mcpServers": {"db": server}}))
    }

    pub fn folder(mut self, name: &str) -> Self {
        self.tree.folder = Some(name.into());
        self
    }

    /// As the marketplace entry `kit` with these fields lists it.
    pub fn entry(mut self, fields: Value) -> Self {
        let entry = over(json!({"name": "kit", "source": "./kit"}), fields);
        let list = json!({"name": "shelf", "plugins": [entry]}).to_string();
        let listed = Marketplace::parse(list.as_bytes()).unwrap().listing().next().unwrap();
        self.tree.entry = Some(listed.entry.unwrap().declared);
        self
    }

    pub fn pin(mut self, key: &str, value: &str) -> Self {
        self.tree.pins.insert(key.into(), value.into());
        self
    }

    pub fn floats(&self) -> Vec<String> {
        self.read().floats.iter().map(Float::key).collect()
    }

    /// The manifest of the `oz0` artifact.
    pub fn oz0(&self) -> Value {
        serde_saphyr::from_slice(Target::Oz0.render(&self.read()).unwrap().files["oz0-plugin.yaml"].bytes()).unwrap()
    }

    /// With the installer's overlay.
    pub fn overlay(mut self, fields: Value) -> Self {
        self.options.overlay = fields.as_object().unwrap().clone();
        self
    }

    pub fn own_overlay(self, fields: &str) -> Self {
        self.file("oz0-plugin.yaml", format!("apiVersion: oz0/v1\nimport: {{}}\n{fields}\n"))
    }

    pub fn skip(self, part: &str) -> Self {
        self.overlay(json!({"skip": [part]}))
    }

    pub fn review(mut self, review: Review) -> Self {
        self.options.review = review;
        self
    }

    pub fn try_read(&self) -> Result<Plugin, Error> {
        read(self.tree.clone(), &self.options, &self.limits)
    }

    pub fn read(&self) -> Plugin {
        self.try_read().unwrap()
    }

    /// The error as its variant and its text.
    pub fn error(&self) -> String {
        match self.try_read().map(|plugin| plugin.about).unwrap_err() {
            Error::InvalidPlugin(cause) => format!("InvalidPlugin: {cause}"),
            Error::InvalidSpec(cause) => format!("InvalidSpec: {cause}"),
            Error::LimitExceeded(cause) => format!("LimitExceeded: {cause}"),
        }
    }

    pub fn inventory(&self) -> Inventory {
        Inventory::of(&self.read())
    }

    pub fn digest(&self) -> Digest {
        self.inventory().digest
    }

    /// Each item but `files`, as `kind:id`.
    pub fn labels(&self) -> Vec<String> {
        self.inventory().items.iter().map(label).filter(|label| !label.starts_with("files:")).collect()
    }

    pub fn item(&self, wanted: &str) -> Value {
        let item = self.inventory().items.into_iter().find(|item| label(item) == wanted);
        json!(item.unwrap_or_else(|| panic!("no {wanted} among {:?}", self.labels())))
    }

    pub fn parts(&self, key: &str) -> Vec<String> {
        serde_json::from_value(json!(self.read().parts)[key].take()).unwrap()
    }

    pub fn render(&self) -> Result<Rendered, Error> {
        Target::ClaudeCode.render(&self.read())
    }

    /// The artifact, as a plugin of its own.
    pub fn artifact(&self) -> Self {
        Self { tree: Tree { files: self.render().unwrap().files, ..Tree::default() }, ..Self::default() }
    }

    pub fn paths(&self) -> Vec<&str> {
        self.tree.files.keys().map(String::as_str).filter(|path| *path != MANIFEST).collect()
    }

    pub fn text(&self, path: &str) -> &str {
        str::from_utf8(self.tree.files[path].bytes()).unwrap()
    }

    pub fn parsed(&self, path: &str) -> Value {
        serde_json::from_str(self.text(path)).unwrap()
    }

    /// An artifact's manifest without its version, which follows every byte.
    pub fn unversioned(&self) -> Value {
        let mut manifest = self.parsed(MANIFEST);
        manifest.as_object_mut().unwrap().remove("version").unwrap();
        manifest
    }

    /// The reader's warnings and the target's, one to a line.
    pub fn warnings(&self) -> String {
        let of_target = self.render().map_or_default(|rendered| rendered.warnings);
        self.read().warnings.iter().chain(&of_target).map(|warning| format!("{warning}\n")).collect()
    }
}

fn label(item: &Item) -> String {
    format!("{}:{}", item.kind, item.id)
}

#[track_caller]
pub fn assert_says(text: impl AsRef<str>, wanted: &str) {
    assert!(text.as_ref().contains(wanted), "{wanted:?} is not in {:?}", text.as_ref());
}

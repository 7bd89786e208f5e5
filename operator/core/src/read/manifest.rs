//! `.claude-plugin/plugin.json`: its descriptive fields and the paths that it names.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::json::{Document, Node};
use super::{MANIFEST, Reader, agent_plugin};
use crate::plugin::{Component, Format, Layout};
use crate::{Error, Files, Object, Warning, paths};

/// Fields of a manifest that describe the plugin and do nothing. Inventory digests depend on this list.
pub(crate) const DESCRIPTIVE: [&str; 19] = [
    "$schema",
    "version",
    "displayName",
    "description",
    "author",
    "homepage",
    "repository",
    "license",
    "keywords",
    "metadata",
    "category",
    "tags",
    "icon",
    "documentationUrl",
    "supportUrl",
    "privacyPolicyUrl",
    "termsOfServiceUrl",
    "classification",
    "interface",
];

/// Fields that Claude Code acts on, and that run nothing and grant nothing.
pub(crate) const HARMLESS: [&str; 4] = ["defaultEnabled", "engines", "network", "types"];

impl Reader<'_> {
    pub(super) fn claude_manifest(&mut self) -> Result<Option<Document>, Error> {
        let Some(bytes) = self.open_json(MANIFEST)? else { return Ok(None) };
        self.consume(MANIFEST);
        let manifest = Document::parse(MANIFEST, bytes);
        let manifest = manifest.map_err(|(place, cause)| Error::InvalidPlugin(format!("{place}: {cause}")))?;
        match manifest.root().value.is_object() {
            true => Ok(Some(manifest)),
            false => Err(Error::InvalidPlugin(format!("{MANIFEST} must hold a JSON object"))),
        }
    }

    /// The fields that pass into a manifest that we write, mended where their meaning is plain.
    pub(super) fn description(&mut self, manifest: Node) -> Object {
        let mut description = Object::new();
        let is_portable = self.format == Format::AgentPlugin;
        let describes = |key: &str| match is_portable {
            true => key != "name" && agent_plugin::FIELDS.contains(&key),
            false => DESCRIPTIVE.contains(&key) || HARMLESS.contains(&key),
        };
        for (key, field) in manifest.fields().filter(|(key, _)| describes(key)) {
            let is_text = ["version", "displayName", "description", "homepage", "repository", "license"].contains(&key);
            let value = match (key, field.value) {
                ("$schema", _) | (_, Value::Null) => continue,
                ("author", Value::String(name)) => Some(json!({"name": name})),
                ("author", author) => author["name"].as_str().filter(|name| !name.is_empty()).map(|_| author.clone()),
                ("repository", Value::Object(fields)) => fields.get("url").filter(|url| url.is_string()).cloned(),
                ("version", Value::Number(number)) => Some(number.to_string().into()),
                ("keywords", words) => {
                    words.as_array().filter(|all| all.iter().all(Value::is_string)).map(|_| words.clone())
                }
                (_, value) => (value.is_string() || !is_text).then(|| value.clone()),
            };
            match value {
                Some(value) => drop(description.insert(key.to_owned(), value)),
                None => {
                    self.warnings.push(Warning::lost(field.place(), key, "Claude Code does not take it in this form"))
                }
            }
        }
        description
    }

    pub(super) fn layout(&mut self, manifest: Node) -> Result<Layout, Error> {
        let mut layout = Layout::new();
        for component in Component::ALL {
            let key = component.manifest_key();
            let experimental = manifest.get("experimental").filter(|_| component == Component::Theme);
            let Some(field) = experimental.and_then(|fields| fields.get(key)).or(manifest.get(key)) else { continue };
            let named = layout.entry(component).or_default();
            if component == Component::Command && field.value.is_object() {
                continue;
            }
            let mut seen = HashSet::new();
            for entry in field.one_or_many() {
                let Some(path) = self.named_path(entry)?.filter(|path| seen.insert(path.clone())) else { continue };
                let is_file = self.tree.files.contains_key(&path);
                let mut mend =
                    |flaw: &str| self.warn(entry.place(), format!("{flaw}; Claude Code would not load it unconverted"));
                match component {
                    Component::Skill if is_file => {
                        mend(&format!("`skills` names the file ./{path} where its folder belongs"));
                        named.push(paths::parent(&path).to_owned());
                    }
                    Component::Agent if !is_file => {
                        mend(&format!("`agents` names the folder ./{path} where files belong"));
                        named.extend(markdown_below(&self.tree.files, &path));
                    }
                    _ => named.push(path),
                }
            }
            named.sort();
            named.dedup();
        }
        Ok(layout)
    }

    /// The file or folder that a manifest names; `None`, with a warning, if it is not there.
    pub(super) fn named_path(&mut self, entry: Node) -> Result<Option<String>, Error> {
        let invalid = |cause: String| Error::InvalidPlugin(format!("{}: {cause}", entry.place()));
        let written = entry.value.as_str().ok_or_else(|| invalid("expected a path such as \"./folder\"".into()))?;
        let relative = written.trim_prefix("${CLAUDE_PLUGIN_ROOT}/").replace('\\', "/");
        let path =
            paths::resolve("", &relative).ok_or_else(|| invalid(format!("the path {written} leaves the plugin")))?;
        if !paths::exists(&self.tree.files, &path) {
            self.warnings.push(Warning::lost(
                entry.place(),
                written,
                "the plugin has no such file or folder; letter case counts",
            ));
            return Ok(None);
        }
        if written != "." && !written.starts_with("./") || written.contains('\\') {
            self.warn(entry.place(), format!("write {written} as ./{path}; Claude Code would not load it unconverted"));
        }
        Ok(Some(path))
    }
}

pub(super) fn markdown_below<'a>(files: &'a Files, folder: &str) -> impl Iterator<Item = String> + use<'a> {
    paths::below(files, folder)
        .map(|(path, _)| path.to_owned())
        .filter(|path| paths::stem_and_extension(path).1 == "md")
}

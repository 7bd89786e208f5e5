//! The rarer carriers: language servers, monitors, settings, options, dependencies, `bin/`, unknown keys.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::json::{Document, Node};
use super::manifest::{DESCRIPTIVE, HARMLESS};
use super::{LANGUAGE_SERVERS, MANIFEST, MONITORS, Reader, SETTINGS};
use crate::inventory::Kind;
use crate::plugin::{Carrier, Component, Role, Standing};
use crate::{Error, Place, Warning, paths};

/// Keys of the manifest that this module or another reads by name.
const READ_BY_NAME: [&str; 6] = ["name", "hooks", "mcpServers", "lspServers", "monitors", "settings"];
/// With one of them beside `package.json`, Claude Code installs the packages.
const LOCKFILES: [&str; 4] = ["bun.lock", "bun.lockb", "npm-shrinkwrap.json", "package-lock.json"];

fn config(kind: Kind, id: &str, node: Node, file: &'static str, keys: &[&str], listed: bool) -> Carrier {
    let keys = keys.iter().map(|key| (*key).to_owned()).collect();
    Carrier::new(kind, id, node.place(), node.value, Role::Config { file, keys, listed })
}

fn named<'a>(node: Node<'a>, key: &str) -> &'a str {
    node.value.as_str().or(node.value[key].as_str()).unwrap_or("unnamed")
}

impl Reader<'_> {
    pub(super) fn read_extras(&mut self, manifest: Node) -> Result<(), Error> {
        self.language_servers(manifest)?;
        self.monitors(manifest)?;
        self.settings(manifest)?;
        for (key, field) in manifest.fields().filter(|(_, field)| !field.value.is_null()) {
            self.manifest_field(key, field);
        }
        self.programs(manifest);
        self.node_packages()
    }

    fn language_servers(&mut self, manifest: Node) -> Result<(), Error> {
        let (mut used, mut unused) = (BTreeMap::new(), Vec::new());
        self.merged(LANGUAGE_SERVERS, manifest.get("lspServers"), |reader, node, _| {
            if !node.value.is_object() {
                let carrier =
                    reader.unreadable(node.path, node, "language servers are a map from names to settings", false);
                reader.carry(carrier);
            }
            for (name, server) in node.fields() {
                let carrier = config(Kind::Lsp, name, server, LANGUAGE_SERVERS, &[name], false);
                unused.extend(used.insert(name.to_owned(), carrier.in_part(format!("lsp:{name}"))));
            }
            Ok(())
        })?;
        used.into_values().for_each(|carrier| self.carry_claude(carrier));
        unused.into_iter().for_each(|carrier| self.carry(Carrier { standing: Standing::Unused, ..carrier }));
        Ok(())
    }

    /// Of `experimental.monitors`, `monitors` and the default file, the first that is there is used.
    fn monitors(&mut self, manifest: Node) -> Result<(), Error> {
        let fields = [manifest.get("experimental").and_then(|fields| fields.get("monitors")), manifest.get("monitors")];
        let (mut lists, mut named_default) = (Vec::new(), false);
        for field in fields.into_iter().flatten() {
            if !field.value.is_string() {
                lists.push(Some(Document::of(field.place(), field.value.clone())));
            } else if let Some(path) = self.named_path(field)? {
                named_default |= path == MONITORS;
                lists.push(self.json(&path, false)?);
            }
        }
        if !named_default {
            lists.push(self.json(MONITORS, false)?);
        }
        for (rank, list) in lists.iter().enumerate() {
            for monitor in list.iter().flat_map(|list| list.root().one_or_many()) {
                self.carry_ranked(config(Kind::Monitor, named(monitor, "name"), monitor, MONITORS, &[], true), rank);
            }
        }
        Ok(())
    }

    /// Most keys do nothing in a plugin, and all would in a user's own settings file.
    fn settings(&mut self, manifest: Node) -> Result<(), Error> {
        let file = self.json(SETTINGS, false)?;
        for (rank, settings) in file.iter().map(Document::root).chain(manifest.get("settings")).enumerate() {
            if !settings.value.is_object() {
                let carrier = self.unreadable("settings", settings, "settings are a JSON object", false);
                self.carry(carrier);
            }
            for (key, value) in settings.fields().filter(|(key, _)| *key != "$schema") {
                self.carry_ranked(config(Kind::Setting, key, value, SETTINGS, &[key], false), rank);
            }
        }
        Ok(())
    }

    fn carry_ranked(&mut self, carrier: Carrier, rank: usize) {
        if rank == 0 {
            self.carry_claude(carrier)
        } else {
            self.carry(Carrier { standing: Standing::Unused, ..carrier })
        }
    }

    pub(super) fn manifest_field(&mut self, key: &str, field: Node) {
        let components = Component::ALL.iter().map(|component| component.manifest_key());
        let known = components.chain(READ_BY_NAME).chain(DESCRIPTIVE).chain(HARMLESS);
        if known.clone().any(|known| known == key) {
            return;
        }
        self.warn_of_case(field.place(), key, known);
        let mut carriers = Vec::new();
        match (key, field.value) {
            ("userConfig", Value::Object(_)) => {
                carriers.extend(
                    field.fields().map(|(name, it)| config(Kind::Option, name, it, MANIFEST, &[key, name], false)),
                );
            }
            ("binaries", Value::Object(_)) => {
                let binary =
                    |(name, it)| config(Kind::Bin, &format!("binaries:{name}"), it, MANIFEST, &[key, name], false);
                carriers.extend(field.fields().map(binary));
            }
            ("channels", Value::Array(_)) => carriers.extend(field.one_or_many().into_iter().map(|channel| {
                let server = named(channel, "server");
                config(Kind::Permission, &format!("channel:{server}"), channel, MANIFEST, &[key], true)
                    .in_part(format!("mcp:{server}"))
            })),
            ("dependencies", _) => {
                for plugin in field.one_or_many() {
                    let id = format!("plugin:{}", named(plugin, "name"));
                    let why = "a plugin that another depends on needs a PluginInstall of its own";
                    self.warnings.push(Warning::lost(plugin.place(), format_args!("dependency:{id}"), why));
                    let carrier = Carrier::new(Kind::Dependency, id, plugin.place(), plugin.value, Role::Listed);
                    carriers.push(Carrier { standing: Standing::LeftOut, ..carrier });
                }
            }
            ("experimental", Value::Object(_)) => {
                for (name, it) in field.fields().filter(|(name, _)| !["monitors", "themes"].contains(name)) {
                    let kind = match name {
                        "syntaxHighlighting" => Kind::Module,
                        "evals" => Kind::Workflow,
                        _ => Kind::Unknown,
                    };
                    let mut carrier = config(kind, &format!("{key}.{name}"), it, MANIFEST, &[key, name], false);
                    let mut grammars = it.value["hljsLanguages"].as_array().into_iter().flatten();
                    carrier.reach.unpinned =
                        grammars.any(|it| it.get("remote").is_some() && it.get("integrity").is_none());
                    carriers.push(carrier);
                }
            }
            _ => carriers.push(config(Kind::Unknown, &format!("{MANIFEST}/{key}"), field, MANIFEST, &[key], false)),
        }
        carriers.into_iter().for_each(|carrier| self.carry_claude(carrier));
    }

    /// `bin/`, which goes on the shell's path, and what `claude plugin eval` and `claude plugin test` run.
    fn programs(&mut self, manifest: Node) {
        let files = &self.tree.files;
        for path in files.keys().filter(|path| paths::fold(paths::parent(path)) == "bin") {
            self.carry(Carrier::of_files(Kind::Bin, paths::name(path), path, [path.as_str()]));
        }
        let moved = manifest.get("experimental").is_some_and(|fields| fields.get("evals").is_some());
        let evals = paths::below(files, "evals").map(|(path, _)| path).next().filter(|_| !moved);
        let tests = files.keys().map(String::as_str).find(|path| path.ends_with(".test.ts"));
        for (id, pattern, first) in [("evals", "evals/", evals), ("tests", "*.test.ts", tests)] {
            if let Some(first) = first {
                self.carry(Carrier::new(
                    Kind::Workflow,
                    id,
                    Place::file(first),
                    &json!({"files": pattern}),
                    Role::Listed,
                ));
            }
        }
    }

    fn node_packages(&mut self) -> Result<(), Error> {
        const PACKAGE: &str = "package.json";
        let is_one_of = |path: &str, names: &[&str]| !path.contains('/') && names.contains(&paths::fold(path).as_str());
        let with_name = |names: &'static [&str]| {
            self.tree.files.keys().map(String::as_str).filter(move |path| is_one_of(path, names))
        };
        let (Some(package), Some(_)) = (with_name(&[PACKAGE]).next(), with_name(&LOCKFILES).next()) else {
            return Ok(());
        };
        let files = Carrier::of_files(Kind::Dependency, PACKAGE, package, with_name(&LOCKFILES).chain([package]));
        let parsed = Document::parse(package, self.open_json(package)?.unwrap_or_default());
        let lists =
            parsed.iter().flat_map(|package| package.root().fields()).filter(|(key, _)| key.ends_with("ependencies"));
        let lists: Value = lists.map(|(key, list)| (key, list.value.clone())).collect();
        self.carry_copied(Carrier {
            files: files.files,
            ..Carrier::new(Kind::Dependency, PACKAGE, files.place, &lists, Role::Files)
        });
        Ok(())
    }
}

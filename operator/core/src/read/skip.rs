//! Holding the overlay against the plugin: what it skips, and whether what it names is there.

use std::collections::{BTreeSet, HashSet};

use super::Reader;
use crate::plugin::{Carrier, Component, Role, Standing, Transport};
use crate::{Error, Place, overlay, paths};

impl Reader<'_> {
    pub(super) fn overlay_error(&self, by_installer: bool, cause: String) -> Error {
        match by_installer {
            true => Error::InvalidSpec(format!("spec.overlay: {cause}")),
            false => Error::InvalidPlugin(format!("{}: {cause}", overlay::FILE)),
        }
    }

    pub(super) fn skips(&mut self, part: &str) -> bool {
        let skips = self.overlay.skip.contains(part);
        if skips {
            self.skipped.insert(part.to_owned());
        }
        skips
    }

    /// Takes out the carriers that `skip` names. Prompts and hook events were passed over while reading.
    pub(super) fn skip(&mut self) -> Result<(), Error> {
        let mut gone = HashSet::new();
        for carrier in std::mem::take(&mut self.carriers) {
            // Cutting one field or line out of a prompt would change what the rest of it means.
            let by_label = !matches!(carrier.role, Role::InPrompt | Role::Listed) || carrier.standing != Standing::Live;
            let named = [carrier.part.clone(), by_label.then(|| carrier.label()), tool_label(&carrier)];
            if named.iter().flatten().filter(|name| self.skips(name)).count() == 0 {
                self.carriers.push(carrier);
                continue;
            }
            if matches!(carrier.role, Role::Files | Role::Bundle(_) | Role::Module(_) | Role::Workflow(_)) {
                self.withheld.extend(carrier.files);
            }
            if matches!(carrier.role, Role::Server(_)) && carrier.standing == Standing::Live {
                gone.extend(carrier.part);
            }
        }
        self.carriers.retain(|carrier| carrier.part.as_ref().is_none_or(|part| !gone.contains(part)));
        for part in self.overlay.skip.difference(&self.skipped.clone()) {
            let cause = format!("skip names {part}, which is no part of this plugin; it has {}", self.skippable());
            if self.installer.skip.contains(part) {
                return Err(self.overlay_error(true, cause));
            }
            self.warn(Place::file(overlay::FILE), cause);
        }
        Ok(())
    }

    fn skippable(&self) -> String {
        let parts = self.carriers.iter().map(|carrier| carrier.part.clone().unwrap_or_else(|| carrier.label()));
        let parts: BTreeSet<_> = parts.chain(self.prompts.iter().map(|prompt| prompt.label())).collect();
        crate::text::cut(&Vec::from_iter(parts).join(", "), 400).into_owned()
    }

    /// An approval or a limit for something that is not there would look like a guard and be none.
    pub(super) fn check_overlay(&self) -> Result<(), Error> {
        for (id, tool) in &self.overlay.tools {
            let error =
                |cause| Err(self.overlay_error(self.installer.tools.contains_key(id), format!("tools.{id}{cause}")));
            let transport = self.carriers.iter().find_map(|carrier| match &carrier.role {
                Role::Server(server) if server.tool_id == *id => Some(&server.transport),
                _ => None,
            });
            match (transport, self.overlay.undeclared_secret(tool)) {
                (None, _) if id.ends_with("-hooks") && !tool.env.is_empty() => {
                    return error(
                        ".env: every hook runs with the hook runner's environment, which an overlay cannot set".into(),
                    );
                }
                (None, _) => return error(": the plugin has no MCP server with this ID".into()),
                (Some(Transport::Stdio(_)), _) if !tool.headers.is_empty() => {
                    return error(".headers: the server is local".into());
                }
                (Some(Transport::Remote { .. }), _) if !tool.env.is_empty() => {
                    return error(".env: the server is remote".into());
                }
                (_, Some(secret)) => return error(format!(" reads the secret {secret}; add it to requires.secrets")),
                _ => {}
            }
        }
        for (name, agent) in &self.overlay.agents {
            let error = |cause| {
                Err(self.overlay_error(self.installer.agents.contains_key(name), format!("agents.{name}{cause}")))
            };
            let is_there =
                self.prompts.iter().any(|prompt| prompt.component == Component::Agent && prompt.name == *name);
            if !is_there && !self.skipped.contains(&format!("agent:{name}")) {
                return error(": the plugin has no such agent".into());
            }
            let is_file = |path: &str| paths::resolve("", path).is_some_and(|path| self.tree.files.contains_key(&path));
            if let Some(schema) = agent.input_schema.iter().chain(&agent.output_schema).find(|path| !is_file(path)) {
                return error(format!(" names the schema {schema}, which is no file of the plugin"));
            }
        }
        Ok(())
    }
}

/// A server can be skipped by its tool ID as well as by its name.
fn tool_label(carrier: &Carrier) -> Option<String> {
    match &carrier.role {
        Role::Server(server) => Some(format!("mcp:{}", server.tool_id)),
        _ => None,
    }
}

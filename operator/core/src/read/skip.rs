//! Holding the overlay against the plugin: what it skips, and whether what it names is there.

use std::collections::{BTreeSet, HashMap, HashSet};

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
            let named = [carrier.part.clone(), own_label(&carrier), tool_label(&carrier)];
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
        let unmatched: Vec<_> = self.overlay.skip.iter().filter(|part| !self.skipped.contains(*part)).collect();
        if unmatched.is_empty() {
            return Ok(());
        }
        let (skippable, awaits_a_bundle) = (self.skippable(), self.awaits_a_bundle());
        for part in unmatched {
            let cause = format!("skip names {part}, which is no part of this plugin; it has {skippable}");
            if self.installer.skip.contains(part) && !(awaits_a_bundle && part.starts_with("mcp:")) {
                return Err(self.overlay_error(true, cause));
            }
            self.warn(Place::file(overlay::FILE), cause);
        }
        Ok(())
    }

    fn skippable(&self) -> String {
        let parts = self.carriers.iter().filter_map(|carrier| carrier.part.clone().or_else(|| own_label(carrier)));
        let parts: BTreeSet<_> =
            parts.chain(self.prompts.iter().map(|prompt| prompt.label())).chain(self.skipped.clone()).collect();
        crate::text::cut(&Vec::from_iter(parts).join(", "), 400).into_owned()
    }

    /// An approval or a limit for something that is not there would look like a guard and be none.
    pub(super) fn check_overlay(&self) -> Result<(), Error> {
        let declared = self.overlay.requires.secrets.iter().map(String::as_str).collect();
        let servers = self.carriers.iter().filter_map(|carrier| match &carrier.role {
            Role::Server(server) if !server.tool_id.is_empty() => Some((server.tool_id.as_str(), &server.transport)),
            _ => None,
        });
        let transports: HashMap<_, _> = servers.collect();
        let agents = self.prompts.iter().filter(|prompt| prompt.component == Component::Agent);
        let agents: HashSet<_> = agents.map(|agent| &agent.name).collect();
        let awaits_a_bundle = self.awaits_a_bundle();
        for (id, tool) in &self.overlay.tools {
            let error =
                |cause| Err(self.overlay_error(self.installer.tools.contains_key(id), format!("tools.{id}{cause}")));
            match (transports.get(id.as_str()), tool.undeclared_secret(&declared)) {
                (None, _) if id.ends_with("-hooks") && !tool.env.is_empty() => {
                    return error(
                        ".env: every hook runs with the hook runner's environment, which an overlay cannot set".into(),
                    );
                }
                (None, _) if awaits_a_bundle => {}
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
            if !agents.contains(name) && !self.skipped.contains(&format!("agent:{name}")) {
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

/// Cutting one field or line out of a prompt or a server would change what the rest of it means.
fn own_label(carrier: &Carrier) -> Option<String> {
    (!matches!(carrier.role, Role::InPrompt | Role::Listed | Role::Entry) || carrier.standing != Standing::Live)
        .then(|| carrier.label())
}

/// A server can be skipped by its tool ID as well as by its name.
fn tool_label(carrier: &Carrier) -> Option<String> {
    match &carrier.role {
        Role::Server(server) if !server.tool_id.is_empty() => Some(format!("mcp:{}", server.tool_id)),
        _ => None,
    }
}

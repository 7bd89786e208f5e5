//! Recording carriers, the readable and the unreadable.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Reader;
use super::json::Node;
use crate::inventory::Kind;
use crate::launch::Reach;
use crate::plugin::{Carrier, Component, Declaration, Format, Role, Standing};
use crate::{Place, Warning, credentials};

impl Carrier {
    pub(super) fn new(kind: Kind, id: impl Into<String>, place: Place, written: &Value, role: Role) -> Self {
        Self {
            kind,
            id: credentials::masked(&id.into()),
            declaration: Declaration::new(written),
            role,
            place,
            part: None,
            files: BTreeSet::new(),
            reach: Reach::default(),
            secrets: BTreeSet::new(),
            standing: Standing::Live,
        }
    }

    /// One that consists of files and declares nothing.
    pub(super) fn of_files<'a>(kind: Kind, id: &str, place: &str, files: impl IntoIterator<Item = &'a str>) -> Self {
        let files = files.into_iter().map(String::from).collect();
        Self { files, ..Self::new(kind, id, Place::file(place), &Value::Null, Role::Files) }
    }

    pub(super) fn in_part(self, part: impl Into<String>) -> Self {
        Self { part: Some(part.into()), ..self }
    }
}

impl Reader<'_> {
    /// Records a carrier under an ID of its own: the second `Stop` becomes `Stop#2`.
    pub(super) fn carry(&mut self, mut carrier: Carrier) {
        if !self.budget.admits(&carrier) {
            return;
        }
        loop {
            let asked = self.ids.entry((carrier.kind, carrier.id.clone())).or_default();
            *asked += 1;
            if *asked == 1 {
                break;
            }
            carrier.id = format!("{}#{asked}", carrier.id);
        }
        self.carriers.push(carrier);
    }

    /// Records what only Claude Code would load, which another format does not bring to life.
    pub(super) fn carry_claude(&mut self, mut carrier: Carrier) {
        if self.format != Format::ClaudeCode {
            self.outside_format(carrier.place.clone(), &carrier.label());
            carrier.standing = Standing::Unused;
        }
        self.carry(carrier);
    }

    /// Records files that are copied as they are. A credential cannot be taken out of those, so they stay behind.
    pub(super) fn carry_copied(&mut self, mut carrier: Carrier) {
        if !carrier.declaration.redacted.is_empty() {
            self.withheld.extend(carrier.files.iter().cloned());
            carrier = self.left_out(carrier, "it holds a credential", false);
        }
        self.carry(carrier);
    }

    pub(super) fn outside_format(&mut self, place: Place, what: &str) {
        self.warnings.push(Warning::lost(place, what, format_args!("it is outside the {} format", self.format)));
    }

    /// A declaration that we cannot read. With `guards`, it may have been meant to deny tool calls.
    pub(super) fn unreadable(&mut self, id: &str, node: Node, cause: &str, guards: bool) -> Carrier {
        self.left_out(Carrier::new(Kind::Unknown, id, node.place(), node.value, Role::Listed), cause, guards)
    }

    pub(super) fn unreadable_file(&mut self, place: Place, cause: &str, guards: bool) {
        let file = Carrier::of_files(Kind::Unknown, &place.file, &place.file, [place.file.as_str()]);
        self.withheld.insert(place.file.clone());
        let carrier = self.left_out(Carrier { place, role: Role::Listed, ..file }, cause, guards);
        self.carry(carrier);
    }

    fn left_out(&mut self, carrier: Carrier, cause: &str, guards: bool) -> Carrier {
        self.warnings.push(Warning::lost(carrier.place.clone(), &carrier.id, cause));
        let blocks = guards && self.format == Format::ClaudeCode;
        Carrier { standing: if blocks { Standing::Blocking(cause.to_owned()) } else { Standing::LeftOut }, ..carrier }
    }

    /// Works out what follows from the parts that are left after `skip`.
    pub(super) fn finish(&mut self) {
        let mut carriers = std::mem::take(&mut self.carriers);
        for carrier in &mut carriers {
            self.read_command_line(carrier);
            match &carrier.role {
                _ if carrier.standing == Standing::Unused => {}
                Role::Server(server) => drop(self.parts.servers.insert(server.name.clone())),
                Role::Hook => self.parts.hook_events.extend(super::hooks::known_event(carrier)),
                _ => {}
            }
        }
        self.carriers = carriers;
        for prompt in &self.prompts {
            let names = match prompt.component {
                Component::Skill => &mut self.parts.skills,
                Component::Command => &mut self.parts.commands,
                Component::Agent => &mut self.parts.agents,
                _ => continue,
            };
            names.insert(prompt.name.clone());
        }
        for name in self.parts.skills.intersection(&self.parts.commands) {
            self.warnings
                .push(Warning::new(None, format!("a skill and a command are both named {name}; the skill wins")));
        }
        if self.prompts.is_empty() && self.carriers.is_empty() {
            self.warn(
                None,
                "the plugin is empty: it has no skill, command, agent, hook or server; check the ref and the path",
            );
        }
    }
}

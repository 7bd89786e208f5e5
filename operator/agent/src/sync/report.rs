//! What a sync has to say.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use plugate_core::set::{HeldBack, Index, Member};
use plugate_core::{Digest, Target, gateway};
use serde::Serialize;

use super::SetName;
use super::keeper::members;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// `NAMESPACE/NAME`.
    pub set: String,
    pub target: Target,
    pub folder: PathBuf,
    /// The settings file in a home folder that points to it.
    pub settings: Option<PathBuf>,
    /// Of the last set that arrived whole.
    pub revision: Option<Digest>,
    /// What the folder holds now.
    pub plugins: Vec<Member>,
    pub added: Vec<String>,
    pub updated: Vec<String>,
    pub removed: Vec<String>,
    pub downloaded: usize,
    pub repaired: Vec<String>,
    pub held_back: Vec<HeldBack>,
    /// The variables that are not set in this process, each with the plugins that need it.
    pub unset_secrets: BTreeMap<String, Vec<String>>,
    pub notes: Vec<String>,
    pub errors: Vec<String>,
}

impl Report {
    pub(super) fn new(set: &SetName, folder: &Path) -> Self {
        Self {
            set: set.to_string(),
            target: set.target,
            folder: folder.to_owned(),
            settings: None,
            revision: None,
            plugins: Vec::new(),
            added: Vec::new(),
            updated: Vec::new(),
            removed: Vec::new(),
            downloaded: 0,
            repaired: Vec::new(),
            held_back: Vec::new(),
            unset_secrets: BTreeMap::new(),
            notes: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(super) fn describe(&mut self, before: Option<&Index>, after: Option<&Index>) {
        let mut earlier: BTreeMap<_, _> = members(before).map(|member| (&member.name, member.digest)).collect();
        for member in members(after) {
            match earlier.remove(&member.name) {
                None => self.added.push(member.name.clone()),
                Some(digest) if digest != member.digest => self.updated.push(member.name.clone()),
                Some(_) => {}
            }
            let token = member.servers.iter().any(|server| server.moved).then_some(gateway::TOKEN);
            let needed = member.secrets.iter().map(String::as_str).chain(token);
            for secret in needed.filter(|name| env::var_os(name).is_none_or(|value| value.is_empty())) {
                self.unset_secrets.entry(secret.to_owned()).or_default().push(member.name.clone());
            }
        }
        self.removed = earlier.into_keys().cloned().collect();
        if let Some(index) = after {
            // The empty set that stands in for a missing or a stale one has no revision.
            self.revision = Some(index.revision).filter(|revision| *revision != Digest::of(""));
            (self.plugins, self.held_back) = (index.plugins.clone(), index.held_back.clone());
        }
    }

    pub(super) fn is_news(&self, told: Option<&Self>) -> bool {
        let Some(told) = told else { return self.revision.is_some() || !self.errors.is_empty() };
        !self.repaired.is_empty()
            || (self.revision, &self.plugins, &self.held_back, &self.notes, &self.errors)
                != (told.revision, &told.plugins, &told.held_back, &told.notes, &told.errors)
    }
}

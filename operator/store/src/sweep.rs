//! Removing what nobody names, beside writers that cannot be asked to wait.
//!
//! No bucket can delete an object on the condition that nobody has just begun to rely on it. So a sweep only moves
//! files to the trash, from which any read takes them back, and deletes what has lain there for long.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use plugate_core::Digest;
use serde::{Deserialize, Serialize};

use crate::error::{Error, failed};
use crate::folder::is_partial;
use crate::key::{FOLDERS, OPERATORS, TRASH, in_trash};
use crate::shelf::Listed;
use crate::{Key, Store};

/// How long files that nobody names are kept.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// From being written to being moved to the trash.
    pub in_place: Duration,
    /// It must be far longer than from storing a file to the status write that names it.
    pub in_trash: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        Self { in_place: Duration::from_mins(15), in_trash: Duration::from_hours(24) }
    }
}

/// The installs that an operator sees. It is a stored format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sight {
    pub cluster: String,
    /// None stands for all.
    pub namespaces: BTreeSet<String>,
}

impl Sight {
    fn covers(&self, other: &Self) -> bool {
        let within = !other.namespaces.is_empty() && other.namespaces.is_subset(&self.namespaces);
        self.cluster == other.cluster && (self.namespaces.is_empty() || within)
    }
}

/// What a store held at one time.
pub struct Survey {
    /// The records of operators with installs that this one does not see. While there is any, nothing is removed.
    pub strangers: Vec<String>,
    present: HashSet<Key>,
    idle: Vec<Key>,
    expired: Vec<Key>,
}

impl Survey {
    pub fn has(&self, key: Key) -> bool {
        self.present.contains(&key)
    }

    /// Whether a sweep would remove anything.
    pub fn has_garbage(&self, named: &HashSet<Key>) -> bool {
        self.idle.iter().chain(&self.expired).any(|key| !named.contains(key))
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Swept {
    pub trashed: usize,
    pub deleted: usize,
}

impl Store {
    /// Records that an operator with this sight uses the store, lists it, and clears away unfinished writes.
    pub fn survey(&self, sight: &Sight) -> Result<Survey, Error> {
        let is_older = |file: &Listed, age| file.written.elapsed().is_ok_and(|since| since >= age);
        let strangers = self.strangers(sight)?;
        let (mut present, mut idle, mut expired) = (HashSet::new(), Vec::new(), Vec::new());
        for folder in FOLDERS {
            for file in self.shelf.list(folder)? {
                let is_idle = is_older(&file, self.retention.in_place);
                if let Some(key) = Key::parse(&file.name) {
                    present.insert(key);
                    idle.extend(is_idle.then_some(key));
                } else if is_idle && is_partial(&file.name) {
                    self.shelf.remove(&file.name)?;
                }
            }
            // Another sweep may be about to discard what is present, over the old copy in the trash.
            let trash = self.shelf.list(&in_trash(folder))?;
            let old = trash.iter().filter(|file| is_older(file, self.retention.in_trash));
            let old = old.filter_map(|file| Key::parse(file.name.strip_prefix(TRASH)?));
            expired.extend(old.filter(|key| !present.contains(key)));
        }
        if !strangers.is_empty() {
            (idle, expired) = Default::default();
        }
        Ok(Survey { strangers, present, idle, expired })
    }

    /// `named` must have been read after `survey` was made.
    pub fn sweep(&self, survey: &Survey, named: &HashSet<Key>) -> Result<Swept, Error> {
        let mut swept = Swept::default();
        for key in survey.expired.iter().filter(|key| !named.contains(key)) {
            self.shelf.remove(&in_trash(&key.name()))?;
            swept.deleted += 1;
        }
        for key in survey.idle.iter().filter(|key| !named.contains(key)) {
            self.shelf.discard(&key.name())?;
            swept.trashed += 1;
        }
        Ok(swept)
    }

    /// A record never expires: an operator that is down for a month still needs its trees.
    fn strangers(&self, sight: &Sight) -> Result<Vec<String>, Error> {
        let record = serde_json::to_vec(sight).map_err(|error| failed("write", OPERATORS.as_ref())(error.into()))?;
        let own = format!("{OPERATORS}/{}.json", Digest::of(&record).hex());
        let mut names = Vec::from_iter(self.shelf.list(OPERATORS)?.into_iter().map(|file| file.name));
        if !names.contains(&own) {
            self.shelf.write(&own, &|file| file.write_all(&record))?;
        }
        names.retain(|name| *name != own && name.ends_with(".json"));
        let mut strangers = Vec::new();
        for name in names {
            let other = self.shelf.open(&name)?.map(serde_json::from_reader);
            strangers.extend(other.is_some_and(|other| !other.is_ok_and(|other| sight.covers(&other))).then_some(name));
        }
        Ok(strangers)
    }
}

//! Comparing installs with what was accepted before.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Context;
use futures::future;
use plugate_api::Snapshot;
use plugate_core::review::Review;
use plugate_core::text;
use plugate_engine::Engine;
use plugate_engine::{Fetcher, Folders, Intent, NamespacedName};
use serde_json::{Value, json};

use super::{Report, Row};
use crate::readings::{self, Read, Readings};
use crate::surroundings::Local;
use crate::usage::Usage;
use crate::{files, installs};

pub(super) struct Base {
    intents: BTreeMap<NamespacedName, Intent>,
    local: Local,
}

pub(super) struct Comparison {
    /// What it is compared with, escaped.
    pub notes: Vec<String>,
    pub review: Review,
}

impl Base {
    pub fn at(revision: &str, paths: &[String], folders: &Folders) -> anyhow::Result<Self> {
        let is_piped = paths.iter().any(|path| path == "-");
        anyhow::ensure!(
            !is_piped,
            Usage::new("git has no earlier standard input; render the base too, and give it as --base-file")
        );
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let base = files::at_revision(revision, paths, scratch.path()).and_then(|files| Self::of(&files, folders));
        base.with_context(|| format!("cannot read the files at {revision}"))
    }

    pub fn of(files: &[String], folders: &Folders) -> anyhow::Result<Self> {
        let mut local = Local::default();
        let intents = installs::any_in(files, folders, &mut local)?;
        Ok(Self { intents: intents.into_iter().map(|it| (it.install.clone(), it)).collect(), local })
    }

    pub fn has_installs(&self) -> bool {
        !self.intents.is_empty()
    }

    pub async fn compare(&self, report: &mut Report<'_>, fetcher: &Fetcher, engine: &Engine) -> anyhow::Result<()> {
        let kept: BTreeSet<_> = report.rows.iter().map(|row| &row.intent.install).collect();
        report.removed = self.intents.keys().filter(|install| !kept.contains(install)).cloned().collect();

        let readings = Readings::new(fetcher, &self.local);
        let mut changed: Vec<_> = report.rows.iter_mut().filter(|row| self.differs(row)).collect();
        let accepted = future::join_all(changed.iter().map(|row| self.accepted(row.intent, &readings))).await;
        let mut known = HashMap::new();
        for (row, before) in changed.iter_mut().zip(accepted) {
            let Some(snapshot) = row.status.snapshots().next() else { continue };
            let old = before.as_ref().map(|it| (it.snapshot.clone(), it.digest())).map_err(Clone::clone);
            row.comparison = match known.entry((old, snapshot.clone(), row.intent.recipe)) {
                Entry::Occupied(known) => Option::clone(known.get()),
                Entry::Vacant(new) => new.insert(comparison(before, snapshot, row.intent, engine).await?).clone(),
            };
        }
        Ok(())
    }

    /// What changes who is served a plugin, though every plugin may stay as it is.
    pub fn governance(&self, intents: &[Intent], local: &Local) -> Vec<String> {
        let now = policies(local);
        let policy = |(name, old): (&str, Value)| {
            let Some(new) = now.get(name) else { return Some(format!("The PluginPolicy {name} is removed.")) };
            let (old, new) = (rules(&old), rules(new));
            let differing: BTreeSet<_> =
                old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it)).collect();
            let differing: Vec<_> = differing.into_iter().map(String::as_str).collect();
            (!differing.is_empty()).then(|| format!("The PluginPolicy {name} is changed in {}.", differing.join(", ")))
        };
        let sharing = |intent: &Intent| {
            let old = self.intents.get(&intent.install).and_then(|old| old.share_with.as_ref());
            let new = intent.share_with.as_ref();
            let [was, is] = [old, new].map(|selector| match json!(selector) {
                Value::Null => "unset".to_owned(),
                all if all == json!({}) => "{} (every namespace)".to_owned(),
                some => some.to_string(),
            });
            (old != new).then(|| format!("The shareWith of {} was {was}, and is now {is}.", intent.install))
        };
        let lines = policies(&self.local).into_iter().filter_map(policy).chain(intents.iter().filter_map(sharing));
        lines.map(|line| text::escape(&line).into_owned()).collect()
    }

    fn differs(&self, row: &Row) -> bool {
        let asked = |intent: &Intent| (readings::subject(intent), intent.accepted);
        self.intents.get(&row.intent.install).is_none_or(|old| asked(old) != asked(row.intent))
    }

    /// What the base accepted, or why there is nothing to compare with.
    async fn accepted(&self, intent: &Intent, readings: &Readings<'_>) -> Result<Arc<Read>, String> {
        let old = self.intents.get(&intent.install).ok_or("The install is new")?;
        let accepted = old.accepted.ok_or("The base accepted nothing")?;
        match readings.of(old).await {
            Ok(read) if read.digest() == accepted => Ok(read),
            // A bare branch has moved on. A diff with its head would hide the very change that is being accepted.
            Ok(_) => {
                Err(format!("The base's ref does not lead to the inventory {} that it accepted", accepted.short()))
            }
            Err(failure) => Err(format!("The base's revision cannot be read ({failure})")),
        }
    }
}

/// The spec of each PluginPolicy, by its name.
fn policies(local: &Local) -> BTreeMap<&str, Value> {
    let policies = local.objects.iter().filter(|([_, kind, _], _)| kind.eq_ignore_ascii_case("PluginPolicy"));
    let mut specs: BTreeMap<_, _> = policies.map(|([_, _, name], it)| (name.as_str(), it["spec"].clone())).collect();
    specs.values_mut().for_each(installs::drop_nulls);
    specs
}

/// A policy's fields, with each rule under the name that a denial gives it.
fn rules(spec: &Value) -> BTreeMap<String, &Value> {
    let mut rules = BTreeMap::new();
    for (key, value) in spec.as_object().into_iter().flatten() {
        match value.as_object().filter(|_| key != "namespaceSelector") {
            Some(group) => rules.extend(group.iter().map(|(rule, value)| (format!("{key}.{rule}"), value))),
            None => rules.extend([(key.clone(), value)]),
        }
    }
    rules
}

/// `None` if the new revision could not be read, which its verdict says.
async fn comparison(
    before: Result<Arc<Read>, String>,
    snapshot: &Snapshot,
    intent: &Intent,
    engine: &Engine,
) -> anyhow::Result<Option<Arc<Comparison>>> {
    // The store has the very files that the verdict is about, even if the branch has moved since.
    let Some(tree) = snapshot.content.map(|content| engine.store.tree(content)).transpose()?.flatten() else {
        return Ok(None);
    };
    let Ok(after) = Read::of(intent, snapshot.clone(), tree, engine.limits).await else { return Ok(None) };
    let (source, mut notes) = (|it: &Snapshot| json!(it.source), Vec::new());
    match &before {
        Ok(before) if before.snapshot.source == snapshot.source => {}
        Ok(before) => {
            notes.push(format!("The source was {}, and is now {}.", source(&before.snapshot), source(snapshot)))
        }
        Err(why) => notes.push(format!("{why}, so all of {} counts as added.", source(snapshot))),
    }
    if let Ok(before) = &before {
        notes.push(format!("From {} to {}.", before.snapshot.revision, snapshot.revision));
        // The marketplace may now send its entry to another repository, which no line of the manifests shows.
        if before.snapshot.entry != snapshot.entry {
            let place = |it: &Snapshot| it.entry.as_ref().map_or("the marketplace".into(), |it| json!(it).to_string());
            notes.push(format!("Its entry led to {}, and now leads to {}.", place(&before.snapshot), place(snapshot)));
        }
        let (old, new) = (&before.findings.about.name, &after.findings.about.name);
        notes.extend((old != new).then(|| format!("The plugin was called {old}, and is now {new}.")));
    }
    let notes = notes.iter().map(|note| text::escape(note).into_owned()).collect();
    Ok(Some(Arc::new(Comparison { notes, review: after.since(before.ok().as_deref()) })))
}

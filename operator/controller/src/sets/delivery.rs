//! What a set delivers: the picked installs that the serving law allows, one for each plugin name.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use plugate_api::{ConditionType, Installed, Reason, SetSpec};
use plugate_core::plugin::Format;
use plugate_core::set::{self, HeldBack, Index};
use plugate_core::{Digest, Target, text};
use plugate_engine::policy::{Barred, Rules};
use plugate_engine::{Failure, NamespacedName};
use plugate_store::Stored;
use serde_json::json;

use super::picking::{Picked, pick};
use super::unlisted;
use crate::Operator;
use crate::registry::Entry;

/// Since the edit. A withdrawal may wait this long for another install of its set.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Delivery {
    /// Sorted by the plugin's name.
    pub members: Vec<Member>,
    pub held_back: Vec<HeldBack>,
}

pub(crate) struct Member {
    pub install: NamespacedName,
    pub plugin: String,
    pub format: Format,
    pub revision: String,
    pub inventory: Digest,
    pub artifacts: BTreeMap<Target, Stored>,
    pub secrets: Vec<String>,
}

pub(super) async fn of(operator: &Operator, namespace: &str, spec: &SetSpec) -> Result<Delivery, Failure> {
    let (mut members, mut held_back) = (BTreeMap::<String, Member>::new(), Vec::new());
    let rules = operator.rules(namespace);
    for picked in pick(operator, namespace, spec)? {
        let member = match picked {
            Ok(picked) => member(operator, &picked, &rules).await?,
            Err(absent) => Err(absent),
        };
        // Each plugin gets a folder, perhaps on a disk that ignores letter case.
        match member.map(|member| (member.plugin.to_lowercase(), member)) {
            Ok((name, member)) => match members.get(&name) {
                Some(first) => {
                    let cause = format!(
                        "{} already delivers a plugin named {}; rename one in its overlay",
                        first.install, first.plugin
                    );
                    held_back.push(hold(&member.install, "NameClash", &cause));
                }
                None => drop(members.insert(name, member)),
            },
            Err(held) => held_back.push(held),
        }
    }
    Ok(Delivery { members: members.into_values().collect(), held_back })
}

fn hold(install: &NamespacedName, reason: impl ToString, message: &str) -> HeldBack {
    HeldBack { install: install.to_string(), reason: reason.to_string(), message: text::cut(message, 300).into_owned() }
}

/// The outer error is a fault that will pass, during which clients keep what they have. `rules` are the set's.
async fn member(
    operator: &Operator,
    Picked { entry, parts }: &Picked<'_>,
    rules: &Rules,
) -> Result<Result<Member, HeldBack>, Failure> {
    let entry = &judged(operator, entry).await;
    let (install, status) = (&entry.intent.install, &entry.install.status);
    if rules.is_unread() || entry.intent.rules.is_unread() {
        return Err(unlisted("PluginPolicies and the namespaces that they select"));
    }
    let Some(installed) = entry.accepted() else {
        // Its message may name a source that an importer should not learn of.
        let ready = status.condition(ConditionType::Ready).filter(|_| status.installed.is_none());
        let reason = ready.map_or(Reason::Progressing, |ready| ready.reason);
        return Ok(Err(hold(install, reason, "nothing of it is served; its own status says why")));
    };
    let imported = Some(rules).filter(|rules| **rules != entry.intent.rules);
    for rules in [&entry.intent.rules].into_iter().chain(imported) {
        match operator.engine.permits(rules, &entry.intent, status, installed).await {
            Ok(()) => {}
            Err(Barred::Denied(denial)) => return Ok(Err(hold(install, Reason::PolicyDenied, &denial.heading))),
            Err(Barred::Unchecked(failure)) if failure.is_outage() => return Err(failure),
            // The store has lost its files, and its worker has yet to try to get them back.
            Err(Barred::Unchecked(failure)) if failure.retries() && status.has_reason(Reason::Installed) => {
                operator.registry.wake(install);
                return Err(Failure::new(failure.reason, format!("the files of {install} cannot be read now")));
            }
            Err(Barred::Unchecked(_)) => {
                let cause = "it cannot be held against the PluginPolicies now; its own status says why";
                return Ok(Err(hold(install, Reason::PolicyDenied, cause)));
            }
        }
    }
    let whole = whole(install, installed);
    let Some(parts) = parts else { return Ok(Ok(whole)) };
    match operator.engine.narrow(installed, &entry.intent, parts).await {
        Ok(narrowed) => {
            let secrets = narrowed.secrets.iter().map(|name| text::escape(name).into_owned()).collect();
            Ok(Ok(Member { artifacts: narrowed.artifacts.clone(), secrets, ..whole }))
        }
        Err(failure) if !failure.retries() => Ok(Err(hold(install, "InvalidParts", &failure.message))),
        Err(failure) if failure.is_outage() => Err(failure),
        // One install that stays broken must not keep the others' withdrawals from being delivered.
        Err(failure) if status.is_retrying() => Ok(Err(hold(install, failure.reason, "its files cannot be read now"))),
        Err(failure) => {
            tracing::error!(%install, %failure, "cannot take parts");
            operator.registry.wake(install);
            Err(Failure::new(failure.reason, format!("the files of {install} cannot be read now")))
        }
    }
}

/// An edit such as a new target stops an install from being served until it has been read again, which takes
/// a moment. To answer without it meanwhile would have every client remove it and fetch it anew.
async fn judged(operator: &Operator, entry: &Entry) -> Entry {
    let is_settled = |Entry { install, intent, .. }: &Entry| {
        install.status.has_judged(install.generation())
            || install.status.installed.as_ref().is_none_or(|it| it.recipe == intent.recipe)
    };
    let Some(mut latest) = (!is_settled(entry)).then(|| operator.registry.subscribe(&entry.intent.install)).flatten()
    else {
        return entry.clone();
    };
    let patience = PATIENCE.saturating_sub(Timestamp::now().duration_since(entry.changed).unsigned_abs());
    let mut changed = operator.changed.subscribe();
    let settles = async { while !is_settled(&latest.borrow_and_update()) && changed.changed().await.is_ok() {} };
    let _ = tokio::time::timeout(patience, settles).await;
    latest.borrow().clone()
}

fn whole(install: &NamespacedName, installed: &Installed) -> Member {
    let artifacts =
        installed.artifacts.iter().map(|it| (it.target, Stored { digest: it.digest, size: it.size.cast_unsigned() }));
    Member {
        install: install.clone(),
        plugin: installed.plugin.name.clone(),
        format: installed.plugin.format,
        revision: installed.snapshot.revision.clone(),
        inventory: installed.inventory.digest,
        artifacts: artifacts.collect(),
        secrets: installed.secrets.clone(),
    }
}

impl Delivery {
    pub fn revision(&self) -> Digest {
        let row = |member: &Member| {
            let artifacts =
                Vec::from_iter(member.artifacts.iter().map(|(target, artifact)| json!([target, artifact.digest])));
            json!([member.install.to_string(), member.inventory, artifacts])
        };
        Digest::of_json(&self.members.iter().map(row).collect())
    }

    pub fn index(&self, set: &NamespacedName, target: Target) -> Index {
        let (mut plugins, mut held_back) = (Vec::new(), self.held_back.clone());
        for member in &self.members {
            match member.artifacts.get(&target) {
                Some(&Stored { digest, size }) => {
                    let (name, install, secrets) =
                        (member.plugin.clone(), member.install.to_string(), member.secrets.clone());
                    plugins.push(set::Member { name, install, inventory: member.inventory, digest, size, secrets });
                }
                None => {
                    held_back.push(hold(&member.install, "NoSuchTarget", &format!("add {target} to its spec.targets")))
                }
            }
        }
        let NamespacedName { namespace, name } = set.clone();
        Index { namespace, name, target, revision: self.revision(), plugins, held_back }
    }
}

//! What a set delivers: the picked installs that the serving law allows, one for each plugin name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use plugate_api::{ConditionType, Installed, Inventory, Reason, SetSpec};
use plugate_core::gateway::Server;
use plugate_core::plugin::Format;
use plugate_core::set::{self, HeldBack, Index};
use plugate_core::{Digest, Target, text};
use plugate_engine::policy::{Barred, Rules};
use plugate_engine::{Failure, NamespacedName, Narrowed};
use plugate_store::Stored;
use serde_json::json;

use super::picking::{Picked, pick};
use super::{routing, unlisted};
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
    /// Those that its clients need.
    pub secrets: Vec<String>,
    pub servers: Vec<Server>,
}

/// A member, and what it takes to derive other artifacts of it.
pub(super) struct Candidate<'a> {
    pub member: Member,
    pub entry: Entry,
    pub parts: Option<&'a [String]>,
}

pub(super) async fn of(operator: &Operator, namespace: &str, spec: &SetSpec) -> Result<Delivery, Failure> {
    let (mut candidates, mut held_back) = (Vec::<Candidate>::new(), Vec::new());
    let (rules, mut names) = (operator.rules(namespace), HashMap::<String, usize>::new());
    for picked in pick(operator, namespace, spec)? {
        let candidate = match picked {
            Ok(picked) => candidate(operator, picked, &rules).await?,
            Err(absent) => Err(absent),
        };
        // Each plugin gets a folder, perhaps on a disk that ignores letter case.
        match candidate.map(|candidate| (candidate.member.plugin.to_lowercase(), candidate)) {
            Ok((name, candidate)) => match names.get(&name).and_then(|first| candidates.get(*first)) {
                Some(Candidate { member: first, .. }) => {
                    let cause = format!(
                        "{} already delivers a plugin named {}; rename one in its overlay",
                        first.install, first.plugin
                    );
                    held_back.push(hold(&candidate.member.install, "NameClash", &cause));
                }
                None => {
                    names.insert(name, candidates.len());
                    candidates.push(candidate);
                }
            },
            Err(held) => held_back.push(held),
        }
    }
    let mut members = routing::route(operator, candidates, &mut held_back).await?;
    members.sort_by_cached_key(|member| member.plugin.to_lowercase());
    Ok(Delivery { members, held_back })
}

pub(super) fn hold(install: &NamespacedName, reason: impl ToString, message: &str) -> HeldBack {
    HeldBack { install: install.to_string(), reason: reason.to_string(), message: text::cut(message, 300).into_owned() }
}

/// The outer error is a fault that will pass, during which clients keep what they have. `rules` are the set's.
async fn candidate<'a>(
    operator: &Operator,
    Picked { entry, parts, is_proxied }: Picked<'a>,
    rules: &Rules,
) -> Result<Result<Candidate<'a>, HeldBack>, Failure> {
    let entry = &judged(operator, &entry).await;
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
    let (engine, mut member) = (&operator.engine, whole(install, installed));
    if parts.is_some() {
        match derived(operator, entry, "InvalidParts", engine.narrow(installed, &entry.intent, parts, &[]).await)? {
            Ok(narrowed) => member.take(&narrowed),
            Err(held) => return Ok(Err(held)),
        }
    }
    let is_guarded = is_guarded(entry, installed);
    let servers = match engine.servers(installed, &entry.intent, parts).await {
        // Its clients start its servers themselves, and need not wait for what only a gateway would read.
        Err(_) if !is_proxied && !is_guarded => Ok(Arc::default()),
        outcome => derived(operator, entry, routing::CANNOT_PROXY, outcome)?,
    };
    Ok(servers.map(|servers| {
        let moves = |server: &Server| is_proxied || is_guarded && !server.secrets.is_empty();
        member.servers = servers.iter().map(|server| Server { moved: moves(server), ..server.clone() }).collect();
        Candidate { member, entry: entry.clone(), parts }
    }))
}

/// In doubt it is, since the secrets of a server that is not moved go to the agent.
fn is_guarded(entry: &Entry, installed: &Installed) -> bool {
    let Inventory { items, cut, .. } = &installed.inventory;
    match installed.recipe == entry.intent.recipe {
        true => entry.intent.options.guarded_servers,
        false => cut.is_some() || items.iter().any(|item| item.id == "guardedServers"),
    }
}

/// Tells a failure that holds the install back for `reason` from one that will pass.
pub(super) fn derived<T>(
    operator: &Operator,
    entry: &Entry,
    reason: &str,
    outcome: Result<T, Failure>,
) -> Result<Result<T, HeldBack>, Failure> {
    let install = &entry.intent.install;
    match outcome {
        Ok(derived) => Ok(Ok(derived)),
        Err(failure) if !failure.retries() => Ok(Err(hold(install, reason, &failure.message))),
        Err(failure) if failure.is_outage() => Err(failure),
        // One install that stays broken must not keep the others' withdrawals from being delivered.
        Err(failure) if entry.install.status.is_retrying() => {
            Ok(Err(hold(install, failure.reason, "its files cannot be read now")))
        }
        Err(failure) => {
            tracing::error!(%install, %failure, "cannot derive an artifact for a set");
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
        servers: Vec::new(),
    }
}

impl Member {
    pub(super) fn take(&mut self, narrowed: &Narrowed) {
        if !narrowed.artifacts.is_empty() {
            self.artifacts.clone_from(&narrowed.artifacts);
            self.secrets = narrowed.secrets.iter().map(|name| text::escape(name).into_owned()).collect();
        }
    }

    /// The servers that clients reach through the gateway.
    pub fn moved(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter().filter(|server| server.moved)
    }

    fn for_index(&self, target: Target, Stored { digest, size }: Stored) -> set::Member {
        let (mut secrets, mut servers) = (self.secrets.clone(), self.servers.clone());
        if !target.uses_gateway() {
            let moved = self.moved().flat_map(|server| server.secrets.iter().cloned());
            secrets = BTreeSet::from_iter(moved.chain(secrets)).into_iter().collect();
            servers.iter_mut().for_each(|server| server.moved = false);
        }
        let (name, install) = (self.plugin.clone(), self.install.to_string());
        set::Member { name, install, inventory: self.inventory, digest, size, secrets, servers }
    }
}

impl Delivery {
    pub fn revision(&self) -> Digest {
        let row = |member: &Member| {
            let artifacts =
                Vec::from_iter(member.artifacts.iter().map(|(target, artifact)| json!([target, artifact.digest])));
            let row = [json!(member.install.to_string()), json!(member.inventory), json!(artifacts)];
            Vec::from_iter(row.into_iter().chain(member.moved().map(|server| json!(server.id))))
        };
        Digest::of_json(&self.members.iter().map(row).collect())
    }

    pub fn index(&self, set: &NamespacedName, target: Target) -> Index {
        let (mut plugins, mut held_back) = (Vec::new(), self.held_back.clone());
        for member in &self.members {
            match member.artifacts.get(&target) {
                Some(artifact) => plugins.push(member.for_index(target, *artifact)),
                None => {
                    held_back.push(hold(&member.install, "NoSuchTarget", &format!("add {target} to its spec.targets")))
                }
            }
        }
        let NamespacedName { namespace, name } = set.clone();
        Index { namespace, name, target, revision: self.revision(), plugins, held_back }
    }
}

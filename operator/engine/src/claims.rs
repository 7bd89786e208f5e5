//! Which install owns each tool ID of a namespace: the incumbent, else the first by name.
//!
//! Each shard decides for its own installs, and learns of the others' from their statuses. Two may therefore give
//! out one tool at the same moment. Both then see both statuses, and the install that is later by name yields.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use plugate_api::{Reason, Status};
use plugate_core::Target;
use tokio::sync::watch;

use crate::{Failure, Intent, NamespacedName};

/// How long an install waits to learn whether one that sorts before it wants the same tool.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default, PartialEq)]
struct Claim {
    tools: BTreeSet<String>,
    /// It is being reconciled, and may be about to claim.
    undecided: bool,
    /// It was refused for a clash, and tries again when a tool is freed.
    waiting: bool,
}

type Namespace = BTreeMap<String, Claim>;

/// Every owner's tools are also in its status, from which [`Claims::settle`] fills this after a restart.
#[derive(Debug, Default)]
pub struct Claims {
    namespaces: watch::Sender<HashMap<String, Namespace>>,
    freed: watch::Sender<()>,
}

impl Claims {
    /// Call it for all installs that arrive together, before any of them is reconciled.
    pub fn expect(&self, intent: &Intent) {
        if intent.accepted.is_some() && intent.targets.contains(&Target::Oz0) {
            self.edit(&intent.install, |claim| claim.undecided = true);
        }
    }

    /// Makes the install own exactly what its status says.
    pub fn settle(&self, install: &NamespacedName, status: &Status) {
        let tools: BTreeSet<_> =
            status.kept().into_iter().flat_map(|installed| installed.tools.iter().cloned()).collect();
        let waiting = status.has_reason(Reason::ToolClash);
        let mut frees = false;
        self.edit(install, |claim| {
            frees = !claim.tools.is_subset(&tools);
            *claim = Claim { tools, undecided: false, waiting };
        });
        if frees {
            self.namespaces.send_modify(|namespaces| {
                let claims = namespaces.get_mut(&install.namespace).into_iter().flat_map(Namespace::values_mut);
                claims.for_each(|claim| claim.undecided |= claim.waiting);
            });
            self.freed.send_replace(());
        }
    }

    /// For an install that another process reconciles, or did until now.
    pub fn observe(&self, intent: &Intent, status: &Status, generation: i64) {
        self.settle(&intent.install, status);
        if !status.has_judged(generation) {
            self.expect(intent);
        }
    }

    /// Whether `status` holds a tool that an install earlier by name holds too.
    pub fn must_yield(&self, install: &NamespacedName, status: &Status) -> bool {
        let Some(own) = status.kept().filter(|installed| !installed.tools.is_empty()) else { return false };
        let namespaces = self.namespaces.borrow();
        let mut earlier =
            namespaces.get(&install.namespace).into_iter().flat_map(|it| it.range(..install.name.clone()));
        earlier.any(|(_, claim)| own.tools.iter().any(|tool| claim.tools.contains(tool)))
    }

    /// Those that must yield to `install`.
    pub fn outranked_by(&self, install: &NamespacedName) -> Vec<NamespacedName> {
        let namespaces = self.namespaces.borrow();
        let Some(claims) = namespaces.get(&install.namespace) else { return Vec::new() };
        let Some(own) = claims.get(&install.name).filter(|own| !own.tools.is_empty()) else { return Vec::new() };
        let later = claims.range(install.name.clone()..).skip(1).filter(|(_, it)| !it.tools.is_disjoint(&own.tools));
        later.map(|(name, _)| NamespacedName { name: name.clone(), ..install.clone() }).collect()
    }

    /// Changes whenever any install gives up a tool.
    pub fn freed(&self) -> watch::Receiver<()> {
        self.freed.subscribe()
    }

    pub(crate) async fn take(&self, install: &NamespacedName, tools: &BTreeSet<String>) -> Result<(), Failure> {
        if tools.is_empty() {
            return Ok(());
        }
        let is_its_turn = |namespaces: &HashMap<String, Namespace>| {
            let mut earlier =
                namespaces.get(&install.namespace).into_iter().flat_map(|claims| claims.range(..install.name.clone()));
            earlier.all(|(_, claim)| !claim.undecided)
        };
        let _ = tokio::time::timeout(PATIENCE, self.namespaces.subscribe().wait_for(is_its_turn)).await;
        let mut outcome = Ok(());
        self.namespaces.send_modify(|namespaces| {
            let claims = namespaces.entry(install.namespace.clone()).or_default();
            let mut others = claims.iter().filter(|(name, _)| **name != install.name);
            if let Some((owner, tool)) =
                others.find_map(|(name, claim)| Some((name, claim.tools.intersection(tools).next()?)))
            {
                let mend = format!("add mcp:{tool} to spec.overlay.skip, or remove {owner}");
                outcome = Err(Failure::new(
                    Reason::ToolClash,
                    format!("the tool ID {tool} belongs to the PluginInstall {owner}; {mend}"),
                ));
            }
            let claim = claims.entry(install.name.clone()).or_default();
            (claim.undecided, claim.waiting) = (false, outcome.is_err());
            claim.tools.extend(tools.iter().filter(|_| outcome.is_ok()).cloned());
        });
        outcome
    }

    fn edit(&self, install: &NamespacedName, change: impl FnOnce(&mut Claim)) {
        self.namespaces.send_modify(|namespaces| {
            let claims = namespaces.entry(install.namespace.clone()).or_default();
            let mut claim = claims.remove(&install.name).unwrap_or_default();
            change(&mut claim);
            if claim != Claim::default() {
                claims.insert(install.name.clone(), claim);
            } else if claims.is_empty() {
                namespaces.remove(&install.namespace);
            }
        });
    }
}

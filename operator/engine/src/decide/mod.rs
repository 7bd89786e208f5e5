//! What to serve, what to show and what to report: all the rules of locking and serving, and no I/O.

mod choose;
mod facts;
mod policing;
mod revisions;
#[cfg(test)]
mod tests;
mod updates;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use plugate_api::{Candidate, Installed, Lock, Reason, Snapshot, Status, Traced};
use plugate_core::{Digest, Target, text};

pub(crate) use self::facts::{Facts, Fetched, Need};
use self::policing::Police;
pub(crate) use self::revisions::id_of;
use self::revisions::{Seen, is_same_commit};
use crate::policy::Barred;
use crate::serving::{Standing, standing};
use crate::{Failure, Findings, Intent, Wanted, refusal, view};

/// Either an answer or the next fact that it takes.
type Step<T> = Result<T, Need>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Decision {
    pub ready: Result<(), Failure>,
    pub installed: Option<Installed>,
    pub withheld: Option<Installed>,
    pub candidate: Option<Candidate>,
    pub lock: Option<Lock>,
    pub commits: Vec<Traced>,
    pub update: Update,
}

/// What is known of revisions newer than the locked one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Update {
    None,
    /// The candidate is one, and this says what it would take to install it.
    Available(String),
    Unknown(Failure),
}

pub(crate) fn decide(intent: &Intent, before: &Status, facts: &Facts) -> Step<Decision> {
    let mut decision = Decision {
        ready: Ok(()),
        installed: still_lawful(intent, before, facts)?,
        withheld: None,
        candidate: before.candidate.as_deref().cloned(),
        lock: before.lock.clone(),
        commits: Vec::new(),
        update: Update::None,
    };
    match (&intent.wanted, intent.rules.on_spec(intent)) {
        (Err(invalid), _) => decision.ready = Err(invalid.clone()),
        (Ok(_), Err(denial)) => decision.ready = Err(denial.into()),
        (Ok(wanted), Ok(())) => Case { intent, wanted, before, facts }.settle(&mut decision)?,
    }
    // The old inventory stays only while the new one is still on its way.
    if !decision.ready.as_ref().is_err_and(Failure::retries) {
        decision.installed.take_if(|installed| installed.served_until.is_some());
    }
    // New options may give it another inventory, and without its tree nobody can tell.
    if let Some(installed) = &decision.installed
        && installed.recipe != intent.recipe
        && installed.served_until.is_none()
        && facts.recall(installed.snapshot.content)?.is_none()
    {
        decision.withheld = decision.installed.take();
    }
    if let Some(candidate) = decision.candidate.as_mut().filter(|_| decision.installed.is_none()) {
        candidate.changes = None;
    }
    Police { intent, before, facts }.enforce(&mut decision)?;
    Ok(decision)
}

/// The serving law, policy aside. It asks nothing of the network, so it holds for suspended and invalid specs too.
fn still_lawful(intent: &Intent, before: &Status, facts: &Facts) -> Step<Option<Installed>> {
    let Some(installed) = before.kept() else { return Ok(None) };
    let served_until = match standing(installed, intent.accepted, facts.now, facts.now) {
        Standing::Withdrawn => return Ok(None),
        Standing::Until(deadline) => Some(Time(deadline)),
        Standing::Accepted if installed.recipe == intent.recipe => None,
        Standing::Accepted => {
            // Options that cannot be applied give no other inventory: they are an error to report.
            let inventory = facts.recall(installed.snapshot.content)?.and_then(|reading| reading.inventory());
            if inventory.is_some_and(|now| now.digest != installed.inventory.digest) {
                return Ok(None);
            }
            None
        }
    };
    Ok(Some(Installed { served_until, ..installed.clone() }))
}

/// One valid spec, with its status and the facts.
struct Case<'a> {
    intent: &'a Intent,
    wanted: &'a Wanted,
    before: &'a Status,
    facts: &'a Facts,
}

impl Case<'_> {
    fn settle(&self, decision: &mut Decision) -> Step<()> {
        let accepted = decision.installed.as_ref().filter(|installed| installed.served_until.is_none());
        if self.lock().zip(accepted).is_none_or(|(lock, installed)| lock.snapshot != installed.snapshot) {
            self.choose(decision)?;
        }
        if let Err(failure) = self.repair(decision)?
            && decision.ready.as_ref().err().is_none_or(|other| failure.retries() && !other.retries())
        {
            decision.ready = Err(failure);
        }
        if decision.ready.is_ok() {
            self.look_ahead(decision)?;
        }
        Ok(())
    }

    /// Builds the installed revision again if the store lost it or the recipe changed.
    fn repair(&self, decision: &mut Decision) -> Step<Result<(), Failure>> {
        let stale = decision.installed.as_ref().filter(|it| it.served_until.is_none() && !self.is_current(it));
        let Some(snapshot) = stale.map(|installed| installed.snapshot.clone()) else { return Ok(Ok(())) };
        let mut seen = self.read(snapshot)?;
        if let Err(failure) = &mut seen.reading
            && matches!(failure.reason, Reason::FetchFailed | Reason::RevisionUnavailable)
        {
            let cause =
                format!("the store has lost {}, and it cannot be fetched again: {failure}", seen.snapshot.revision);
            *failure = Failure::new(Reason::RevisionUnavailable, cause);
        }
        self.install(&seen, decision)
    }

    /// Serves `seen` if it is accepted. A failure leaves what was served.
    fn install(&self, seen: &Seen, decision: &mut Decision) -> Step<Result<(), Failure>> {
        let judged = self.judge(seen);
        // Before the acceptance is asked for, so that nobody reviews a commit that cannot be installed.
        let unaccepted = |it: &Failure| matches!(it.reason, Reason::InventoryNotAccepted | Reason::InventoryChanged);
        if judged.as_ref().err().is_none_or(unaccepted) {
            match (Police { intent: self.intent, before: self.before, facts: self.facts }).on_history(&seen.snapshot)? {
                Ok(()) => {}
                Err(Barred::Denied(denial)) => return Ok(Err(denial.into())),
                Err(Barred::Unchecked(failure)) => return Ok(Err(failure)),
            }
        }
        let (findings, content) = match (judged, seen.snapshot.content) {
            (Ok(findings), Some(content)) => (findings, content),
            (judged, _) => return Ok(judged.map(drop)),
        };
        let same = decision.installed.as_ref().filter(|installed| installed.snapshot.content == Some(content));
        let artifacts = match same.filter(|installed| self.is_current(installed)) {
            Some(installed) if !self.intent.suspend || is_same_commit(&installed.snapshot, &seen.snapshot) => {
                Ok(installed.artifacts.clone())
            }
            _ if self.intent.suspend => Err(suspended()),
            _ => {
                // A registry may have deleted the entry since it was shown.
                let snapshot = &seen.snapshot;
                if same.is_none()
                    && snapshot.source.mcp_registry.is_some()
                    && let Err(failure) =
                        self.facts.fetched.get(snapshot).ok_or_else(|| Need::Fetch(snapshot.clone().into()))?
                {
                    return Ok(Err(failure.clone()));
                }
                // What a server answers today must not keep a lost artifact from being built again.
                let was_probed =
                    same.is_some_and(|it| it.artifacts.iter().any(|artifact| artifact.target == Target::Oz0));
                if !was_probed
                    && !findings.open_servers.is_empty()
                    && let Err(failure) = self.facts.probed.get(&content).ok_or(Need::Probe(content))?
                {
                    return Ok(Err(failure.clone()));
                }
                self.facts.built.get(&content).cloned().ok_or(Need::Build(content))?
            }
        };
        let installed =
            |artifacts| view::installed(seen.snapshot.clone(), findings, self.intent, artifacts, &self.facts.limits);
        Ok(artifacts.map(|artifacts| decision.installed = Some(installed(artifacts))))
    }

    fn show(&self, seen: Seen, decision: &mut Decision) -> Step<()> {
        let installed = decision.installed.as_ref().map(|installed| &installed.snapshot);
        let base = self.facts.recall(installed.and_then(|installed| installed.content))?;
        let base = base.and_then(|reading| reading.inventory());
        decision.candidate =
            Some(view::candidate(seen.snapshot, seen.reading.as_deref().ok(), self.intent, base, &self.facts.limits));
        Ok(())
    }

    fn relock(&self, snapshot: Snapshot, decision: &mut Decision) {
        decision.lock = Some(Lock {
            snapshot,
            reference: self.reference(),
            spec_pins: self.spec_pins(),
            acceptance: self.intent.accepted,
        });
    }

    /// The lock, unless the source, the ref or the pins have changed since.
    fn lock(&self) -> Option<&Lock> {
        self.before.lock.as_ref().filter(|lock| {
            lock.snapshot.source == self.wanted.source
                && lock.reference == self.reference()
                && lock.spec_pins == self.spec_pins()
        })
    }

    fn reference(&self) -> Option<String> {
        let reference = &self.wanted.reference;
        (*reference != Default::default()).then(|| text::escape(&reference.to_string()).into_owned())
    }

    fn spec_pins(&self) -> Option<Digest> {
        (!self.wanted.pins.is_empty()).then(|| Digest::of_json(&serde_json::json!(self.wanted.pins)))
    }

    fn polls(&self) -> bool {
        self.facts.poll && !self.intent.suspend
    }

    /// Whether its artifacts are in the store, and are the ones that the spec asks for.
    fn is_current(&self, installed: &Installed) -> bool {
        let is_stored = self.facts.has_tree && self.facts.has_artifacts;
        let built = installed.snapshot.content.and_then(|content| self.facts.built.get(&content)?.as_ref().ok());
        installed.recipe == self.intent.recipe && built.map_or(is_stored, |built| *built == installed.artifacts)
    }

    fn judge<'s>(&self, seen: &'s Seen) -> Result<&'s Findings, Failure> {
        let findings = seen.reading.as_ref().map_err(Clone::clone)?.convertible()?;
        self.intent.rules.on_revision(self.intent, &seen.snapshot, findings)?;
        refusal::verdict(findings, self.intent.accepted, &seen.snapshot, self.wanted, &self.facts.limits)
            .map(|()| findings)
    }
}

fn suspended() -> Failure {
    Failure::new(Reason::Suspended, "spec.suspend is set, so nothing is fetched or installed; unset it to go on")
}

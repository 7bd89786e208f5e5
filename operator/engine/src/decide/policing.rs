//! Policy's part of the serving law.
//!
//! What a policy denies is withheld, not forgotten. The rest of a decision treats it as installed, so it comes
//! back as it was when the policy goes, even if the spec is suspended or has moved on.

use std::collections::BTreeSet;

use plugate_api::{Commit, Installed, Reason, Snapshot, Status, Traced};

use super::{Decision, Facts, Need, Step, Update};
use crate::policy::{Barred, commits};
use crate::{Failure, Intent};

pub(super) struct Police<'a> {
    pub intent: &'a Intent,
    pub before: &'a Status,
    pub facts: &'a Facts,
}

impl Police<'_> {
    /// The last step of a decision.
    pub fn enforce(&self, decision: &mut Decision) -> Step<()> {
        if let Some(installed) = decision.installed.clone() {
            match self.verdict(&installed)? {
                Ok(()) => self.trace_for_importers(&installed.snapshot, decision)?,
                Err(Barred::Denied(denial)) => self.withhold(denial.into(), decision),
                Err(Barred::Unchecked(failure)) => {
                    let is_outage = self.facts.is_outage && failure.reason == Reason::StorageFailed;
                    let failure = if is_outage { Failure::outage() } else { failure };
                    // A first check that is merely slow takes nothing away, nor does an outage, in which the
                    // server cannot check either, and so does not serve.
                    if failure.reason != Reason::Progressing && !is_outage || self.before.withheld.is_some() {
                        decision.withheld = decision.installed.take();
                    }
                    match &decision.ready {
                        Ok(()) => decision.ready = Err(failure),
                        // A stall must not end the retries.
                        Err(other) if failure.retries() && !other.retries() => {
                            decision.update = Update::Unknown(failure)
                        }
                        Err(_) => {}
                    }
                }
            }
        }
        let kept = decision.installed.iter().chain(&decision.withheld).map(|it| &it.snapshot);
        let shown = decision.candidate.iter().map(|it| &it.snapshot).chain(decision.lock.iter().map(|it| &it.snapshot));
        let named: BTreeSet<_> = kept.chain(shown).flat_map(commits).collect();
        let traced = |commit| Some(Traced { reachable: self.known(&commit)?, commit });
        decision.commits = named.into_iter().filter_map(traced).collect();
        Ok(())
    }

    fn verdict(&self, installed: &Installed) -> Step<Result<(), Barred>> {
        let rules = &self.intent.rules;
        let mut verdict = rules.on_record(self.intent, installed).map_err(Barred::from);
        if verdict.is_ok() && rules.need_findings() {
            verdict = rules.on_stored(installed, self.facts.recall(installed.snapshot.content)?.map(AsRef::as_ref));
        }
        if verdict.is_ok() { self.on_history(&installed.snapshot) } else { Ok(verdict) }
    }

    fn withhold(&self, denial: Failure, decision: &mut Decision) {
        decision.withheld = decision.installed.take();
        decision.ready = Err(match decision.ready.clone() {
            // Flux would take a stall for the verdict on the spec that is being fetched.
            Err(slow) if slow.reason == Reason::Progressing && self.before.withheld.is_some() => slow,
            Err(failure) if failure.retries() => {
                decision.update = Update::Unknown(failure);
                denial
            }
            // It may hold the lines that accept the way out.
            Err(refusal) if refusal != denial => Failure { message: format!("{denial}\nAlso, {refusal}"), ..denial },
            _ => denial,
        });
    }

    /// Where sources are limited, each commit must be on a branch or tag of its repository.
    pub fn on_history(&self, snapshot: &Snapshot) -> Step<Result<(), Barred>> {
        let rules = &self.intent.rules;
        for commit in if rules.limit_sources() { commits(snapshot) } else { Vec::new() } {
            match self.is_reachable(snapshot, &commit)? {
                Ok(true) => {}
                Ok(false) => return Ok(rules.on_stray(&commit).map_err(Barred::from)),
                Err(failure) => return Ok(Err(Barred::Unchecked(failure))),
            }
        }
        Ok(Ok(()))
    }

    /// A namespace that imports has no credentials to ask with, so the answer must be in this status.
    fn trace_for_importers(&self, snapshot: &Snapshot, decision: &mut Decision) -> Step<()> {
        for commit in if self.intent.rules.trace(self.intent) { commits(snapshot) } else { Vec::new() } {
            if let Err(failure) = self.is_reachable(snapshot, &commit)?
                && failure.retries()
            {
                decision.update = Update::Unknown(failure);
            }
        }
        Ok(())
    }

    /// A yes holds for good. A no is asked again by a poll, since the commit may have been merged.
    fn is_reachable(&self, snapshot: &Snapshot, commit: &Commit) -> Step<Result<bool, Failure>> {
        let obstacle = match &self.intent.wanted {
            Err(invalid) => Some(invalid.clone()),
            Ok(_) => self.intent.suspend.then(|| {
                let cause = format!("a PluginPolicy needs {} to be on a branch or tag", commit.id);
                Failure::new(Reason::Suspended, format!("{cause}, and spec.suspend forbids asking; unset it to go on"))
            }),
        };
        match (self.before.is_reachable(commit), obstacle) {
            (Some(known), obstacle) if known || !self.facts.poll || obstacle.is_some() => Ok(Ok(known)),
            (_, Some(obstacle)) => Ok(Err(obstacle)),
            (known, None) => {
                let ask = || Need::Trace(snapshot.clone().into(), commit.clone());
                Ok(self.facts.traced.get(commit).ok_or_else(ask)?.clone().or_else(|failure| known.ok_or(failure)))
            }
        }
    }

    fn known(&self, commit: &Commit) -> Option<bool> {
        self.facts.traced.get(commit).and_then(|answer| answer.clone().ok()).or(self.before.is_reachable(commit))
    }
}

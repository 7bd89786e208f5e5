//! Which revision a spec stands for while it is not the installed one.

use plugate_api::{Reason, Snapshot};
use plugate_core::text;
use plugate_sources::Revision;

use super::revisions::{Seen, id_of, name_of, spelled};
use super::{Case, Decision, Step, Update};
use crate::Failure;

/// The revision to install or refuse.
struct Choice {
    seen: Seen,
    /// What the ref stays locked to if it is refused, where that is an older revision.
    lock: Option<Snapshot>,
}

impl Case<'_> {
    pub(super) fn choose(&self, decision: &mut Decision) -> Step<()> {
        let Choice { seen, lock } = match self.choice(decision)? {
            Ok(choice) => choice,
            // A failure to fetch changes nothing: the lock and the candidate wait for the next try.
            Err(failure) => {
                decision.ready = Err(failure);
                return Ok(());
            }
        };
        decision.ready = self.install(&seen, decision)?;
        let Err(failure) = &decision.ready else {
            self.relock(seen.snapshot, decision);
            return Ok(());
        };
        let lock = lock.unwrap_or_else(|| seen.snapshot.clone());
        if lock.content != seen.snapshot.content && decision.update == Update::None && !failure.retries() {
            decision.update =
                Update::Available(format!("the candidate is newer than {}, which was read first", lock.revision));
        }
        self.relock(lock, decision);
        self.show(seen, decision)
    }

    /// Names and floating packages are resolved once. An acceptance is held against what status has shown
    /// before the source is asked again, so that what moves during a review spoils nothing.
    fn choice(&self, decision: &mut Decision) -> Step<Result<Choice, Failure>> {
        let (accepted, reference) = (self.intent.accepted, &self.wanted.reference);
        let is_new_acceptance =
            accepted.is_some() && accepted != self.before.lock.as_ref().and_then(|lock| lock.acceptance);
        let pinned = reference.id.clone().map(|id| Revision { name: reference.name.clone(), id });

        let mut known = Vec::new();
        for snapshot in self.shown(is_new_acceptance) {
            let revision = pinned.as_ref().map_or_else(|| snapshot.revision.clone(), spelled);
            match self.read(Snapshot { revision, ..snapshot.clone() })?.answered() {
                Ok(seen) if self.judge(&seen).is_ok() => return Ok(Ok(Choice { seen, lock: None })),
                Ok(seen) => known.push(seen),
                // A branch may have been rewritten under a revision that was never installed.
                Err(failure) if failure.reason == Reason::RevisionUnavailable && pinned.is_none() => {}
                Err(failure) => return Ok(Err(failure)),
            }
        }
        // A locked revision that is no plugin has nothing that anyone could accept later.
        let is_reviewable = |lock: &Snapshot| {
            let mut readings = known.iter().filter_map(|seen| seen.reading.as_ref().ok());
            readings.any(|reading| Some(reading.content) == lock.content && reading.convertible().is_ok())
        };
        let lock = self.lock().map(|lock| lock.snapshot.clone()).filter(is_reviewable);
        let shown = known.into_iter().next().filter(|_| self.lock().is_some() || pinned.is_some());
        let polls = self.polls() && pinned.is_none();
        if let Some(seen) = shown.clone().filter(|_| !is_new_acceptance && !polls) {
            return Ok(Ok(Choice { seen, lock }));
        }

        let floating = shown.as_ref().map(|shown| shown.snapshot.pins.clone()).unwrap_or_default();
        let newest = match pinned.map_or_else(|| self.head(), |revision| Ok(Ok(revision)))? {
            Ok(revision) => self.newest(&revision, &floating, &self.wanted.pins)?,
            Err(failure) => Err(failure),
        };
        let newest = match newest {
            Ok(snapshot) => self.read(snapshot)?.answered(),
            Err(failure) => Err(failure),
        };
        Ok(match (newest, shown) {
            (Ok(newest), Some(shown)) if self.judge(&newest).is_err() => {
                let is_news = polls && newest.snapshot.content != shown.snapshot.content || shown.reading.is_err();
                Ok(Choice { seen: if is_news { newest } else { shown }, lock })
            }
            (Err(failure), Some(seen)) if !is_new_acceptance => {
                decision.update = Update::Unknown(failure);
                Ok(Choice { seen, lock })
            }
            (newest, _) => newest.map(|seen| Choice { seen, lock: None }),
        })
    }

    /// The revisions in status that the spec may stand for, the likeliest first.
    fn shown(&self, is_new_acceptance: bool) -> Vec<&Snapshot> {
        let installed = self.before.kept().map(|installed| &installed.snapshot);
        let candidate = self.before.candidate.as_ref().map(|candidate| &candidate.snapshot);
        let lock = self.before.lock.as_ref().map(|lock| &lock.snapshot);
        let mut shown = match (self.lock(), &self.wanted.reference.id) {
            // An update that was only on offer does not take the place of a revision that is withdrawn.
            (Some(_), _) if lock == installed && !is_new_acceptance => vec![lock],
            (Some(_), _) => vec![candidate, lock],
            (None, Some(_)) if is_new_acceptance => vec![candidate, lock, installed],
            (None, Some(_)) => vec![installed, lock, candidate],
            (None, None) => vec![candidate.filter(|_| is_new_acceptance)],
        };
        shown.dedup();
        shown.into_iter().flatten().filter(|snapshot| self.allows(snapshot)).collect()
    }

    /// Whether the source, the ref and the pins could have led to this revision.
    fn allows(&self, snapshot: &Snapshot) -> bool {
        let (reference, pins) = (&self.wanted.reference, &self.wanted.pins);
        let fits_ref = match (&reference.id, &reference.name) {
            (Some(id), _) => id_of(snapshot) == id,
            _ if self.lock().is_some() => true,
            (None, Some(name)) => name_of(snapshot) == Some(&text::escape(name)),
            // Only an empty ref is known to have led to the remote's HEAD.
            (None, None) => self.before.lock.as_ref().is_some_and(|lock| lock.reference.is_none()),
        };
        let fits_pins = snapshot.pins.iter().all(|(key, pin)| pins.get(key).is_none_or(|wanted| wanted == pin));
        snapshot.source == self.wanted.source && fits_ref && fits_pins
    }
}

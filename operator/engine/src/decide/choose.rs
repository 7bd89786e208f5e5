//! Which revision a spec stands for while it is not the installed one.

use plugate_api::{Reason, Snapshot};
use plugate_core::text;
use plugate_sources::Revision;

use super::{Case, Decision, Seen, Step, Update, name_of};
use crate::Failure;

/// The revision to install or refuse, and the one that the ref stays locked to if it is refused.
struct Choice {
    seen: Seen,
    lock: Snapshot,
}

impl From<Seen> for Choice {
    fn from(seen: Seen) -> Self {
        Self { lock: seen.snapshot.clone(), seen }
    }
}

impl Case<'_> {
    pub(super) fn choose(&self, decision: &mut Decision) -> Step<()> {
        let reference = &self.wanted.reference;
        let choice = match reference.id.clone() {
            Some(id) => Ok(self.read(self.snapshot(&Revision { name: reference.name.clone(), id }))?.into()),
            None => self.choose_by_name(decision)?,
        };
        let choice = choice.and_then(|choice: Choice| match &choice.seen.reading {
            Err(failure) if is_no_answer(failure) => Err(failure.clone()),
            _ => Ok(choice),
        });
        let Choice { seen, lock } = match choice {
            Ok(choice) => choice,
            // A failure to fetch changes nothing: the lock and the candidate wait for the next try.
            Err(failure) => {
                decision.ready = Err(failure);
                return Ok(());
            }
        };
        decision.ready = self.install(&seen, decision)?;
        if decision.ready.is_ok() {
            self.relock(seen.snapshot, decision);
            return Ok(());
        }
        if lock.content != seen.snapshot.content && decision.update == Update::None {
            decision.update = Update::Available(format!(
                "the candidate is now {}, which is newer than {}",
                seen.snapshot.revision, lock.revision
            ));
        }
        self.relock(lock, decision);
        self.show(seen, decision)
    }

    /// A bare name is resolved once. An acceptance is held against the revisions that status has shown
    /// before the source is asked again, so that a branch that moves during a review spoils nothing.
    fn choose_by_name(&self, decision: &mut Decision) -> Step<Result<Choice, Failure>> {
        let accepted = self.intent.accepted;
        let is_new_acceptance =
            accepted.is_some() && accepted != self.before.lock.as_ref().and_then(|lock| lock.acceptance);
        let lock = self.lock().map(|lock| &lock.snapshot);
        // An update that was only on offer does not take the place of a revision that is withdrawn.
        let was_installed =
            lock.is_some() && lock == self.before.installed.as_ref().map(|installed| &installed.snapshot);
        let candidate =
            self.before.candidate.as_ref().map(|candidate| &candidate.snapshot).filter(|shown| match lock {
                Some(_) => is_new_acceptance || !was_installed,
                None => is_new_acceptance && self.allows(shown),
            });

        let mut known = Vec::new();
        for snapshot in candidate.into_iter().chain(lock) {
            let seen = self.read(snapshot.clone())?;
            match self.judge(&seen) {
                Ok(_) => return Ok(Ok(seen.into())),
                Err(failure) if is_no_answer(&failure) && failure.reason != Reason::RevisionUnavailable => {
                    return Ok(Err(failure));
                }
                Err(_) => known.push(seen),
            }
        }
        // A locked revision that is no plugin, or is gone, has nothing that anyone could accept later.
        let is_reviewable = |seen: &&Seen| seen.reading.as_ref().is_ok_and(|reading| reading.convertible().is_ok());
        let kept = known.last().filter(is_reviewable).and(lock);
        let showing = |seen: Seen| Choice { lock: kept.unwrap_or(&seen.snapshot).clone(), seen };
        let shown = lock.and(known.into_iter().next());

        let head = match &shown {
            Some(shown) if !is_new_acceptance && !self.polls() => return Ok(Ok(showing(shown.clone()))),
            _ => self.head()?,
        };
        let head = match head {
            Ok(head) => Ok(self.read(self.snapshot(&head))?),
            Err(failure) => Err(failure),
        };
        Ok(match (head, shown) {
            (head, None) => head.map(Choice::from),
            (Ok(head), _) if self.judge(&head).is_ok() => Ok(head.into()),
            (Ok(Seen { reading: Err(failure), .. }) | Err(failure), Some(shown)) if is_no_answer(&failure) => {
                if is_new_acceptance {
                    return Ok(Err(failure));
                }
                decision.update = Update::Unknown(failure);
                Ok(showing(shown))
            }
            (Ok(head), Some(shown)) => {
                let is_news = self.polls()
                    && (head.snapshot.content != shown.snapshot.content || head.snapshot.content.is_none());
                Ok(showing(if is_news || shown.reading.is_err() { head } else { shown }))
            }
            (Err(failure), Some(_)) => Err(failure),
        })
    }

    /// Whether the ref's bare name could have led to this revision.
    fn allows(&self, snapshot: &Snapshot) -> bool {
        let name = self.wanted.reference.name.as_deref().map(text::escape);
        snapshot.source == self.wanted.source && name.as_deref() == name_of(snapshot)
    }
}

/// Whether the failure says nothing about the revision itself.
fn is_no_answer(failure: &Failure) -> bool {
    failure.retries() || matches!(failure.reason, Reason::Suspended | Reason::PolicyDenied)
}

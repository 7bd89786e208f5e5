//! What is newer than the installed revision: shown as the candidate, or under `Follow` installed.

use plugate_api::{ConditionStatus, ConditionType, Pins, Snapshot};

use super::revisions::{Seen, is_same_commit, name_of};
use super::{Case, Decision, Step, Update};
use crate::{Failure, refusal};

impl Case<'_> {
    pub(super) fn look_ahead(&self, decision: &mut Decision) -> Step<()> {
        decision.candidate = None;
        let (reference, source) = (&self.wanted.reference, &self.wanted.source);
        // These have no name to write before a digest.
        let is_nameless =
            [&source.archive, &source.config_map, &source.folder, &source.flux].iter().any(|it| it.is_some());
        let watches = reference.id.is_none() || reference.name.is_some() || is_nameless;
        let installed = decision.installed.as_ref().filter(|_| watches).map(|installed| installed.snapshot.clone());
        let Some(installed) = installed else { return Ok(()) };

        let polled = if self.polls() { Some(self.poll(&installed)?) } else { None };
        if let Some(failure) = polled.as_ref().map_or_else(|| self.last_refusal(), |it| it.as_ref().err().cloned()) {
            decision.update = Update::Unknown(failure);
        }
        let newer = match polled {
            Some(Ok(newer)) => newer,
            _ => self.shown_update(&installed).map(|shown| self.read(shown)).transpose()?,
        };
        // Most commits to a repository of many plugins leave this one alone.
        let Some(newer) = newer.filter(|newer| newer.snapshot.content != installed.content) else { return Ok(()) };

        let revision = &newer.snapshot.revision;
        let refused = |failure: Failure| match failure.retries() {
            true => Update::Unknown(failure),
            false => Update::Available(format!("{revision} is on offer, and is not installed: {failure}")),
        };
        let update = match self.judge(&newer) {
            Ok(_) if self.wanted.follow => match self.install(&newer, decision)? {
                Ok(()) => {
                    self.relock(newer.snapshot, decision);
                    return Ok(());
                }
                Err(failure) => refused(failure),
            },
            Ok(findings) => {
                let lines = refusal::lines_to_commit(findings.inventory.digest, &newer.snapshot, self.wanted);
                Update::Available(format!(
                    "{revision} has the accepted inventory. To install it, set these lines under spec:\n{lines}"
                ))
            }
            Err(failure) => refused(failure),
        };
        if decision.update == Update::None {
            decision.update = update;
        }
        self.show(newer, decision)
    }

    /// The newest revision, unless it is the installed one.
    fn poll(&self, installed: &Snapshot) -> Step<Result<Option<Seen>, Failure>> {
        // Like a commit in the ref, a pin says what to install, and hides no newer release.
        let held = if self.wanted.follow { &self.wanted.pins } else { &Pins::new() };
        let newest = match self.head()? {
            Ok(head) => self.newest(&head, &installed.pins, held)?,
            Err(failure) => Err(failure),
        };
        Ok(match newest {
            Ok(newest) if newest.content == installed.content => Ok(None),
            Ok(newest) => self.read(newest)?.answered().map(Some),
            Err(failure) => Err(failure),
        })
    }

    /// Why the last poll was turned away. It is not tried again at once, so it stands until the next one.
    fn last_refusal(&self) -> Option<Failure> {
        let last = self.before.condition(ConditionType::UpdateAvailable)?;
        let stands = last.status == ConditionStatus::Unknown && !last.reason.retries() && self.lock().is_some();
        stands.then(|| Failure { reason: last.reason, message: last.message.clone() })
    }

    /// The update that status shows, if it is still ahead of what is installed.
    fn shown_update(&self, installed: &Snapshot) -> Option<Snapshot> {
        let (lock, shown) = (&self.before.lock.as_ref()?.snapshot, &self.before.candidate.as_ref()?.snapshot);
        let is_ahead = is_same_commit(lock, installed) && lock.content == installed.content;
        (is_ahead && shown.source == installed.source && name_of(shown) == name_of(installed)).then(|| shown.clone())
    }
}

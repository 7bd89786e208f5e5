//! Policy's verdict on what a status names as installed, for a server that cannot wait for the next status.

use moka::future::Cache;
use plugate_api::{Installed, Reason, Status};
use plugate_core::Digest;

use crate::pipeline::{ENTRIES, IDLE, once};
use crate::policy::{Barred, Rules, commits};
use crate::{Engine, Failure, Intent};

/// By tree, recipe, inventory and rules. Every request for a set asks for the verdict on each member.
pub(crate) struct Verdicts(Cache<[Option<Digest>; 4], Result<(), Barred>>);

impl Default for Verdicts {
    fn default() -> Self {
        Self(Cache::builder().name("verdicts").max_capacity(ENTRIES).time_to_idle(IDLE).build())
    }
}

impl Engine {
    /// `rules` are those of the install's namespace, or of one that imports it. It needs no network.
    pub async fn permits(
        &self,
        rules: &Rules,
        intent: &Intent,
        status: &Status,
        installed: &Installed,
    ) -> Result<(), Barred> {
        if rules.are_none() {
            return Ok(());
        }
        rules.on_record(intent, installed)?;
        if rules.need_findings() {
            let content = installed.snapshot.content;
            let key = [content, Some(intent.recipe), Some(installed.inventory.digest), Some(rules.id)];
            let check = async {
                let reading = match content {
                    Some(content) => match self.recall(content, intent).await {
                        Err(failure) if failure.is_outage() => return Err(Barred::Unchecked(failure)),
                        recalled => recalled.ok(),
                    },
                    None => None,
                };
                match rules.on_stored(installed, reading.as_deref()) {
                    Err(lost) if reading.is_none() => Err(lost),
                    lasting => Ok(lasting),
                }
            };
            once(&self.verdicts.0, key, check).await??;
        }
        for commit in if rules.limit_sources() { commits(&installed.snapshot) } else { Vec::new() } {
            match status.is_reachable(&commit) {
                Some(true) => {}
                Some(false) => rules.on_stray(&commit)?,
                // The policy is new, and the answer is on its way.
                None if !intent.suspend && intent.wanted.is_ok() && !status.is_retrying() => {}
                None => {
                    let cause = "it is not known whether its commit is on a branch or tag";
                    return Err(Barred::Unchecked(Failure::new(Reason::PolicyDenied, cause)));
                }
            }
        }
        Ok(())
    }
}

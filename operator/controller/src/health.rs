//! Whether the watches are alive. A replica that may have missed a withdrawal must not go on as if it had not.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::Operator;

/// A restart is asked for only after this many watch timeouts, since it does not mend an API server that is away.
const TIMEOUTS_TO_RESTART: u32 = 5;

/// What the death of a watch means for the process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The serving law rests on it.
    Always,
    /// A tenant can start it in a cluster that forbids it. Until its first list, what rests on it is refused.
    OnceListed,
    /// It only hastens what a poll would find.
    Never,
}

/// The signs of life of one watch.
pub(crate) struct Pulse {
    need: Need,
    started: Instant,
    last: Mutex<Option<Instant>>,
}

impl Pulse {
    fn last(&self) -> MutexGuard<'_, Option<Instant>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn beat(&self) {
        *self.last() = Some(Instant::now());
    }

    pub fn silence(&self) -> Duration {
        self.last().unwrap_or(self.started).elapsed()
    }

    fn is_vital(&self) -> bool {
        self.need == Need::Always || self.need == Need::OnceListed && self.last().is_some()
    }
}

/// By the resource's plural, and the namespace if only one is watched.
type Pulses = BTreeMap<(String, Option<String>), Arc<Pulse>>;

pub(crate) struct Health {
    /// A watch that has been silent or failing for this long is dead.
    pub timeout: Duration,
    pulses: Mutex<Pulses>,
}

impl Health {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, pulses: Mutex::default() }
    }

    fn pulses(&self) -> MutexGuard<'_, Pulses> {
        self.pulses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn pulse(&self, resource: &str, namespace: Option<&str>, need: Need) -> Arc<Pulse> {
        let new = || Arc::new(Pulse { need, started: Instant::now(), last: Mutex::default() });
        self.pulses().entry((resource.to_owned(), namespace.map(String::from))).or_insert_with(new).clone()
    }

    /// Each watch's resource, whether serving rests on it, and how long it has been silent.
    pub fn silences(&self) -> Vec<(String, bool, Duration)> {
        let row =
            |((resource, _), pulse): (&(String, _), &Arc<Pulse>)| (resource.clone(), pulse.is_vital(), pulse.silence());
        self.pulses().iter().map(row).collect()
    }

    fn heard_within(&self, limit: Duration) -> Result<(), String> {
        match self.pulses().iter().find(|(_, pulse)| pulse.is_vital() && pulse.silence() > limit) {
            Some(((resource, _), pulse)) => Err(format!(
                "the watch of {resource} has been dead for {} s; the operator's log says why",
                pulse.silence().as_secs()
            )),
            None => Ok(()),
        }
    }

    /// Whether what this process knows is recent enough to serve from and to act on.
    pub fn current(&self) -> Result<(), String> {
        self.heard_within(self.timeout)
    }

    /// `/healthz`
    pub fn live(&self) -> Result<(), String> {
        self.heard_within(self.timeout.saturating_mul(TIMEOUTS_TO_RESTART))
    }
}

impl Operator {
    /// `/readyz`
    pub(crate) fn ready(&self) -> Result<(), String> {
        let is_heard = self.health.pulses().values().all(|pulse| pulse.need != Need::Always || pulse.last().is_some());
        match is_heard && self.registry.is_synced() && self.policies.borrow().is_some() {
            true => self.health.current(),
            false => Err("the PluginInstalls, PluginSets and PluginPolicies are not listed yet".into()),
        }
    }
}

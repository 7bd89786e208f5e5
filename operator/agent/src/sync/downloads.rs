//! The artifacts that are on their way.

use std::future::pending;
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};
use tokio::time::Instant;

use super::RETRY;
use super::archive::Artifact;
use super::keeper::Keeper;
use super::server::Server;

/// How long a withdrawal waits for the downloads that came with it, so that an update is one swap.
const GRACE: Duration = Duration::from_secs(2);
const DOWNLOADS: usize = 16;

#[derive(Default)]
pub(super) struct Downloads<'a> {
    running: Option<LocalBoxStream<'a, Result<Artifact>>>,
    /// When the last attempt at this index ended.
    ended: Option<Instant>,
    pub awaited_since: Option<Instant>,
    pub trouble: Option<String>,
}

impl<'a> Downloads<'a> {
    /// A run of changes must not put off a withdrawal, so the time already waited still counts.
    pub fn cancel(&mut self) {
        *self = Self { awaited_since: self.awaited_since, ..Self::default() };
    }

    pub fn start(&mut self, server: &'a Server, keeper: &Keeper, may_retry: bool) {
        if self.running.is_some() {
            return;
        }
        let missing = keeper.missing();
        if missing.is_empty() {
            self.trouble = None;
        } else if self.ended.is_none_or(|ended| may_retry && ended.elapsed() >= RETRY) {
            let each = stream::iter(missing).map(|member| server.artifact(member));
            self.running = Some(each.buffer_unordered(DOWNLOADS).boxed_local());
            self.awaited_since.get_or_insert_with(Instant::now);
        }
    }

    pub fn should_be_awaited(&self, is_watching: bool) -> bool {
        self.running.is_some() && (!is_watching || self.awaited_since.is_some_and(|since| since.elapsed() < GRACE))
    }

    /// `None` when the last has arrived, and after that nothing until the next start.
    pub async fn next(&mut self) -> Option<Result<Artifact>> {
        let Some(running) = &mut self.running else { return pending().await };
        let arrival = running.next().await;
        if arrival.is_none() {
            (self.running, self.ended) = (None, Some(Instant::now()));
        }
        arrival
    }
}

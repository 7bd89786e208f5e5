//! Leaves a host alone for as long as its `Retry-After` asks.

use std::time::{Duration, SystemTime};

use jiff::{Timestamp, Unit};
use moka::future::Cache;
use plugate_core::Digest;
use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use tokio::time::{Instant, sleep};

use super::{Deadline, Hop, host_of};
use crate::Error;
use crate::ErrorKind::FetchFailed;

const HOSTS: u64 = 10_000;
/// A longer wait would hold a worker that others need.
const SHORT: Duration = Duration::from_secs(10);
/// One wrong header must not stop every install from a host for a day.
const LONGEST: Duration = Duration::from_mins(15);

/// Hosts count requests by account, so one that has used up its own holds up no other. And a tenant's
/// proxy could answer in any host's name, so what comes through it binds only its users.
type Key = (url::Origin, Digest, Option<Digest>);

pub(super) struct Pauses(Cache<Key, Instant>);

impl Pauses {
    pub fn new() -> Self {
        Self(Cache::builder().max_capacity(HOSTS).time_to_live(LONGEST).build())
    }

    /// Returns when the host may be asked, or fails at once if that is too far off.
    pub async fn wait(&self, hop: &Hop, deadline: Deadline) -> Result<(), Error> {
        while let Some(end) = self.0.get(&key(hop)).await.filter(|end| *end > Instant::now()) {
            let left = end.saturating_duration_since(Instant::now());
            if left > SHORT || left >= deadline.left() {
                let until = Timestamp::now() + left;
                return Err(FetchFailed.because(format!(
                    "{} is busy or limits requests, and asked for none until {}; try again then",
                    host_of(&hop.url),
                    until.round(Unit::Second).unwrap_or(until)
                )));
            }
            sleep(left).await;
        }
        Ok(())
    }

    /// Whether the response asks for a pause.
    pub async fn note(&self, hop: &Hop, response: &Response) -> bool {
        let Some(pause) = asked(response) else { return false };
        let end = Instant::now() + pause.min(LONGEST);
        self.0.entry(key(hop)).and_upsert_with(async |known| known.map_or(end, |known| end.max(*known.value()))).await;
        true
    }
}

fn key(hop: &Hop) -> Key {
    (hop.url.origin(), hop.credentials.account(), hop.credentials.proxy().map(|proxy| proxy.digest))
}

fn asked(response: &Response) -> Option<Duration> {
    // GitHub's rate limits answer 403 too.
    if !matches!(response.status().as_u16(), 403 | 429 | 503) {
        return None;
    }
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}

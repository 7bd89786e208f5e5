//! Taking, renewing and giving up a Lease, by client-go's protocol.
//!
//! Every write names the version that it read, so of two that race, one fails. A Lease has expired when this
//! process has seen it unchanged for its duration, so the machines' clocks need not agree.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::time::Instant;

use crate::{DnsLabel, Shard};

pub struct Election {
    /// By default the client's own.
    pub namespace: Option<DnsLabel>,
    /// How long the others wait for a leader that does not renew.
    pub duration: Duration,
    /// Starts the holder's identity, so that a person can tell which pod leads.
    pub host: String,
}

/// What came of one try.
pub(crate) struct Attempt {
    pub is_held: bool,
    /// When another holder last said that it was at work, by its own clock.
    pub other_renewed: Option<Timestamp>,
}

pub(crate) struct Candidate {
    api: Api<Lease>,
    name: String,
    identity: String,
    pub duration: Duration,
    /// The Lease as it was last read, and since when it has been so.
    seen: (LeaseSpec, Instant),
}

impl Candidate {
    pub fn new(client: &Client, shard: &Shard, Election { namespace, duration, host }: Election) -> Self {
        let namespace = namespace.map_or_else(|| client.default_namespace().to_owned(), |it| it.to_string());
        Self {
            api: Api::namespaced(client.clone(), &namespace),
            name: shard.0.as_ref().map_or("plugate".into(), |shard| format!("plugate-{shard}")),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            duration,
            seen: (LeaseSpec::default(), Instant::now()),
        }
    }

    pub async fn try_to_hold(&mut self) -> kube::Result<Attempt> {
        let found = self.api.get_opt(&self.name).await?;
        // Deleting a Lease does not tell its holder to stop, so what was last seen of it still counts.
        if let Some(spec) = found.as_ref().map(|lease| lease.spec.clone().unwrap_or_default())
            && spec != self.seen.0
        {
            self.seen = (spec, Instant::now());
        }
        let (before, since) = &self.seen;
        let holder = before.holder_identity.as_deref().filter(|holder| !holder.is_empty());
        let is_renewal = holder == Some(self.identity.as_str());
        let other_renewed = before.renew_time.as_ref().filter(|_| !is_renewal).map(|time| time.0);
        let promised = before.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
        if holder.is_some() && !is_renewal && since.elapsed() < promised.map_or(self.duration, Duration::from_secs) {
            return Ok(Attempt { is_held: false, other_renewed });
        }
        let now = Some(MicroTime(Timestamp::now()));
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(self.duration.as_secs().try_into().unwrap_or(i32::MAX)),
            acquire_time: if is_renewal { before.acquire_time.clone() } else { now.clone() },
            renew_time: now,
            lease_transitions: Some(before.lease_transitions.map_or(0, |it| it.saturating_add((!is_renewal).into()))),
            ..LeaseSpec::default()
        });
        let written = match found {
            Some(lease) => self.api.replace(&self.name, &PostParams::default(), &Lease { spec, ..lease }).await,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&PostParams::default(), &Lease { metadata, spec }).await
            }
        };
        match written {
            Ok(lease) => {
                self.seen = (lease.spec.unwrap_or_default(), Instant::now());
                Ok(Attempt { is_held: true, other_renewed })
            }
            Err(kube::Error::Api(refusal)) if refusal.code == 409 => Ok(Attempt { is_held: false, other_renewed }),
            Err(error) => Err(error),
        }
    }

    /// Lets the next one take over without waiting. `ended` is when this process stopped its work.
    pub async fn release(&self, ended: Timestamp) -> kube::Result<()> {
        let Some(mut lease) = self.api.get_opt(&self.name).await? else { return Ok(()) };
        if let Some(spec) = lease.spec.as_mut().filter(|spec| spec.holder_identity.as_ref() == Some(&self.identity)) {
            (spec.holder_identity, spec.renew_time) = (None, Some(MicroTime(ended)));
            self.api.replace(&self.name, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }
}

//! Keeping each set's status in step with what it delivers.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use plugate_api::{Condition, Reason, SetMember, SetStatus, SetSummary};
use plugate_core::text;
use plugate_engine::{Failure, readiness};

use super::{Delivery, Member, delivery, next_change};
use crate::Operator;
use crate::object::Set;

const RETRY: Duration = Duration::from_secs(2);
/// With these, a status stays near 64 KiB. The CRD's descriptions name them.
const MEMBERS: usize = 150;
const HELD_BACK: usize = 40;
const SECRETS: usize = 100;
const PROXIED: usize = 8;

pub(super) async fn run(operator: &Operator) {
    let mut changed = operator.changed.subscribe();
    loop {
        let mut sets = operator.sets.all();
        sets.retain(|set| operator.shard.owns(&set.metadata));
        let settled = join_all(sets.iter().map(|set| report(operator, set))).await;
        tokio::select! {
            () = next_change(&mut changed) => {}
            () = tokio::time::sleep(RETRY), if settled.contains(&false) => {}
        }
    }
}

/// Returns whether nothing is left to try again.
async fn report(operator: &Operator, set: &Set) -> bool {
    let name = set.name();
    let delivered = async { delivery::of(operator, &name.namespace, set.readable_spec()?).await }.await;
    let retries = delivered.as_ref().is_err_and(Failure::retries);
    // A restart would otherwise write every status twice, to say that it is still listing.
    if delivered.as_ref().is_err_and(|failure| failure.reason == Reason::Progressing)
        && set.status.observed_generation == set.generation()
    {
        return false;
    }
    let mut status = match &delivered {
        Ok(delivery) => status(delivery, set.generation()),
        Err(failure) => SetStatus { conditions: readiness(Err(failure), set.generation()), ..set.status.clone() },
    };
    status.observed_generation = if retries { set.status.observed_generation } else { set.generation() };
    status.url = Some(format!("{}/sets/{name}", operator.engine.base_url));
    if operator.sets.registry.is_some() {
        operator.sets.publications.report(&name, &set.status, &mut status, set.generation());
    }
    Condition::date(&mut status.conditions, &set.status.conditions, Timestamp::now());
    (status == set.status || operator.write(set, status).await.is_ok()) && !retries
}

fn status(delivery: &Delivery, generation: i64) -> SetStatus {
    let (members, held_back, revision) = (delivery.members.len(), delivery.held_back.len(), delivery.revision());
    let message = format!("{members} delivered and {held_back} held back, at the revision {revision}");
    let secrets: BTreeSet<_> = delivery.members.iter().flat_map(|member| &member.secrets).collect();
    let moved = delivery.members.iter().flat_map(Member::moved);
    let gateway_secrets: BTreeSet<_> = moved.flat_map(|server| &server.secrets).collect();
    let shown = |name: &String| text::cut(&text::escape(name), 128).into_owned();
    let member = |member: &Member| SetMember {
        install: member.install.to_string(),
        plugin: member.plugin.clone(),
        revision: member.revision.clone(),
        inventory: member.inventory,
        targets: member.artifacts.keys().copied().collect(),
        proxied: member.moved().take(PROXIED).map(|server| shown(&server.name)).collect(),
    };
    SetStatus {
        conditions: readiness(Ok((Reason::Delivered, message)), generation),
        revision: Some(revision),
        summary: Some(SetSummary { members: members as i64, held_back: held_back as i64, revision: revision.short() }),
        members: delivery.members.iter().take(MEMBERS).map(member).collect(),
        held_back: delivery.held_back.iter().take(HELD_BACK).cloned().collect(),
        secrets: secrets.into_iter().take(SECRETS).cloned().collect(),
        gateway_secrets: gateway_secrets.into_iter().take(SECRETS).map(shown).collect(),
        ..SetStatus::default()
    }
}

//! Which revision of a set each syncing client holds. Tenants choose these labels, so their number is bounded.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use plugate_core::{Digest, Target};
use plugate_engine::NamespacedName;
use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

/// A client that watches asks at least once a minute.
const REMEMBERED: Duration = Duration::from_mins(10);
const PER_TENANT: usize = 200;
const IN_ALL: usize = 5_000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Client {
    pub set: NamespacedName,
    pub target: Target,
    /// Its pod, else its user.
    pub name: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Holding {
    pub revision: Digest,
    pub seen: Timestamp,
    expires: Instant,
}

#[derive(Default)]
pub(crate) struct Clients {
    by_tenant: Mutex<HashMap<String, BTreeMap<Client, Holding>>>,
    /// Requests of clients for which there was no room.
    pub untracked: Counter,
}

impl Clients {
    fn by_tenant(&self) -> MutexGuard<'_, HashMap<String, BTreeMap<Client, Holding>>> {
        self.by_tenant.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn holds(&self, client: Client, revision: Digest) {
        let mut all = self.by_tenant();
        let own = all.get(&client.set.namespace);
        let fits = own.is_some_and(|own| own.contains_key(&client))
            || own.map_or(0, BTreeMap::len) < PER_TENANT && all.values().map(BTreeMap::len).sum::<usize>() < IN_ALL;
        if fits {
            let holding = Holding { revision, seen: Timestamp::now(), expires: Instant::now() + REMEMBERED };
            all.entry(client.set.namespace.clone()).or_default().insert(client, holding);
        } else {
            self.untracked.inc();
        }
    }

    /// Forgets those that have not been heard from, and returns the others.
    pub fn at(&self, now: Instant) -> Vec<(Client, Holding)> {
        let mut all = self.by_tenant();
        all.retain(|_, own| {
            own.retain(|_, holding| holding.expires > now);
            !own.is_empty()
        });
        all.values().flatten().map(|(client, holding)| (client.clone(), *holding)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(tenant: usize, number: usize) -> Client {
        let set = NamespacedName { namespace: format!("team-{tenant}"), name: "agents".into() };
        Client { set, target: Target::ClaudeCode, name: format!("pod-{number}") }
    }

    #[test]
    fn one_tenant_cannot_crowd_out_another_and_a_known_client_keeps_its_series() {
        let (clients, new) = (Clients::default(), Digest::of("new"));
        (0..PER_TENANT + 7).for_each(|number| clients.holds(client(0, number), Digest::of("old")));
        clients.holds(client(0, 0), new);
        clients.holds(client(1, 0), new);
        let held = clients.at(Instant::now());
        assert_eq!((held.len(), clients.untracked.get()), (PER_TENANT + 1, 7));
        assert_eq!(held.iter().filter(|(_, holding)| holding.revision == new).count(), 2);
    }

    #[test]
    fn all_tenants_together_are_bounded_and_silence_makes_room() {
        let clients = Clients::default();
        (0..IN_ALL * 2).for_each(|number| clients.holds(client(number % 100, number), Digest::of("")));
        assert_eq!(clients.at(Instant::now()).len(), IN_ALL);
        assert!(clients.at(Instant::now() + REMEMBERED).is_empty());
        clients.holds(client(0, IN_ALL * 2), Digest::of(""));
        assert_eq!(clients.at(Instant::now()).len(), 1);
    }
}

//! Bounds on concurrent conversations, so that one that hangs holds up only its own repository.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;

use crate::ErrorKind::FetchFailed;
use crate::http::host_of;
use crate::limits::Limit;
use crate::workers::interrupted;
use crate::{Error, Limits};

const PER_REPOSITORY: usize = 4;
const PER_HOST: usize = 64;

pub(crate) struct Turns {
    repositories: Queues,
    hosts: Queues,
    all: Arc<Semaphore>,
    patience: Duration,
}

/// The right to talk to a repository, until it is dropped.
pub(crate) struct Turn {
    _permits: [OwnedSemaphorePermit; 3],
}

impl Turns {
    pub fn new(limits: &Limits) -> Self {
        Self {
            repositories: Queues::new(PER_REPOSITORY),
            hosts: Queues::new(PER_HOST),
            all: Arc::new(Semaphore::new(limits.fetches)),
            patience: limits.timeout,
        }
    }

    pub async fn take(&self, repository: &Url) -> Result<Turn, Error> {
        let host = host_of(repository);
        // Narrowest first: whoever waits for a busy repository holds nothing that others need.
        let wait = async {
            let of_repository = self.repositories.of(repository.as_str()).acquire_owned().await.map_err(interrupted)?;
            let of_host = self.hosts.of(&host).acquire_owned().await.map_err(interrupted)?;
            let of_all = Arc::clone(&self.all).acquire_owned().await.map_err(interrupted)?;
            Ok(Turn { _permits: [of_repository, of_host, of_all] })
        };
        tokio::time::timeout(self.patience, wait).await.map_err(|_| {
            let others = match self.all.available_permits() {
                0 => format!("as many requests as may run at once; try again, {}", Limit::Fetches.or_raise()),
                _ => format!("earlier requests to {host}; check that it is up"),
            };
            FetchFailed.because(format!("timed out after {:?} behind {others}", self.patience))
        })?
    }
}

/// A semaphore for each key, which lives as long as someone holds or awaits a permit.
struct Queues {
    permits: usize,
    live: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Queues {
    fn new(permits: usize) -> Self {
        Self { permits, live: Mutex::default() }
    }

    fn of(&self, key: &str) -> Arc<Semaphore> {
        let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        live.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::new(Semaphore::new(self.permits));
            live.retain(|_, queue| queue.strong_count() > 0);
            live.insert(key.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}

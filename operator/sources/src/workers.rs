//! Running work away from its caller: on the runtime, on a core, or on a thread that mostly waits.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use tokio::sync::{Semaphore, oneshot};

use crate::Error;
use crate::ErrorKind::FetchFailed;

/// Memory must not grow with the size of the node: indexing one pack can take hundreds of MiB.
const MOST_CORES: usize = 4;

/// Runs shared work to its end, even if the caller that started it is dropped.
pub(crate) async fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(interrupted)?
}

/// Runs blocking work that waits for the network. It gets a thread of its own, since hosts that hang
/// would otherwise fill the runtime's pool, which also serves DNS and files.
pub(crate) async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = oneshot::channel();
    thread::Builder::new()
        .name("plugate-fetch".into())
        .spawn(move || drop(sender.send(work())))
        .map_err(|error| FetchFailed.because(format!("cannot start a thread: {error}")))?;
    receiver.await.map_err(interrupted)?
}

/// Runs blocking work that needs processor and memory, one piece per core at a time.
#[derive(Clone)]
pub struct Cores(Arc<Semaphore>);

impl Cores {
    pub(crate) fn new() -> Self {
        Self::up_to(MOST_CORES)
    }

    pub fn up_to(most: usize) -> Self {
        Self(Arc::new(Semaphore::new(thread::available_parallelism().map_or(1, NonZero::get).min(most))))
    }

    /// Waits for a core, and gives back `work` holding it. The caller does not, since it may be dropped first.
    pub async fn admit<T, F: FnOnce() -> T>(&self, work: F) -> impl FnOnce() -> T + use<T, F> {
        let core = Arc::clone(&self.0).acquire_owned().await;
        move || {
            let _core = core;
            work()
        }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        tokio::task::spawn_blocking(self.admit(work).await).await.map_err(interrupted)?
    }
}

/// The runtime is shutting down, or a library panicked.
pub(crate) fn interrupted<E>(_: E) -> Error {
    FetchFailed.because("reading the source was interrupted; try again")
}

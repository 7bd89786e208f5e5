//! The one pipeline: resolve, fetch, read, decide, render, store.
//!
//! [`decide`](decide::decide) holds every rule and does no I/O: when it lacks a fact, it asks for it.
//! [`Engine::reconcile`] answers until there is a decision, and turns that into a status. The operator
//! and `plugate build` both call it, so they cannot disagree.

mod address;
mod claims;
mod conditions;
mod decide;
mod derived;
mod download;
mod failure;
mod fetch;
mod intent;
mod permits;
mod pipeline;
pub mod policy;
mod reading;
mod refusal;
pub mod serving;
mod timing;
mod view;

pub use address::{Folders, ObjectName};
pub use claims::Claims;
pub use conditions::readiness;
pub use derived::{Narrowed, Zipped};
pub use download::Download;
pub use failure::Failure;
pub use fetch::{Fetcher, Surroundings, Visit};
pub use intent::{Intent, Wanted, parse_duration};
pub use pipeline::{Engine, Job};
pub use plugate_manifests::NamespacedName;
pub use reading::{Findings, Reading};
pub use refusal::lines_to_commit;

/// Runs work that blocks or takes long.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome
        .map_err(|error| Failure::new(plugate_api::Reason::StorageFailed, format!("the work was cut short: {error}")))?
}

//! The one pipeline: resolve, fetch, read, decide, render, store.
//!
//! [`decide`](decide::decide) holds every rule and does no I/O: when it lacks a fact, it asks for it.
//! [`Engine::reconcile`] answers until there is a decision, and turns that into a status. The operator
//! and `plugate build` both call it, so they cannot disagree.

mod claims;
mod conditions;
mod decide;
mod failure;
mod intent;
mod pipeline;
mod reading;
mod refusal;
mod secret;
pub mod serving;
mod view;

pub use claims::Claims;
pub use failure::Failure;
pub use intent::{Folders, InstallName, Intent, Wanted, parse_duration};
pub use pipeline::{Engine, Job, Network, inspect};
pub use reading::{Findings, Reading};
pub use refusal::lines_to_commit;
pub use secret::{Secret, credentials_of};

//! From a plugin's files to its inventory and its converted files, with no I/O.
//!
//! [`read`] turns a [`Tree`] into a [`Plugin`], whose carriers are all the ways that it runs code,
//! reaches a host or gains permission. [`Inventory::of`] lists those carriers, and
//! [`Target::render`] writes an artifact's declarations from the same carriers and from nothing
//! else. That is why an artifact cannot hold a declaration that the inventory lacks.

mod credentials;
mod digest;
mod error;
mod float;
pub mod inventory;
pub mod launch;
pub mod limits;
pub mod markdown;
pub mod marketplace;
pub mod mcp_registry;
pub mod names;
mod narrow;
pub mod near;
mod options;
mod overlay;
mod paths;
mod placeholder;
pub mod plugin;
mod read;
pub mod review;
mod rules;
pub mod set;
pub mod target;
pub mod text;
mod tree;
mod warning;
pub mod yaml;

pub use digest::{Digest, MalformedDigest};
pub use error::Error;
pub use float::Float;
pub use inventory::Inventory;
pub use limits::Limits;
pub use options::{Options, Review};
pub use paths::{fold as fold_case, folders_of};
pub use plugin::Plugin;
pub use read::read;
pub use rules::rules_as_skills;
pub use target::{Target, gateway};
pub use tree::{File, Files, Gap, Tree};
pub use warning::{Place, Warning};

/// A JSON object, in the order that its keys were written.
pub type Object = serde_json::Map<String, serde_json::Value>;

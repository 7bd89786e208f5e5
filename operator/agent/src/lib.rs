//! What runs beside an agent.
//!
//! [`sync`] makes a folder equal to a plugin set. What belongs in that folder is the pure function
//! [`layout()`]. [`hook`] runs a plugin's hooks for a client that cannot do so itself. [`gateway`] serves the
//! folder's MCP servers at one endpoint.

mod disk;
pub mod gateway;
mod home;
pub mod hook;
mod layout;
mod signals;
pub mod sync;

pub use layout::{Layout, Place, RUNNER, layout};

//! From a source and a ref to a locked revision and its files.
//!
//! [`Sources`] is the way in. Every source that uses the network goes through the one client in `http`,
//! and every source that has folders and links goes through the one walker in `walk`.

mod credentials;
mod error;
mod folder;
mod git;
mod http;
mod limits;
mod location;
mod revision;
mod sources;
mod turns;
mod walk;
mod workers;

pub use credentials::{Credentials, User, user_credentials, user_npm_registry};
pub use error::{Error, ErrorKind};
pub use folder::read_folder;
pub use git::GitUrl;
pub use http::{AllowedHost, HostRule, Mirror, OnProgress, Progress};
pub use limits::Limits;
pub use location::{Location, Origin, SubPath};
pub use revision::{Reference, Revision};
pub use sources::{Config, Sources};

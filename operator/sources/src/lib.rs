//! From a source and a ref to a locked revision and its files.
//!
//! [`Sources`] is the way in. Every source that uses the network goes through the one client in `http`,
//! and every source that has folders and links goes through the one walker in `walk`.

mod archive;
pub mod cache_use;
mod credentials;
mod error;
mod folder;
mod git;
mod given;
mod http;
mod limits;
mod location;
mod mcp;
mod npm;
mod oci;
mod packages;
mod pypi;
mod registries;
mod revision;
mod shared;
mod sources;
mod turns;
mod walk;
mod web;
mod workers;

pub use archive::{ArchiveUrl, unpack};
pub use credentials::{Credentials, User, user_credentials, user_npm_registry};
pub use error::{Error, ErrorKind};
pub use folder::read_folder;
pub use git::GitUrl;
pub use given::Given;
pub use http::{AllowedHost, Fence, HostRule, Mirror, OnProgress, Progress};
pub use location::{Location, Origin, SubPath};
pub use mcp::{Listed, ServerName, Status};
pub use npm::NpmPackage;
pub use oci::OciRepository;
pub use plugate_core::Limits;
pub use registries::Registries;
pub use revision::{Reference, Revision};
pub use sources::{Config, Sources};
pub use url::Url;
pub use workers::Cores;

//! Work that is done once for all who need it.
//!
//! Where credentials are used, a key holds their fingerprint, so a hit gives only what the same
//! credentials fetched.

mod downloads;
mod watch;

pub(crate) use self::downloads::Downloads;
pub(crate) use self::watch::Watches;

pub(crate) trait Key: std::hash::Hash + Eq + Send + Sync + 'static {}

impl<T: std::hash::Hash + Eq + Send + Sync + 'static> Key for T {}

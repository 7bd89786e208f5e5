//! From a plugin's files to its inventory and its converted files, with no I/O.

mod digest;
pub mod launch;
pub mod text;
mod tree;

pub use digest::{Digest, MalformedDigest};
pub use tree::{File, Files, Gap, Tree};

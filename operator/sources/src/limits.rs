//! How much time, traffic and memory one source may cost.

use std::fmt;
use std::time::Duration;

pub(crate) const MIB: u64 = 1 << 20;

/// Bounds on a download and on one plugin. The defaults are several times the largest known plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// For one request, with its redirects and its body.
    pub timeout: Duration,
    /// For one response body.
    pub download_bytes: u64,
    /// For all that one download unpacks to.
    pub unpacked_bytes: u64,
    /// Files and folders in one download, inside the plugin or not.
    pub objects: u32,
    /// Files and gaps in one plugin, links resolved.
    pub files: usize,
    /// For one plugin, links resolved.
    pub bytes: u64,
    /// For one file of a plugin.
    pub file_bytes: u64,
    /// For one path inside a plugin.
    pub path_bytes: usize,
    /// Parts of one path inside a plugin.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            download_bytes: 512 * MIB,
            unpacked_bytes: 2048 * MIB,
            objects: 500_000,
            files: 50_000,
            bytes: 256 * MIB,
            file_bytes: 64 * MIB,
            path_bytes: 1024,
            depth: 64,
        }
    }
}

/// A byte limit, as a message shows it.
pub(crate) struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(MIB) => write!(f, "{} MiB", bytes / MIB),
            bytes if bytes.is_multiple_of(1024) => write!(f, "{} KiB", bytes / 1024),
            bytes => write!(f, "{bytes} bytes"),
        }
    }
}

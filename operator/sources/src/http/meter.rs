//! Counts a download against its cap, and tells whoever watches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;
use crate::ErrorKind::LimitExceeded;
use crate::limits::{Limit, Size};

/// How far one download has come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Progress {
    /// Tells apart downloads that run at the same time.
    pub download: u64,
    /// `HOST[:PORT]`, safe to show.
    pub host: String,
    pub bytes: u64,
    pub total: Option<u64>,
    /// Set on the last report of a download, whether it succeeded or not.
    pub done: bool,
}

/// Is called on the runtime's threads for every piece of a download, so it must be quick.
pub type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

pub(crate) struct Meter {
    progress: Progress,
    max_bytes: u64,
    /// Whether the cap is `download-size`, and not the lower one of a listing or a document.
    is_settable: bool,
    watcher: Option<OnProgress>,
}

impl Meter {
    pub(super) fn new(
        host: String,
        total: Option<u64>,
        max_bytes: u64,
        is_settable: bool,
        watcher: Option<OnProgress>,
    ) -> Self {
        static DOWNLOADS: AtomicU64 = AtomicU64::new(0);
        let download = DOWNLOADS.fetch_add(1, Ordering::Relaxed);
        Self { progress: Progress { download, host, bytes: 0, total, done: false }, max_bytes, is_settable, watcher }
    }

    pub fn add(&mut self, bytes: usize) -> Result<(), Error> {
        self.progress.bytes += bytes as u64;
        self.report();
        self.check()
    }

    /// Fails if more than the cap was announced or has come.
    pub(super) fn check(&self) -> Result<(), Error> {
        let Progress { host, bytes, total, .. } = &self.progress;
        if total.unwrap_or(0).max(*bytes) <= self.max_bytes {
            return Ok(());
        }
        let raise = if self.is_settable { format!(", {}", Limit::DownloadSize.or_raise()) } else { String::new() };
        Err(LimitExceeded.because(format!(
            "the download from {host} is larger than the limit of {}; keep the plugin in a smaller source{raise}",
            Size(self.max_bytes)
        )))
    }

    fn report(&self) {
        if let Some(watcher) = self.watcher.as_ref().filter(|_| self.progress.bytes > 0) {
            watcher(self.progress.clone());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.progress.done = true;
        self.report();
    }
}

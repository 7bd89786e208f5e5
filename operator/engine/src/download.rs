//! An archive's bytes for a download, checked against its digest.

use std::fs::File;

use bytes::Bytes;
use moka::future::Cache;
use plugate_store::Key;

use crate::pipeline::once;
use crate::{Engine, Failure};

const MEMORY_BYTES: u64 = 16 << 20;
/// A slow client keeps its bytes in memory after the cache has let go of them.
const LARGEST_IN_MEMORY: u64 = MEMORY_BYTES / 4;

pub enum Download {
    Bytes(Bytes),
    File(File),
}

/// The archives that are asked for most, so that a download takes no thread, no read and no hashing.
pub(crate) struct Popular(Cache<Key, Bytes>);

impl Default for Popular {
    fn default() -> Self {
        let weigh = |_: &Key, bytes: &Bytes| u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        Self(Cache::builder().name("archives").max_capacity(MEMORY_BYTES).weigher(weigh).build())
    }
}

impl Engine {
    /// `None` if the store has lost it. The caller has held it against the serving law.
    pub async fn download(&self, key: Key, size: u64) -> Result<Option<Download>, Failure> {
        if size > LARGEST_IN_MEMORY {
            return self.blocking(move |store| Ok(store.archive(key)?.map(Download::File))).await;
        }
        // Only what was found may be kept, so absence travels as an error.
        let read = async {
            self.blocking(move |store| Ok(store.archive_bytes(key)?)).await.map_err(Some)?.map(Bytes::from).ok_or(None)
        };
        match once(&self.popular.0, key, read).await {
            Ok(bytes) => Ok(Some(Download::Bytes(bytes))),
            Err(absent_or_failed) => absent_or_failed.map_or(Ok(None), Err),
        }
    }
}

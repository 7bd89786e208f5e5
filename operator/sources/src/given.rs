//! Bytes that the caller already has, as a ConfigMap holds them.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use plugate_core::Digest;
use serde_json::json;

use crate::ErrorKind::InvalidPlugin;
use crate::archive::{Format, Layer, Root, Spool, Unpacked};
use crate::error::shown;
use crate::{Error, Limits};

/// One archive, or files whose keys have `__` in the place of `/`. Clones share the bytes.
#[derive(Clone)]
pub struct Given {
    name: Arc<str>,
    entries: Arc<BTreeMap<String, Bytes>>,
    digest: Digest,
}

impl Given {
    pub fn new(name: &str, entries: BTreeMap<String, Bytes>) -> Self {
        let digest = match lone_archive(&entries) {
            Some(archive) => Digest::of(archive),
            None => Digest::of_json(&entries.iter().map(|(key, bytes)| json!([key, Digest::of(bytes)])).collect()),
        };
        Self { name: name.into(), entries: Arc::new(entries), digest }
    }

    /// That of the archive, or else of the sorted `[key, sha256]` pairs. Users commit it, so it is frozen.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// This blocks.
    pub(crate) fn unpack(&self, limits: &Limits) -> Result<Unpacked, Error> {
        let mut unpacked = match lone_archive(&self.entries) {
            Some(archive) => Unpacked::archive(Cursor::new(archive), limits)?,
            None => self.files(limits)?,
        };
        unpacked.name = Some(self.name.to_string());
        Ok(unpacked)
    }

    fn files(&self, limits: &Limits) -> Result<Unpacked, Error> {
        let mut spool = Spool::new(limits);
        let mut layer = Layer::new(&mut spool);
        for (key, bytes) in self.entries.iter() {
            if key.split("__").any(|part| matches!(part, "" | "." | "..")) {
                return Err(InvalidPlugin.because(format!(
                    "the key `{}` is no path, since `__` stands for `/`; rename it, or give the plugin as one archive",
                    shown(key)
                )));
            }
            layer.add_loose_file(&key.replace("__", "/"), bytes.as_ref())?;
        }
        Ok(Unpacked::new(layer.finish(), spool, Root::Top))
    }
}

fn lone_archive(entries: &BTreeMap<String, Bytes>) -> Option<&Bytes> {
    entries.values().next().filter(|bytes| entries.len() == 1 && Format::of(bytes).is_some())
}

impl PartialEq for Given {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.digest) == (&other.name, other.digest)
    }
}

impl Eq for Given {}

impl Hash for Given {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Given").field("name", &self.name).field("digest", &self.digest).finish_non_exhaustive()
    }
}

//! Holds the content of one download's entries, and counts it against the limits.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plugate_core::Digest;
use tempfile::SpooledTempFile;

use super::node::Span;
use super::{damaged, no_scratch};
use crate::ErrorKind::LimitExceeded;
use crate::limits::{Limit, MIB, Size};
use crate::{Error, Limits};

/// About what one entry takes in memory.
const ENTRY_BYTES: u64 = 256;

/// No name from an archive ever reaches the file system: all content goes into one unnamed file,
/// or stays in memory while it is small.
pub(crate) struct Spool {
    content: Mutex<SpooledTempFile>,
    length: u64,
    entries: u32,
    /// What the tar streams so far inflated to, with their headers.
    pub(super) inflated: u64,
    pub(super) limits: Limits,
}

impl Spool {
    pub fn new(limits: &Limits) -> Self {
        let content = Mutex::new(SpooledTempFile::new(MIB as usize / 4));
        Self { content, length: 0, entries: 0, inflated: 0, limits: *limits }
    }

    pub(super) fn cost(&self) -> u64 {
        self.length + u64::from(self.entries) * ENTRY_BYTES
    }

    pub(super) fn count_entry(&mut self) -> Result<(), Error> {
        self.entries = self.entries.saturating_add(1);
        if self.entries > self.limits.objects {
            return Err(self.too_many());
        }
        Ok(())
    }

    /// Refuses a size that a header claims, before the time is spent on inflating it.
    pub(super) fn expect(&self, bytes: u64) -> Result<(), Error> {
        if self.length.saturating_add(bytes) > self.limits.unpacked_bytes { Err(self.too_large()) } else { Ok(()) }
    }

    /// Counts what `source` yields, since a header may claim less.
    pub(super) fn append(&mut self, mut source: impl Read) -> Result<Span, Error> {
        let (start, mut length, mut buffer) = (self.length, 0, [0; 32 << 10]);
        let mut content = self.at(start)?;
        while let count @ 1.. = source.read(&mut buffer).map_err(damaged)? {
            length += count as u64;
            if start + length > self.limits.unpacked_bytes {
                return Err(self.too_large());
            }
            content.write_all(&buffer[..count]).map_err(no_scratch)?;
        }
        drop(content);
        self.length += length;
        Ok(Span { start, length })
    }

    pub(super) fn read(&self, span: Span) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; span.length as usize];
        self.at(span.start)?.read_exact(&mut bytes).map_err(no_scratch)?;
        Ok(bytes)
    }

    pub(super) fn same(&self, one: Span, other: Span) -> Result<bool, Error> {
        let digest = |span: Span| Digest::of_reader((&mut *self.at(span.start)?).take(span.length)).map_err(no_scratch);
        Ok(one == other || (one.length == other.length && digest(one)? == digest(other)?))
    }

    pub(super) fn too_large(&self) -> Error {
        past(Limit::UnpackedSize, &format!("unpacks to more than the limit of {}", Size(self.limits.unpacked_bytes)))
    }

    pub(super) fn too_many(&self) -> Error {
        past(Limit::Entries, &format!("holds more than the limit of {} entries", self.limits.objects))
    }

    fn at(&self, offset: u64) -> Result<MutexGuard<'_, SpooledTempFile>, Error> {
        let mut content = self.content.lock().unwrap_or_else(PoisonError::into_inner);
        content.seek(SeekFrom::Start(offset)).map_err(no_scratch)?;
        Ok(content)
    }
}

pub(super) fn too_big(what: &str) -> Error {
    LimitExceeded.because(format!("the archive {what}; pack only what the plugin needs"))
}

fn past(limit: Limit, what: &str) -> Error {
    LimitExceeded.because(format!("{}, {}", too_big(what), limit.or_raise()))
}

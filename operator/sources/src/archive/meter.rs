//! Stops a library that would read without bound.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

/// Shared with a [`Metered`] reader, so that the bound can move while a library owns the reader.
#[derive(Default)]
pub(super) struct Meter {
    read: Cell<u64>,
    bound: Cell<u64>,
}

impl Meter {
    pub fn read(&self) -> u64 {
        self.read.get()
    }

    /// Bounds the total, with what was already read.
    pub fn stop_at(&self, bytes: u64) {
        self.bound.set(bytes);
    }

    pub fn overran(&self) -> bool {
        self.read.get() > self.bound.get()
    }

    pub fn over<R>(&self, inner: R) -> Metered<'_, R> {
        Metered { inner, meter: self }
    }
}

pub(super) struct Metered<'a, R> {
    inner: R,
    meter: &'a Meter,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.meter.read.update(|read| read.saturating_add(count as u64));
        if self.meter.overran() { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

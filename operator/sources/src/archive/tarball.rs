//! Reads a tar stream's entries into a layer.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;
use tar::{Archive, Entry, EntryType};

use super::meter::Meter;
use super::spool::too_big;
use super::{Layer, damaged};
use crate::Error;
use crate::limits::{MIB, Size};

/// The library holds an entry's long name and attributes in memory, whatever their size.
const HEADER_BYTES: u64 = MIB;

pub(super) fn read(stream: impl Read, layer: &mut Layer) -> Result<(), Error> {
    let meter = Meter::default();
    let room = layer.spool.limits.unpacked_bytes.saturating_sub(layer.spool.inflated);
    let outcome = read_entries(Archive::new(meter.over(stream)), &meter, room, layer);
    layer.spool.inflated += meter.read();
    match outcome {
        Err(_) if meter.read() > room => Err(layer.spool.too_large()),
        Err(_) if meter.overran() => Err(too_big(&format!("has a header larger than {}", Size(HEADER_BYTES)))),
        outcome => outcome,
    }
}

fn read_entries(mut archive: Archive<impl Read>, meter: &Meter, room: u64, layer: &mut Layer) -> Result<(), Error> {
    let mut entries = archive.entries().map_err(damaged)?;
    loop {
        meter.stop_at(room.min(meter.read() + HEADER_BYTES));
        let Some(entry) = entries.next().transpose().map_err(damaged)? else { break };
        meter.stop_at(room);
        add(entry, layer)?;
    }
    // Gzip's checksum comes after tar's end.
    meter.stop_at(room);
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
}

fn add(mut entry: Entry<impl Read>, layer: &mut Layer) -> Result<(), Error> {
    layer.spool.expect(entry.size())?;
    let path = entry.path_bytes().into_owned();
    let target = entry.link_name_bytes().unwrap_or_default().into_owned();
    match entry.header().entry_type() {
        EntryType::Directory => layer.add_folder(&path),
        // How folders were written before they had a type.
        EntryType::Regular if path.ends_with(b"/") => layer.add_folder(&path),
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            layer.add_file(&path, entry.header().mode().map_err(damaged)?, &mut entry)
        }
        EntryType::Symlink => layer.add_link(&path, target.as_slice()),
        EntryType::Link => layer.add_hard_link(&path, &target),
        // `git archive` notes the commit in one.
        EntryType::XGlobalHeader => layer.spool.count_entry(),
        _ => layer.add_special(&path),
    }
}

/// Inflates every member of a gzip file. Unlike the library's own reader for that, it lets padding
/// follow the last one, which BSD tar adds when it writes to a pipe.
pub(super) struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Gunzip<R> {
    pub fn new(compressed: R) -> Self {
        Self(Some(GzDecoder::new(compressed)))
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let more = member.get_mut().fill_buf()?.starts_with(&[0x1f]);
            self.0 = self.0.take().filter(|_| more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

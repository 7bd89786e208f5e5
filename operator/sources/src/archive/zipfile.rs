//! Reads a zip file's entries into a layer.

use std::io::{Read, Seek};

use zip::read::ZipFile;
use zip::{System, ZipArchive};

use super::meter::Meter;
use super::{Layer, damaged, refused};
use crate::Error;
use crate::limits::MIB;

/// Room for each entry in the zip's directory, which the library loads before it can be counted.
const LISTING_BYTES: u64 = 256;

const KIND: u32 = 0o170_000;
const REGULAR: u32 = 0o100_000;

pub(super) fn read(source: impl Read + Seek, layer: &mut Layer) -> Result<(), Error> {
    let meter = Meter::default();
    meter.stop_at(u64::from(layer.spool.limits.objects) * LISTING_BYTES + MIB);
    let mut archive = match ZipArchive::new(meter.over(source)) {
        _ if meter.overran() => return Err(layer.spool.too_many()),
        opened => opened.map_err(damaged)?,
    };
    meter.stop_at(u64::MAX);
    layer.spool.expect(archive.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
    // The library keeps only the last of them, so they cannot be compared.
    if archive.has_duplicate_names() {
        return Err(refused("has two entries with one name; keep one"));
    }
    if archive.has_overlapping_entries().map_err(damaged)? {
        return Err(damaged("its entries overlap"));
    }
    (0..archive.len()).try_for_each(|index| add(archive.by_index(index).map_err(damaged)?, layer))
}

fn add(entry: ZipFile<impl Read>, layer: &mut Layer) -> Result<(), Error> {
    let mut path = entry.name().map_err(damaged)?.into_owned();
    // PowerShell separates folders as Windows does.
    if entry.system() == System::Dos {
        path = path.replace('\\', "/");
    }
    let (path, mode) = (path.as_bytes(), entry.unix_mode().unwrap_or(0));
    if path.ends_with(b"/") {
        layer.add_folder(path)
    } else if entry.is_symlink() {
        layer.add_link(path, entry)
    } else if matches!(mode & KIND, 0 | REGULAR) {
        layer.add_file(path, mode, entry)
    } else {
        layer.add_special(path)
    }
}

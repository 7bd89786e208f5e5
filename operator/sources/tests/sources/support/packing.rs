//! Archives made without the checks that packers make.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// An entry's type, its path, and its content or target.
pub type Packed<'a> = (EntryType, &'a str, &'a str);

pub fn tar(entries: &[Packed]) -> Vec<u8> {
    let mut builder = Builder::new(Vec::new());
    for &(kind, path, text) in entries {
        let mut header = Header::new_gnu();
        let (content, target) = if kind.is_symlink() || kind.is_hard_link() { ("", text) } else { (text, "") };
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each file holds its own path.
pub fn tar_gz(paths: &[&str]) -> Vec<u8> {
    gzip(&tar(&paths.iter().map(|path| (EntryType::Regular, *path, *path)).collect::<Vec<_>>()))
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        writer.start_file(*path, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

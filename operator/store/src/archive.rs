//! The bytes of stored trees and of artifacts.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use plugate_core::{File, Files, Gap, Tree};
use serde::{Deserialize, Serialize};
use tar::{Archive, Builder, EntryType, Header};

/// The first entry of a stored tree. The plugin's files follow below [`FILES`].
const ABOUT: &str = "tree.json";
const FILES: &str = "files/";

#[derive(Serialize, Deserialize)]
struct About {
    folder: Option<String>,
    gaps: BTreeMap<String, Gap>,
}

fn append(tar: &mut Builder<impl Write>, path: &str, bytes: &[u8], executable: bool) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::Regular);
    header.set_size(bytes.len() as u64);
    header.set_mode(if executable { 0o755 } else { 0o644 });
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    tar.append_data(&mut header, path, bytes)
}

pub(crate) fn write_tree(tree: &Tree, to: &mut dyn Write) -> io::Result<()> {
    let mut tar = Builder::new(to);
    let about = About { folder: tree.folder.clone(), gaps: tree.gaps.clone() };
    append(&mut tar, ABOUT, &serde_json::to_vec(&about)?, false)?;
    for (path, file) in &tree.files {
        append(&mut tar, &format!("{FILES}{path}"), file.bytes(), file.executable())?;
    }
    tar.finish()
}

/// `None` if what was read is no tree.
pub(crate) fn read_tree(mut from: impl Read) -> io::Result<Option<Tree>> {
    let mut bytes = Vec::new();
    from.read_to_end(&mut bytes)?;
    Ok(parse_tree(&bytes.into()))
}

/// The files share the one buffer.
fn parse_tree(bytes: &Bytes) -> Option<Tree> {
    let mut archive = Archive::new(io::Cursor::new(bytes));
    let mut entries = archive.entries_with_seek().ok()?;
    let About { folder, gaps } = serde_json::from_reader(entries.next()?.ok()?).ok()?;
    let files = entries.map(|entry| {
        let entry = entry.ok()?;
        let start = usize::try_from(entry.raw_file_position()).ok()?;
        let content = bytes.get(start..)?.get(..usize::try_from(entry.size()).ok()?)?;
        let path = str::from_utf8(&entry.path_bytes()).ok()?.strip_prefix(FILES)?.to_owned();
        Some((path, File::new(bytes.slice_ref(content), entry.header().mode().ok()? & 0o100 != 0)))
    });
    Some(Tree { folder, gaps, files: files.collect::<Option<_>>()?, ..Tree::default() })
}

pub(crate) fn pack(files: &Files) -> io::Result<Vec<u8>> {
    let mut tar = Builder::new(Vec::new());
    for (path, file) in files {
        append(&mut tar, path, file.bytes(), file.executable())?;
    }
    // Deflate's output depends on the sizes of the writes, so there is exactly one.
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
    gzip.write_all(&tar.into_inner()?)?;
    gzip.finish()
}

pub(crate) fn unpack(from: impl Read, folder: &Path) -> io::Result<()> {
    let mut archive = Archive::new(GzDecoder::new(from));
    archive.set_preserve_mtime(false);
    archive.unpack(folder)
}

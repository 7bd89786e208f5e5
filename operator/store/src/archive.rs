//! The bytes of stored trees and of artifacts.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::iter::{self, Peekable};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use plugate_core::{Digest, File, Files, Gap, Object, Tree, text};
use serde::{Deserialize, Serialize};
use tar::{Archive, Builder, EntryType, Header};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// The first entry of a stored tree. The plugin's files follow below [`FILES`], and then those of
/// each bundle below `bundles/N/`, in the order of [`About::bundles`].
const ABOUT: &str = "tree.json";
const FILES: &str = "files/";

/// All of a tree but its files.
#[derive(Serialize, Deserialize)]
struct About {
    folder: Option<String>,
    gaps: BTreeMap<String, Gap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    entry: Option<Object>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pins: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    bundles: BTreeMap<String, About>,
}

impl About {
    fn of(tree: &Tree) -> Self {
        Self {
            folder: tree.folder.clone(),
            gaps: tree.gaps.clone(),
            entry: tree.entry.clone(),
            pins: tree.pins.clone(),
            bundles: tree.bundles.iter().map(|(key, bundle)| (key.clone(), Self::of(bundle))).collect(),
        }
    }

    /// Takes its files from the front of `stored`, where their paths start with `prefix`.
    fn into_tree(self, prefix: &str, stored: &mut Peekable<impl Iterator<Item = (String, File)>>) -> Tree {
        let Self { folder, gaps, entry, pins, bundles } = self;
        let own = format!("{prefix}{FILES}");
        let files = iter::from_fn(|| stored.next_if(|(path, _)| path.starts_with(&own)));
        let files = files.map(|(mut path, file)| (path.split_off(own.len()), file)).collect();
        let bundles = bundles.into_iter().enumerate();
        let bundles = bundles.map(|(at, (key, about))| (key, about.into_tree(&bundle_prefix(prefix, at), stored)));
        Tree { folder, files, gaps, entry, pins, bundles: bundles.collect(), notices: Vec::new() }
    }
}

fn bundle_prefix(prefix: &str, at: usize) -> String {
    format!("{prefix}bundles/{at}/")
}

fn append(tar: &mut Builder<impl Write>, path: &str, bytes: &[u8], executable: bool) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::Regular);
    header.set_size(bytes.len() as u64);
    header.set_mode(mode(executable));
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    tar.append_data(&mut header, path, bytes)
}

pub(crate) fn write_tree(tree: &Tree, to: &mut dyn Write) -> io::Result<()> {
    let mut tar = Builder::new(to);
    append(&mut tar, ABOUT, &serde_json::to_vec(&About::of(tree))?, false)?;
    append_files(&mut tar, "", tree)?;
    tar.finish()
}

fn append_files(tar: &mut Builder<impl Write>, prefix: &str, tree: &Tree) -> io::Result<()> {
    for (path, file) in &tree.files {
        append(tar, &format!("{prefix}{FILES}{path}"), file.bytes(), file.executable())?;
    }
    tree.bundles.values().enumerate().try_for_each(|(at, bundle)| append_files(tar, &bundle_prefix(prefix, at), bundle))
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
    let about: About = serde_json::from_reader(entries.next()?.ok()?).ok()?;
    let files = entries.map(|entry| {
        let entry = entry.ok()?;
        let start = usize::try_from(entry.raw_file_position()).ok()?;
        let content = bytes.get(start..)?.get(..usize::try_from(entry.size()).ok()?)?;
        let path = str::from_utf8(&entry.path_bytes()).ok()?.to_owned();
        Some((path, File::new(bytes.slice_ref(content), entry.header().mode().ok()? & 0o100 != 0)))
    });
    let mut stored = files.collect::<Option<Vec<_>>>()?.into_iter().peekable();
    let tree = about.into_tree("", &mut stored);
    stored.next().is_none().then_some(tree)
}

/// Files as an OCI image's layer.
pub struct Layer {
    pub bytes: Vec<u8>,
    /// The digest of the tar inside the gzip.
    pub unpacked: Digest,
}

impl Layer {
    pub fn of(files: &Files) -> io::Result<Self> {
        let tar = tar(files)?;
        Ok(Self { bytes: gzip(&tar)?, unpacked: Digest::of(tar) })
    }
}

pub(crate) fn pack(files: &Files) -> io::Result<Vec<u8>> {
    gzip(&tar(files)?)
}

fn tar(files: &Files) -> io::Result<Vec<u8>> {
    let mut tar = Builder::new(Vec::new());
    for (path, file) in files {
        append(&mut tar, path, file.bytes(), file.executable())?;
    }
    tar.into_inner()
}

/// Deflate's output depends on the sizes of the writes, so there is exactly one.
fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
    gzip.write_all(bytes)?;
    gzip.finish()
}

/// For an artifact of this store, into a new folder. With no links in either, a plain path cannot lead out, and
/// `Archive::unpack` would spend twenty system calls on each file to learn that.
pub(crate) fn unpack(from: impl Read, folder: &Path) -> io::Result<()> {
    let mut made = folder.to_owned();
    fs::create_dir_all(&made)?;
    for entry in Archive::new(GzDecoder::new(from)).entries()? {
        let mut entry = entry?;
        let path = entry.path()?;
        if !entry.header().entry_type().is_file() || !path.components().all(|it| matches!(it, Component::Normal(_))) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it holds what is no file at a plain path"));
        }
        let path = folder.join(path);
        if let Some(parent) = path.parent().filter(|parent| *parent != made) {
            fs::create_dir_all(parent)?;
            parent.clone_into(&mut made);
        }
        let mut file = fs::File::create_new(path)?;
        io::copy(&mut entry, &mut file)?;
        // Set apart from creating it, where the umask would change it.
        file.set_permissions(fs::Permissions::from_mode(mode(entry.header().mode()? & 0o100 != 0)))?;
    }
    Ok(())
}

/// For one artifact, packed or not. It is twice what a plugin may have.
pub const ARTIFACT_BYTES: u64 = 512 << 20;
const ARTIFACT_FILES: usize = 100_000;

/// The files of an artifact that nobody vouches for: regular ones, and nothing else. Their paths are not checked.
pub fn artifact_files(packed: impl Read) -> io::Result<Files> {
    let refuse = |cause: String| Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    let too_large = || refuse(format!("it unpacks to over {ARTIFACT_FILES} files or {} MiB", ARTIFACT_BYTES >> 20));
    let (mut archive, mut files) = (Archive::new(GzDecoder::new(packed).take(ARTIFACT_BYTES)), Files::new());
    for entry in archive.entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        let path = String::from_utf8(entry.path_bytes().into_owned()).map_err(io::Error::other)?;
        let shown = text::cut(&path, 200);
        if !entry.header().entry_type().is_file() {
            return refuse(format!("{shown} is no regular file"));
        } else if files.contains_key(&path) {
            return refuse(format!("it holds {shown} twice"));
        } else if files.len() >= ARTIFACT_FILES || entry.size() >= ARTIFACT_BYTES {
            return too_large();
        } else if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
            return refuse(format!("it ends inside {shown}, or is over {} MiB", ARTIFACT_BYTES >> 20));
        }
        bytes.shrink_to_fit();
        files.insert(path, File::new(bytes, entry.header().mode()? & 0o100 != 0));
    }
    if archive.into_inner().limit() == 0 { too_large() } else { Ok(files) }
}

pub(crate) fn zip(files: &Files) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(io::Cursor::new(Vec::new()));
    for (path, file) in files {
        zip.start_file(path, SimpleFileOptions::DEFAULT.unix_permissions(mode(file.executable())))?;
        zip.write_all(file.bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

fn mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}

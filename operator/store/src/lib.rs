//! Source trees and artifacts in a folder, each named by its content.
//!
//! ```text
//! trees/HEX.tar           what a source held, by `Tree::id`
//! artifacts/HEX.tar.gz    what is served, by the SHA-256 of these bytes
//! artifacts/HEX.zip       the same for a marketplace
//! ```
//!
//! The layout is a stored format. Every call blocks. A file is complete or absent, and one that does not
//! match its name is removed when it is read, so that it is built again.

mod archive;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use plugate_core::{Digest, Files, Tree};

pub use crate::archive::{ARTIFACT_BYTES, Layer, artifact_files};

/// Something that the store holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Tree(Digest),
    Artifact(Digest),
    Zip(Digest),
}

const TREES: &str = "trees";
const ARTIFACTS: &str = "artifacts";
/// Starts the name of a file that is still being written.
const PARTIAL: &str = ".partial-";

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct Error {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error { action, path: path.to_owned(), cause }
}

/// An artifact that was stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
    is_durable: bool,
}

impl Store {
    pub fn open(root: impl Into<PathBuf>) -> Result<Self, Error> {
        let store = Self { root: root.into(), is_durable: true };
        [TREES, ARTIFACTS].iter().try_for_each(|folder| create(&store.root.join(folder)))?;
        Ok(store)
    }

    /// A store that ends with the process, and so need not wait for the disk.
    pub fn scratch(root: impl Into<PathBuf>) -> Result<Self, Error> {
        Ok(Self { is_durable: false, ..Self::open(root)? })
    }

    fn path(&self, key: Key) -> PathBuf {
        match key {
            Key::Tree(id) => self.root.join(TREES).join(format!("{}.tar", id.hex())),
            Key::Artifact(digest) => self.root.join(ARTIFACTS).join(format!("{}.tar.gz", digest.hex())),
            Key::Zip(digest) => self.root.join(ARTIFACTS).join(format!("{}.zip", digest.hex())),
        }
    }

    /// Whether it is there. If so, the next sweep spares it, so that the caller has time to name it.
    pub fn keep(&self, key: Key) -> bool {
        File::open(self.path(key)).and_then(|file| file.set_modified(SystemTime::now())).is_ok()
    }

    pub fn put_tree(&self, tree: &Tree) -> Result<Digest, Error> {
        let id = tree.id();
        self.put(Key::Tree(id), |file| archive::write_tree(tree, file))?;
        Ok(id)
    }

    pub fn tree(&self, id: Digest) -> Result<Option<Tree>, Error> {
        self.verified(Key::Tree(id), |file| Ok(archive::read_tree(file)?.filter(|tree| tree.id() == id)))
    }

    /// Packs the files. The same files always give the same bytes.
    pub fn put_artifact(&self, files: &Files) -> Result<Stored, Error> {
        self.put_packed(archive::pack(files), Key::Artifact)
    }

    pub fn put_zip(&self, files: &Files) -> Result<Stored, Error> {
        self.put_packed(archive::zip(files), Key::Zip)
    }

    fn put_packed(&self, bytes: io::Result<Vec<u8>>, key: fn(Digest) -> Key) -> Result<Stored, Error> {
        let bytes = bytes.map_err(failed("pack an artifact for", &self.root))?;
        let digest = Digest::of(&bytes);
        self.put(key(digest), |file| file.write_all(&bytes))?;
        Ok(Stored { digest, size: bytes.len() as u64 })
    }

    /// An artifact or a zip, checked against its digest and ready to be read from its start.
    pub fn archive(&self, key: Key) -> Result<Option<File>, Error> {
        self.verified(key, |mut file| {
            let digest = Digest::of_reader(&mut file)?;
            file.rewind()?;
            Ok([Key::Artifact(digest), Key::Zip(digest)].contains(&key).then_some(file))
        })
    }

    pub fn artifact_files(&self, digest: Digest) -> Result<Option<Files>, Error> {
        let key = Key::Artifact(digest);
        self.archive(key)?.map(archive::artifact_files).transpose().map_err(failed("read", &self.path(key)))
    }

    /// Writes an artifact's files into `folder`.
    pub fn unpack(&self, digest: Digest, folder: &Path) -> Result<(), Error> {
        let archive = self.archive(Key::Artifact(digest))?.ok_or_else(|| io::Error::from(ErrorKind::NotFound));
        archive.and_then(|archive| archive::unpack(archive, folder)).map_err(failed("unpack into", folder))
    }

    /// Removes what `named` lacks and nobody has used for `idle`, and returns how many files that was.
    pub fn sweep(&self, named: impl IntoIterator<Item = Key>, idle: Duration) -> Result<usize, Error> {
        let named: HashSet<_> = named.into_iter().map(|key| self.path(key)).collect();
        let mut removed = 0;
        for folder in [TREES, ARTIFACTS].map(|folder| self.root.join(folder)) {
            let entries = absent_as_none(fs::read_dir(&folder)).map_err(failed("list", &folder))?;
            for entry in entries.into_iter().flatten() {
                let path = entry.map_err(failed("list", &folder))?.path();
                let used = fs::metadata(&path).and_then(|metadata| metadata.modified());
                let is_idle = used.is_ok_and(|used| used.elapsed().is_ok_and(|unused| unused >= idle));
                if is_idle && is_ours(&path) && !named.contains(&path) {
                    absent_as_none(fs::remove_file(&path)).map_err(failed("remove", &path))?;
                    removed += 1;
                }
            }
        }
        Ok(removed)
    }

    fn put(&self, key: Key, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        if self.keep(key) {
            return Ok(());
        }
        let path = self.path(key);
        let folder = path.parent().unwrap_or(&self.root);
        // The folder may have been emptied under a running operator.
        create(folder)?;
        let written = tempfile::NamedTempFile::with_prefix_in(PARTIAL, folder).and_then(|partial| {
            let mut buffered = BufWriter::with_capacity(256 << 10, partial);
            write(&mut buffered)?;
            let partial = buffered.into_inner()?;
            if self.is_durable {
                partial.as_file().sync_data()?;
            }
            Ok(partial.persist(&path)?)
        });
        written.map(drop).map_err(failed("write", &path))
    }

    /// `read` answers `None` for a file that does not match its name.
    fn verified<T>(&self, key: Key, read: impl FnOnce(File) -> io::Result<Option<T>>) -> Result<Option<T>, Error> {
        let path = self.path(key);
        let Some(file) = absent_as_none(File::open(&path)).map_err(failed("open", &path))? else { return Ok(None) };
        let content = read(file).map_err(failed("read", &path))?;
        if content.is_none() {
            absent_as_none(fs::remove_file(&path)).map_err(failed("remove the damaged", &path))?;
        }
        Ok(content)
    }
}

/// Tenants' private repositories end up in here, so only the operator's user may enter.
fn create(folder: &Path) -> Result<(), Error> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed("create", folder))
}

/// `--storage` may name a folder in which someone keeps other things.
fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hex = [".tar", ".tar.gz", ".zip"].iter().find_map(|ending| name.strip_suffix(ending));
    name.starts_with(PARTIAL) || hex.is_some_and(|hex| format!("sha256:{hex}").parse::<Digest>().is_ok())
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

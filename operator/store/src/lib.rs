//! Source trees and artifacts in a folder or a bucket, each named by its content.
//!
//! ```text
//! trees/HEX.tar           what a source held, by `Tree::id`
//! artifacts/HEX.tar.gz    what is served, by the SHA-256 of these bytes
//! artifacts/HEX.zip       the same for a marketplace
//! trash/…                 any of those that a sweep found unnamed; reading one brings it back
//! operators/HEX.json      which installs each operator that uses the store can see
//! ```
//!
//! The layout is a stored format. Every call blocks. A file is complete or absent, and one that does not
//! match its name is removed when it is read, so that it is built again.

mod archive;
mod bucket;
mod error;
mod folder;
mod key;
mod shelf;
mod sweep;
mod working_copy;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object_store::ObjectStore;
use plugate_core::{Digest, Files, Tree};

pub use crate::archive::{ARTIFACT_BYTES, Layer, artifact_files};
use crate::bucket::Bucket;
pub use crate::bucket::objects_at;
pub use crate::error::Error;
use crate::error::failed;
use crate::folder::Folder;
pub use crate::key::Key;
use crate::key::{FOLDERS, OPERATORS};
use crate::shelf::{Content, Shelf};
pub use crate::sweep::{Retention, Sight, Survey, Swept};
use crate::working_copy::WorkingCopy;

/// An artifact that was stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

#[derive(Clone)]
pub struct Store {
    pub retention: Retention,
    /// The truth.
    shelf: Arc<dyn Shelf>,
    copy: Option<Arc<WorkingCopy>>,
}

impl Store {
    pub fn open(root: impl Into<PathBuf>) -> Result<Self, Error> {
        Ok(Self::on(Folder::new(root.into(), true)?, None))
    }

    /// A store that ends with the process, and so need not wait for the disk.
    pub fn scratch(root: impl Into<PathBuf>) -> Result<Self, Error> {
        Ok(Self::on(Folder::new(root.into(), false)?, None))
    }

    /// A store in a bucket, of which up to `bytes` are also kept below `local`. It tries each right that it needs.
    pub fn in_bucket(objects: Arc<dyn ObjectStore>, local: &Path, bytes: u64) -> Result<Self, Error> {
        let (copy, bucket) = (WorkingCopy::within(local, bytes)?, Bucket::new(objects, local.to_owned())?);
        // From these listings it knows what is there, and need not ask for each install.
        FOLDERS.iter().try_for_each(|folder| bucket.list(folder).map(drop))?;
        let probe = format!("{OPERATORS}/probe");
        bucket.write(&probe, &|file| file.write_all(b"plugate"))?;
        bucket.open(&probe)?;
        bucket.remove(&probe)?;
        Ok(Self::on(bucket, Some(copy)))
    }

    fn on(shelf: impl Shelf + 'static, copy: Option<WorkingCopy>) -> Self {
        Self { retention: Retention::default(), shelf: Arc::new(shelf), copy: copy.map(Arc::new) }
    }

    /// Whether it is there, once it has been put back from wherever it can be. A yes holds for
    /// [`Retention::in_trash`] whatever any sweep does, so the caller has time to name it.
    pub fn keep(&self, key: Key) -> Result<bool, Error> {
        let name = key.name();
        if self.shelf.has(&name)? || self.shelf.restore(&name)? {
            return Ok(true);
        }
        // The bucket has lost it, and the source may have too.
        let Some((file, ())) = self.copied(key, |file| matches(key, file)) else { return Ok(false) };
        self.shelf.write(&name, &bytes_of(&file)).map(|()| true)
    }

    /// A yes is that of [`Self::keep`]. It takes one `stat` at most, so async code may call it.
    pub fn is_at_hand(&self, key: Key) -> bool {
        self.shelf.is_known(&key.name())
    }

    pub fn put_tree(&self, tree: &Tree) -> Result<Digest, Error> {
        let id = tree.id();
        self.put(Key::Tree(id), &|file| archive::write_tree(tree, file))?;
        Ok(id)
    }

    pub fn tree(&self, id: Digest) -> Result<Option<Tree>, Error> {
        Ok(self.verified(Key::Tree(id), |file| tree_in(file, id))?.map(|(_, tree)| tree))
    }

    /// The bytes that [`Self::tree`] would hold in memory.
    pub fn tree_bytes(&self, id: Digest) -> Result<Option<u64>, Error> {
        Ok(self.verified(Key::Tree(id), |file| Ok(Some(file.metadata()?.len())))?.map(|(_, bytes)| bytes))
    }

    /// Packs the files. The same files always give the same bytes.
    pub fn put_artifact(&self, files: &Files) -> Result<Stored, Error> {
        self.put_packed(archive::pack(files), Key::Artifact)
    }

    pub fn put_zip(&self, files: &Files) -> Result<Stored, Error> {
        self.put_packed(archive::zip(files), Key::Zip)
    }

    fn put_packed(&self, bytes: io::Result<Vec<u8>>, key: fn(Digest) -> Key) -> Result<Stored, Error> {
        let bytes = bytes.map_err(failed("pack", "an artifact".as_ref()))?;
        let digest = Digest::of(&bytes);
        self.put(key(digest), &|file| file.write_all(&bytes))?;
        Ok(Stored { digest, size: bytes.len() as u64 })
    }

    /// An artifact or a zip, checked against its digest and ready to be read from its start.
    pub fn archive(&self, key: Key) -> Result<Option<File>, Error> {
        let Some((mut file, ())) = self.verified(key, |file| matches(key, file))? else { return Ok(None) };
        file.rewind().map_err(failed("read", key.name().as_ref()))?;
        Ok(Some(file))
    }

    /// The same in memory: the very bytes that were checked.
    pub fn archive_bytes(&self, key: Key) -> Result<Option<Vec<u8>>, Error> {
        let read = |mut file: &File| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok(matches(key, bytes.as_slice())?.map(|()| bytes))
        };
        Ok(self.verified(key, read)?.map(|(_, bytes)| bytes))
    }

    pub fn artifact_files(&self, digest: Digest) -> Result<Option<Files>, Error> {
        let key = Key::Artifact(digest);
        self.archive(key)?.map(archive::artifact_files).transpose().map_err(failed("read", key.name().as_ref()))
    }

    /// Writes an artifact's files into `folder`, which must not exist yet.
    pub fn unpack(&self, digest: Digest, folder: &Path) -> Result<(), Error> {
        let archive = self.archive(Key::Artifact(digest))?.ok_or_else(|| io::Error::from(ErrorKind::NotFound));
        archive.and_then(|archive| archive::unpack(archive, folder)).map_err(failed("unpack into", folder))
    }

    fn put(&self, key: Key, content: Content<'_>) -> Result<(), Error> {
        self.shelf.write(&key.name(), content)?;
        self.copy.iter().for_each(|copy| copy.add(&key.name(), content));
        Ok(())
    }

    /// `read` answers `None` for a file that does not match its name.
    fn verified<T>(&self, key: Key, read: impl Fn(&File) -> Checked<T>) -> Result<Option<(File, T)>, Error> {
        if let Some(found) = self.copied(key, &read) {
            return Ok(Some(found));
        }
        let name = key.name();
        let _turn = self.copy.as_ref().map(|copy| copy.turn(&name));
        if let Some(found) = self.copied(key, &read) {
            return Ok(Some(found));
        }
        for is_restored in [false, true] {
            if is_restored && !self.shelf.restore(&name)? {
                break;
            }
            // What was restored may be discarded again at once, by a sweep that decided before.
            let file = match self.shelf.open(&name)? {
                None if is_restored => self.shelf.open(&key::in_trash(&name))?,
                file => file,
            };
            let Some(file) = file else { continue };
            if let Some(content) = read(&file).map_err(failed("read", name.as_ref()))? {
                self.copy.iter().for_each(|copy| copy.add(&name, &bytes_of(&file)));
                return Ok(Some((file, content)));
            }
            tracing::warn!(file = name, "removing a damaged file from the store");
            if is_restored {
                self.shelf.remove(&key::in_trash(&name))?;
            }
            self.shelf.remove(&name)?;
        }
        Ok(None)
    }

    /// From the working copy, if that has it intact.
    fn copied<T>(&self, key: Key, read: impl Fn(&File) -> Checked<T>) -> Option<(File, T)> {
        let (copy, name) = (self.copy.as_ref()?, key.name());
        let file = copy.open(&name)?;
        let content = read(&file).ok().flatten();
        if content.is_none() {
            copy.remove(&name);
        }
        Some((file, content?))
    }
}

/// `None` if the bytes do not match their name.
type Checked<T> = io::Result<Option<T>>;

fn tree_in(bytes: impl Read, id: Digest) -> Checked<Tree> {
    Ok(archive::read_tree(bytes)?.filter(|tree| tree.id() == id))
}

fn matches(key: Key, bytes: impl Read) -> Checked<()> {
    Ok(match key {
        Key::Tree(id) => tree_in(bytes, id)?.map(drop),
        Key::Artifact(digest) | Key::Zip(digest) => (Digest::of_reader(bytes)? == digest).then_some(()),
    })
}

fn bytes_of(file: &File) -> impl Fn(&mut dyn Write) -> io::Result<()> {
    move |to| {
        let mut file = file;
        file.rewind()?;
        io::copy(&mut file, to).map(drop)
    }
}

//! One commit's objects, as the walker reads them.

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_object::tree::EntryKind;
use gix_object::{CommitRefIter, Kind, TagRefIter, TreeRefIter};
use plugate_core::{File, Gap, Tree};

use super::pack::{Pack, Reader, damaged, too_big};
use crate::ErrorKind::RevisionUnavailable;
use crate::limits::{MIB, Size};
use crate::walk::{Entries, Entry, Store, read_file, walk};
use crate::{Error, Limits, SubPath};

/// For a commit, a tag or one folder's listing: room for over 300,000 entries.
const STRUCTURE_BYTES: u64 = 16 * MIB;

const NESTED_TAGS: usize = 8;

pub(crate) struct Snapshot {
    pack: Pack,
    root: ObjectId,
}

impl Snapshot {
    /// Like git, takes an annotated tag's id for its commit: `git rev-parse v1` prints that id.
    pub(super) fn new(pack: Pack, wanted: ObjectId) -> Result<Self, Error> {
        let (mut reader, mut id) = (pack.reader(), wanted);
        for _ in 0..=NESTED_TAGS {
            match reader.header(id)?.kind {
                Kind::Commit => {
                    let commit = structure(&mut reader, id, Kind::Commit)?;
                    let root = CommitRefIter::from_bytes(&commit, id.kind()).tree_id().map_err(damaged)?;
                    return Ok(Self { pack, root });
                }
                Kind::Tag => {
                    let tag = structure(&mut reader, id, Kind::Tag)?;
                    id = TagRefIter::from_bytes(&tag, id.kind()).target_id().map_err(damaged)?;
                }
                Kind::Tree | Kind::Blob => break,
            }
        }
        Err(RevisionUnavailable.because(format!("{wanted} is not a commit; check the ref")))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.pack.bytes()
    }

    /// This blocks.
    pub fn tree(&self, path: &SubPath, limits: &Limits) -> Result<Tree, Error> {
        walk(self.pack.reader(), &Object { id: self.root, executable: false }, path, limits)
    }

    /// This blocks.
    pub fn file(&self, path: &SubPath, limits: &Limits) -> Result<Option<Bytes>, Error> {
        read_file(self.pack.reader(), &Object { id: self.root, executable: false }, path, limits)
    }
}

/// Git keeps the executable bit in the folder, so one blob can be two files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Object {
    id: ObjectId,
    executable: bool,
}

impl Store for Reader<'_> {
    type Id = Object;

    fn list(&mut self, folder: &Object) -> Result<Entries<Object>, Error> {
        // Git knows the empty tree by heart, so a server need not send it.
        if folder.id.is_empty_tree() {
            return Ok(Vec::new());
        }
        let tree = structure(self, folder.id, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&tree, folder.id.kind()).map(|entry| {
            let entry = entry.map_err(damaged)?;
            let kind = entry.mode.kind();
            let object = Object { id: entry.oid.to_owned(), executable: kind == EntryKind::BlobExecutable };
            let found = match kind {
                EntryKind::Tree => Entry::Folder(object),
                EntryKind::Blob | EntryKind::BlobExecutable => Entry::File(object),
                EntryKind::Link => Entry::Link(object),
                EntryKind::Commit => Entry::Gap(Gap::Submodule),
            };
            Ok((entry.filename.to_vec(), found))
        });
        entries.collect()
    }

    fn link(&mut self, link: &Object, max_bytes: u64) -> Result<Option<Vec<u8>>, Error> {
        self.read(link.id, Kind::Blob, max_bytes)
    }

    fn file(&mut self, file: &Object, max_bytes: u64) -> Result<Option<File>, Error> {
        Ok(self.read(file.id, Kind::Blob, max_bytes)?.map(|bytes| File::new(bytes, file.executable)))
    }
}

fn structure(reader: &mut Reader, id: ObjectId, kind: Kind) -> Result<Vec<u8>, Error> {
    let content = reader.read(id, kind, STRUCTURE_BYTES)?;
    content.ok_or_else(|| too_big(&format!("holds a {kind} object larger than the limit of {}", Size(STRUCTURE_BYTES))))
}

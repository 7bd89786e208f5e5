//! Zip and tar archives, unpacked once within the limits and then read by the walker.

mod layer;
mod meter;
mod node;
mod root;
mod source;
mod spool;
mod tarball;
mod url;
mod zipfile;

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};

use bytes::Bytes;
use plugate_core::{Digest, Tree};

pub(crate) use self::layer::Layer;
pub(crate) use self::node::Folder;
use self::node::{Reader, Spot};
pub(crate) use self::root::Root;
pub(crate) use self::source::{Packed, check_digest};
pub(crate) use self::spool::Spool;
pub use self::url::ArchiveUrl;
use crate::ErrorKind::{FetchFailed, InvalidPlugin, InvalidSpec};
use crate::error::shown;
use crate::walk::{read_file, walk};
use crate::{Error, Limits, Reference, SubPath};

/// Reads a zip or tar.gz whose root is at the top or one folder down. This blocks.
pub fn unpack(bytes: &Bytes, limits: &Limits) -> Result<Tree, Error> {
    Unpacked::archive(Cursor::new(bytes), limits)?.tree(&SubPath::default(), limits)
}

/// All of one revision of an archive, a package or an artifact.
pub(crate) struct Unpacked {
    top: Folder,
    spool: Spool,
    pub root: Root,
    /// Names a plugin that has no folder of its own.
    pub name: Option<String>,
    pub notices: Vec<String>,
}

impl Unpacked {
    pub fn new(top: Folder, spool: Spool, root: Root) -> Self {
        Self { top, spool, root, name: None, notices: Vec::new() }
    }

    pub fn archive(source: impl Read + Seek, limits: &Limits) -> Result<Self, Error> {
        let mut spool = Spool::new(limits);
        let mut layer = Layer::new(&mut spool);
        layer.add_archive(source)?;
        Ok(Self::new(layer.finish(), spool, Root::Guess))
    }

    /// What it takes in memory and on disk.
    pub fn bytes(&self) -> u64 {
        self.spool.cost()
    }

    /// This blocks.
    pub fn tree(&self, path: &SubPath, limits: &Limits) -> Result<Tree, Error> {
        let (root, stripped) = self.root.find(&self.top, path);
        let mut tree = walk(Reader(&self.spool), &Spot::Folder(root), path, limits)?;
        tree.folder = tree.folder.or_else(|| stripped.map(str::to_owned)).or_else(|| self.name.clone());
        tree.notices.extend_from_slice(&self.notices);
        Ok(tree)
    }

    /// This blocks.
    pub fn file(&self, folder: &SubPath, file: &SubPath, limits: &Limits) -> Result<Option<Bytes>, Error> {
        let (root, _) = self.root.find(&self.top, folder);
        read_file(Reader(&self.spool), &Spot::Folder(root), &folder.join(file), limits)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Zip,
    Gzip,
    Zstd,
    Tar,
}

impl Format {
    /// Tells the formats apart by their first block, since names and media types are often wrong.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            // A tar with no entries is blocks of zeros.
            _ if start.starts_with(&[0; 512]) => Some(Self::Tar),
            _ if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) => Some(Self::Tar),
            _ => None,
        }
    }
}

impl Layer<'_> {
    pub fn add_archive(&mut self, source: impl Read + Seek) -> Result<(), Error> {
        let mut source = BufReader::with_capacity(64 << 10, source);
        match Format::of(source.fill_buf().map_err(no_scratch)?) {
            Some(Format::Zip) => zipfile::read(source, self),
            Some(Format::Gzip) => tarball::read(tarball::Gunzip::new(source), self),
            Some(Format::Tar) => tarball::read(source, self),
            Some(Format::Zstd) => Err(refused("is compressed with zstd, which is not read; compress it with gzip")),
            None => Err(refused("is neither a zip nor a tar.gz; check that the source names the archive itself")),
        }
    }
}

/// Reads a ref that can only be a SHA-256, in any of the ways that tools print one.
pub(crate) fn parse_reference(text: &str, what: &str) -> Result<Reference, Error> {
    let lower = text.to_ascii_lowercase();
    match format!("sha256:{}", lower.trim_prefix("sha256:")).parse::<Digest>() {
        Ok(digest) => Ok(Reference { name: None, id: Some(digest.to_string()) }),
        Err(_) => {
            Err(InvalidSpec
                .because(format!("{what} has no branches or tags; its ref is the sha256 digest of its content")))
        }
    }
}

/// Leaves `source` at its start. This blocks.
pub(crate) fn digest_of(source: &mut (impl Read + Seek)) -> io::Result<Digest> {
    let digest = Digest::of_reader(&mut *source)?;
    source.rewind()?;
    Ok(digest)
}

fn refused(why: impl Display) -> Error {
    InvalidPlugin.because(format!("the archive {why}"))
}

fn damaged(cause: impl Display) -> Error {
    refused(format_args!("cannot be read: {}; pack it again as a plain zip or tar.gz", shown(cause.to_string())))
}

pub(crate) fn no_scratch(error: io::Error) -> Error {
    FetchFailed.because(format!("cannot use a temporary file: {error}; check that TMPDIR is writable and has room"))
}

//! Reading an artifact that nobody vouches for. It may hold regular files and nothing else.

use std::io::Read;

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;
use plugate_core::{Digest, File, Files, text};
use tar::Archive;

/// For one artifact, packed or not. It is twice what the operator takes for a plugin.
pub(super) const BYTES: u64 = 512 << 20;
const FILES: usize = 100_000;

pub(super) struct Artifact {
    pub digest: Digest,
    pub packed: Vec<u8>,
    pub files: Files,
}

impl Artifact {
    /// The layout checks the paths. This blocks.
    pub fn read(packed: Vec<u8>, digest: Digest) -> Result<Self> {
        let found = Digest::of(&packed);
        ensure!(found == digest, "its digest is {found}, and the index gives {digest}");
        let mut files = Files::new();
        let mut archive = Archive::new(GzDecoder::new(packed.as_slice()).take(BYTES));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path = String::from_utf8(entry.path_bytes().into_owned())?;
            let shown = text::cut(&path, 200);
            ensure!(entry.header().entry_type().is_file(), "{shown} is no regular file");
            ensure!(!files.contains_key(&path), "it holds {shown} twice");
            ensure!(files.len() < FILES && entry.size() < BYTES, "it has over {FILES} files or {} MiB", BYTES >> 20);
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 == entry.size(), "it ends inside {shown}, or is over {} MiB", BYTES >> 20);
            bytes.shrink_to_fit();
            files.insert(path, File::new(bytes, entry.header().mode()? & 0o100 != 0));
        }
        ensure!(archive.into_inner().limit() > 0, "it unpacks to over {} MiB", BYTES >> 20);
        Ok(Self { digest, packed, files })
    }
}

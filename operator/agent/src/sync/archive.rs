//! An artifact that was downloaded, checked against its digest.

use anyhow::{Result, ensure};
use plugate_core::{Digest, Files};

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
        let files = plugate_store::artifact_files(packed.as_slice())?;
        Ok(Self { digest, packed, files })
    }
}

//! The names in a store.

use plugate_core::Digest;

/// Something that the store holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Tree(Digest),
    Artifact(Digest),
    Zip(Digest),
}

const TREES: &str = "trees";
const ARTIFACTS: &str = "artifacts";
pub(crate) const FOLDERS: [&str; 2] = [TREES, ARTIFACTS];
pub(crate) const OPERATORS: &str = "operators";
pub(crate) const TRASH: &str = "trash/";

impl Key {
    pub(crate) fn folder(self) -> &'static str {
        if matches!(self, Self::Tree(_)) { TREES } else { ARTIFACTS }
    }

    pub(crate) fn name(self) -> String {
        let (digest, ending) = match self {
            Self::Tree(id) => (id, "tar"),
            Self::Artifact(digest) => (digest, "tar.gz"),
            Self::Zip(digest) => (digest, "zip"),
        };
        format!("{}/{}.{ending}", self.folder(), digest.hex())
    }

    /// `None` for a name that is not ours: `--storage` may name a place where someone keeps other things.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let hex = name.split_once('/')?.1.split_once('.')?.0;
        let digest = format!("sha256:{hex}").parse().ok()?;
        [Self::Tree(digest), Self::Artifact(digest), Self::Zip(digest)].into_iter().find(|key| key.name() == name)
    }
}

pub(crate) fn in_trash(name: &str) -> String {
    format!("{TRASH}{name}")
}

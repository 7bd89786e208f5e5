//! What a plugin names without holding or fixing its content.

use crate::launch::Package;

const BUNDLE: &str = "bundle:";

/// Something to lock in [`Tree::pins`](crate::Tree::pins) or to unpack into [`Tree::bundles`](crate::Tree::bundles).
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    /// Its pin is an exact version, or an image's digest.
    Package(Package),
    /// An MCP bundle to download and unpack. Its pin is the digest of its bytes.
    BundleUrl(String),
    /// An MCP bundle to unpack, by its path in [`Tree::files`](crate::Tree::files). It needs no pin.
    BundleFile(String),
}

impl Float {
    /// Its key among pins. Users commit it, so it is a stored format.
    pub fn key(&self) -> String {
        match self {
            Self::Package(package) => package.to_string(),
            Self::BundleUrl(place) | Self::BundleFile(place) => format!("{BUNDLE}{place}"),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        match key.strip_prefix(BUNDLE) {
            Some("") => None,
            // No path in a tree has an empty part.
            Some(url) if url.contains("://") => Some(Self::BundleUrl(url.to_owned())),
            Some(path) => Some(Self::BundleFile(path.to_owned())),
            None => Package::from_key(key).map(Self::Package),
        }
    }
}

//! Where a plugin is: an origin, and a folder inside it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{
    ArchiveUrl, Error, GitUrl, Given, NpmPackage, OciRepository, Reference, Revision, ServerName, archive, git, mcp,
    npm,
};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Git(GitUrl),
    /// For the command line only: it reads whatever the process may read.
    Folder(PathBuf),
    Archive(ArchiveUrl),
    /// For the command line only, like a folder.
    ArchiveFile(PathBuf),
    Npm(NpmPackage),
    Oci(OciRepository),
    McpRegistry(ServerName),
    Given(Given),
}

impl Origin {
    /// The URL whose scheme, host and port may get this origin's credentials.
    pub fn url(&self) -> Option<&url::Url> {
        match self {
            Self::Git(url) => Some(url.as_url()),
            Self::Archive(url) => Some(url.as_url()),
            Self::Npm(package) => package.registry(),
            Self::Oci(repository) => Some(repository.registry()),
            Self::Folder(_) | Self::ArchiveFile(_) | Self::McpRegistry(_) | Self::Given(_) => None,
        }
    }

    /// Reads `spec.ref` by the rules of this kind of origin. Blank text counts as none.
    pub fn reference(&self, text: Option<&str>) -> Result<Reference, Error> {
        match (self, text.map(str::trim).filter(|text| !text.is_empty())) {
            (Self::Oci(repository), text) => repository.reference(text),
            (_, None) => Ok(Reference::default()),
            (Self::Git(_), Some(text)) => git::parse_reference(text),
            (Self::Folder(_), Some(text)) => archive::parse_reference(text, "a folder"),
            (Self::Archive(_) | Self::ArchiveFile(_), Some(text)) => archive::parse_reference(text, "an archive"),
            (Self::Given(_), Some(text)) => archive::parse_reference(text, "a ConfigMap"),
            (Self::Npm(_), Some(text)) => npm::parse_reference(text),
            (Self::McpRegistry(_), Some(text)) => mcp::parse_reference(text),
        }
    }

    /// What to tell a user whose `reference` left nothing to check `revision` against.
    pub fn notice(&self, reference: &Reference, revision: &Revision) -> Option<String> {
        (matches!(self, Self::Archive(_)) && reference.id.is_none()).then(|| {
            format!("no sha256 was given for the archive, so it is locked to what was downloaded, {}", revision.id)
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub origin: Origin,
    pub path: SubPath,
}

/// A folder inside an origin, with no empty, `.` or `..` part. The default is the root, shown as `.`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SubPath(String);

impl SubPath {
    const MAX_BYTES: usize = 4096;

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The parts joined by `/`; empty for the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    #[must_use]
    pub fn join(&self, below: &Self) -> Self {
        Self(format!("{}/{}", self.0, below.0).trim_matches('/').to_owned())
    }

    pub(crate) fn last(&self) -> Option<&str> {
        self.0.rsplit('/').next().filter(|name| !name.is_empty())
    }
}

impl FromStr for SubPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |why: &str| Err(InvalidSpec.because(format!("the path `{}` {why}", shown(text))));
        let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.len() > Self::MAX_BYTES {
            refuse(&format!("is longer than {} bytes", Self::MAX_BYTES))
        } else if text.contains('\\') {
            refuse("holds a backslash; separate folders with `/`")
        } else if text.contains(char::is_control) {
            refuse("holds a control character; remove it")
        } else if parts.contains(&"..") {
            refuse("holds `..`; name the folder from the root of the source")
        } else {
            Ok(Self(parts.join("/")))
        }
    }
}

impl fmt::Display for SubPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

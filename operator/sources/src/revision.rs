//! What a spec asks for, and what that was resolved to.

use std::fmt;
use std::str::FromStr;

use plugate_core::Digest;

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{Error, git};

/// What `spec.ref` says: a name to watch, an id to install, or both. The default is git's HEAD, or `latest`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    pub name: Option<String>,
    pub id: Option<String>,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, &self.id) {
            (Some(name), Some(id)) => write!(f, "{name}@{id}"),
            (Some(only), None) | (None, Some(only)) => f.write_str(only),
            (None, None) => f.write_str("HEAD"),
        }
    }
}

/// Content that cannot change, and the name under which it was found.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Revision {
    pub name: Option<String>,
    /// A commit's 40 hex digits, a `sha256:` digest, or a version in a registry.
    pub id: String,
}

impl Revision {
    /// For tables: `main@4f0c2a91`.
    pub fn short(&self) -> String {
        let digits = self.id.find(':').map_or(0, |colon| colon + 1);
        let id = self.id.get(..digits + 8).filter(|_| is_hash(&self.id)).unwrap_or(&self.id);
        Self { name: self.name.clone(), id: id.to_owned() }.to_string()
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name}@{}", self.id),
            None => f.write_str(&self.id),
        }
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, id) = text.rsplit_once('@').map_or((None, text), |(name, id)| (Some(name), id));
        // A version in the MCP Registry can be any word, so only an origin can tell whether an id is whole.
        if name == Some("") || id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(InvalidSpec.because(format!(
                "`{}` is not a revision; give a commit id, a digest or a version, alone or after `NAME@`",
                shown(text)
            )));
        }
        Ok(Self { name: name.map(str::to_owned), id: id.to_owned() })
    }
}

fn is_hash(id: &str) -> bool {
    git::parse_commit(id).is_ok() || id.parse::<Digest>().is_ok()
}

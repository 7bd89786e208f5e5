//! The name and version of a server in the MCP Registry.

use std::fmt;
use std::str::FromStr;

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{Error, Reference};

const NAME_BYTES: usize = 200;
const VERSION_BYTES: usize = 255;

pub(super) const LATEST: &str = "latest";

/// Such as `com.acme/notes`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ServerName(String);

impl ServerName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ServerName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let name = text.trim_prefix("mcp:");
        let made_of = |part: &str, marks: &[u8]| {
            !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte))
        };
        match name.split_once('/') {
            Some((owner, server)) if made_of(owner, b".-") && made_of(server, b"._-") && name.len() <= NAME_BYTES => {
                Ok(Self(name.to_owned()))
            }
            _ => Err(InvalidSpec.because(
                "that is not the name of a server in the MCP Registry; \
                 write one such as `com.acme/notes`, and give a version in ref",
            )),
        }
    }
}

impl fmt::Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mcp:{}", self.0)
    }
}

/// A version need not be semver. It only has to name one entry, in a URL's path and in a ref.
pub(super) fn is_version(text: &str) -> bool {
    !matches!(text, "" | "." | ".." | LATEST)
        && text.len() <= VERSION_BYTES
        && !text.starts_with(['^', '~', '<', '>', '=', '*'])
        && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'@')
}

pub(crate) fn parse_reference(text: &str) -> Result<Reference, Error> {
    let (name, id) = match text.split_once('@') {
        Some((LATEST, id)) => (Some(LATEST), Some(id)),
        _ if text == LATEST => (Some(LATEST), None),
        _ => (None, Some(text)),
    };
    if !id.is_none_or(is_version) {
        return Err(InvalidSpec.because(format!(
            "`{}` is not a version in the MCP Registry, which knows no ranges; write one such as `1.4.0`, or `latest`",
            shown(text)
        )));
    }
    Ok(Reference { name: name.map(str::to_owned), id: id.map(str::to_owned) })
}

//! What follows a package's name: a version, a range or a tag.

use std::fmt;

use nodejs_semver::{Range, Version};
use plugate_core::launch::{Ecosystem, Package};

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{Error, Reference};

const MAX_BYTES: usize = 256;

pub(super) enum Wanted {
    Exact(Version),
    Range(Range),
    Tag(String),
}

impl Wanted {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let is_tag = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte));
        let is_printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'@');
        if text.len() <= MAX_BYTES && is_printable {
            if let Some(version) = exact(text) {
                return Ok(Self::Exact(version));
            } else if let Ok(range) = Range::parse(text) {
                return Ok(Self::Range(range));
            } else if is_tag {
                return Ok(Self::Tag(text.to_owned()));
            }
        }
        Err(InvalidSpec.because(format!(
            "`{}` is not an npm version, range or tag; write one such as `1.4.0`, `^1.4` or `latest`",
            shown(text)
        )))
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Range(range) => range.fmt(f),
            Self::Tag(tag) => tag.fmt(f),
        }
    }
}

/// What is exact here is what an inventory takes for exact.
fn exact(text: &str) -> Option<Version> {
    let package = Package { ecosystem: Ecosystem::Npm, name: String::new(), version: Some(text.to_owned()) };
    Version::parse(package.exact_version()?).ok()
}

pub(crate) fn parse_reference(text: &str) -> Result<Reference, Error> {
    let (name, id) = match text.rsplit_once('@') {
        Some((name, id)) => (Some(name).filter(|name| !name.is_empty()), Some(id)),
        None if exact(text).is_some() => (None, Some(text)),
        None => (Some(text), None),
    };
    name.map(Wanted::parse).transpose()?;
    let id = id.map(|id| {
        exact(id).map(|version| version.to_string()).ok_or_else(|| {
            InvalidSpec.because(format!("`{}` after `@` is not an exact version; write one such as `1.4.0`", shown(id)))
        })
    });
    Ok(Reference { name: name.map(str::to_owned), id: id.transpose()? })
}

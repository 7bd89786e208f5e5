//! Tags and digests, as a spec writes them.

use plugate_core::Digest;

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{Error, Reference};

const TAG_BYTES: usize = 128;

pub(crate) fn parse_reference(text: &str) -> Result<Reference, Error> {
    let (tag, digest) = match text.split_once('@') {
        Some((tag, digest)) => (Some(tag).filter(|tag| !tag.is_empty()), Some(digest)),
        None if text.contains(':') => (None, Some(text)),
        None => (Some(text), None),
    };
    let is_tag = |tag: &str| {
        tag.len() <= TAG_BYTES
            && tag.starts_with(|first| first != '.' && first != '-')
            && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    match digest.map(str::parse::<Digest>).transpose() {
        Ok(digest) if tag.is_none_or(is_tag) => {
            Ok(Reference { name: tag.map(str::to_owned), id: digest.map(String::from) })
        }
        _ => Err(InvalidSpec.because(format!(
            "`{}` is not an OCI reference; write a tag, `sha256:` with 64 hex digits, or TAG@DIGEST",
            shown(text)
        ))),
    }
}

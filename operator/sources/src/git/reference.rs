//! Git's names and commit ids, as a spec writes them.

use gix_hash::ObjectId;
use plugate_core::text;

use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::{Error, Reference};

const NAME_BYTES: usize = 512;

/// Reads a name, a commit, `name@commit`, or Flux's `name@sha1:commit`.
pub(crate) fn parse_reference(text: &str) -> Result<Reference, Error> {
    let (before, last) = text.rsplit_once('@').map_or((None, text), |(before, last)| (Some(before), last));
    let commit = last.strip_prefix("sha1:").or(parse_commit(last).is_ok().then_some(last));
    let (name, id) = match commit {
        Some(commit) => (before, Some(parse_commit(commit)?.to_string())),
        // Digits alone are more often a date or a build number, and `refs/` says that it is a name.
        None if is_abbreviation(last) && !last.bytes().all(|b| b.is_ascii_digit()) && !text.starts_with("refs/") => {
            let text = shown(text);
            let as_name = format!(", or write `refs/heads/{text}` or `refs/tags/{text}` if it is a name");
            let as_name = if before.is_some() { "; `kubectl get` shortens them" } else { &as_name };
            return Err(InvalidSpec
                .because(format!("the ref `{text}` looks like a shortened commit; give all 40 digits{as_name}")));
        }
        None => (Some(text), None),
    };
    Ok(Reference { name: parse_name(name)?, id })
}

pub(crate) fn parse_commit(text: &str) -> Result<ObjectId, Error> {
    let commit = ObjectId::from_hex(text.as_bytes()).ok().filter(|_| text.len() == 40);
    commit.ok_or_else(|| InvalidSpec.because(format!("`{}` is not a commit id; give all 40 digits", shown(text))))
}

pub(super) fn is_abbreviation(text: &str) -> bool {
    let digits = text.trim_end_matches('…');
    (7..40).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A valid branch, tag or full ref name; `None` is HEAD.
pub(super) fn parse_name(name: Option<&str>) -> Result<Option<String>, Error> {
    match name {
        None | Some("HEAD") => Ok(None),
        Some(name) if is_valid(name) => Ok(Some(name.to_owned())),
        Some(name) => Err(InvalidSpec.because(format!(
            "`{}` is not a git ref; give a branch, a tag, a whole commit id or NAME@COMMIT",
            shown(name)
        ))),
    }
}

/// Names end up in status and in users' files, so they must also show as what they are.
pub(super) fn is_valid(name: &str) -> bool {
    name.len() <= NAME_BYTES && gix_validate::reference::name_partial(name.into()).is_ok() && text::escape(name) == name
}

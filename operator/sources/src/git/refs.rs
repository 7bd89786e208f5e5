//! Finding a name among a remote's refs.

use std::collections::BTreeSet;

use gix_protocol::handshake::Ref;
use plugate_core::near;

use super::reference::{is_abbreviation, is_valid, parse_name};
use crate::ErrorKind::{InvalidSpec, RevisionUnavailable};
use crate::error::did_you_mean;
use crate::{Error, GitUrl, Revision};

pub(super) const BRANCHES_AND_TAGS: [&str; 2] = ["refs/heads/", "refs/tags/"];

/// A valid branch, tag or full ref name; `None` is HEAD.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name(Option<String>);

impl Name {
    pub fn parse(name: Option<&str>) -> Result<Self, Error> {
        parse_name(name).map(Self)
    }

    /// The full names that it can stand for.
    pub fn candidates(&self) -> Vec<String> {
        match &self.0 {
            None => vec!["HEAD".to_owned()],
            Some(full) if full.starts_with("refs/") => vec![full.clone()],
            Some(short) => vec![format!("refs/heads/{short}"), format!("refs/tags/{short}")],
        }
    }

    /// `all` lists every branch and tag, and is called only to suggest one.
    pub fn find(&self, url: &GitUrl, refs: &[Ref], all: impl FnOnce() -> Vec<Ref>) -> Result<Revision, Error> {
        let lookup = |candidate: &String| {
            refs.iter().find_map(|remote| {
                let (name, object, peeled) = remote.unpack();
                (name == candidate.as_str()).then_some((remote, peeled.or(object)?))
            })
        };
        let found: Vec<_> = self.candidates().iter().filter_map(lookup).collect();
        match (found.as_slice(), self.0.as_deref()) {
            ([(remote, id)], _) => {
                Ok(Revision { name: self.0.clone().or_else(|| branch_of(remote)), id: id.to_string() })
            }
            (_, None) => Err(RevisionUnavailable
                .because(format!("{url} is empty or has no default branch; push a commit, or name a branch in ref"))),
            ([], Some(name)) => {
                let mend = match name.rsplit('@').next() {
                    Some(last) if is_abbreviation(last) => "if it is a commit, give all 40 digits".to_owned(),
                    _ => suggestion(name, &all()).unwrap_or_else(|| "check the ref".to_owned()),
                };
                Err(RevisionUnavailable.because(format!("{url} has no branch or tag `{name}`; {mend}")))
            }
            // Git would take the tag, so whoever may push tags could stand in for a protected branch.
            (_, Some(name)) => Err(InvalidSpec.because(format!(
                "`{name}` is ambiguous, since {url} has both a branch and a tag of that name; \
                 write `refs/heads/{name}` or `refs/tags/{name}`"
            ))),
        }
    }
}

/// Only short names are compared, since all the full ones start alike.
fn suggestion(wanted: &str, refs: &[Ref]) -> Option<String> {
    fn short(full: &str) -> Option<&str> {
        BRANCHES_AND_TAGS.iter().find_map(|prefix| full.strip_prefix(prefix))
    }
    let names: BTreeSet<_> = refs.iter().filter_map(|remote| short(str::from_utf8(remote.unpack().0).ok()?)).collect();
    did_you_mean(near::names(short(wanted).unwrap_or(wanted), names.into_iter()))
}

/// The branch that HEAD points at, spelled so that it reads back as that branch.
fn branch_of(head: &Ref) -> Option<String> {
    let Ref::Symbolic { target, .. } = head else { return None };
    let full = str::from_utf8(target).ok().filter(|full| is_valid(full))?;
    let short = full.strip_prefix("refs/heads/")?;
    Some(if short == "HEAD" || short.starts_with("refs/") { full } else { short }.to_owned())
}

//! The folders that a mistyped path may have meant.

use std::rc::Rc;

use plugate_core::near;

use super::resolve::{Folder, Resolver, Target};
use super::{Entry, Store, names};
use crate::error::did_you_mean;

/// The mend for a `path` that leads nowhere.
pub(super) fn mend<S: Store>(resolver: &mut Resolver<S>, root: &Rc<Folder<S::Id>>, path: &str) -> String {
    let (mut folder, mut done) = (Rc::clone(root), 0);
    let suggestion = path.split('/').find_map(|part| {
        if let Ok(Target::Folder(inner)) = resolver.path(&folder, part.as_bytes()) {
            (folder, done) = (inner, done + part.len() + 1);
            return None;
        }
        let folders = folder.listing.iter().filter(|(_, entry)| matches!(entry, Entry::Folder(_) | Entry::Link(_)));
        let known = folders.filter_map(|(name, _)| names::check(name).ok()).filter(|name| *name != part);
        let (before, after) = (&path[..done], &path[done + part.len()..]);
        Some(did_you_mean(near::names(part, known).map(|name| format!("{before}{name}{after}"))))
    });
    suggestion.flatten().unwrap_or_else(|| "check the path and the ref".to_owned())
}

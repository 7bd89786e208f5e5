//! Finding what a path or a link leads to, without ever leaving the source.

use std::collections::HashMap;
use std::rc::Rc;

use plugate_core::Gap;

use super::{Entry, Store, names};
use crate::ErrorKind::{InvalidPlugin, LimitExceeded};
use crate::error::shown;
use crate::limits::Limit;
use crate::{Error, Limits};

/// Linux's own bound on one link's text.
const LINK_BYTES: u64 = 4096;

/// Counted from the source's root, so it must leave room for the plugin's path and its own depth.
pub(crate) const SOURCE_DEPTH: usize = 256;

/// A folder's entries, sorted by name.
pub(super) type Listing<Id> = Rc<[(Vec<u8>, Entry<Id>)]>;

/// A folder where it really is, which is what `..` in a link starts from.
pub(super) struct Folder<Id> {
    /// From the source's root, with a `/` after each part.
    path: String,
    depth: usize,
    parent: Option<Rc<Self>>,
    pub listing: Listing<Id>,
}

impl<Id> Folder<Id> {
    /// Whether `other` is this folder or lies below it.
    pub fn holds(&self, other: &Self) -> bool {
        other.path.starts_with(&self.path)
    }
}

pub(super) enum Target<Id> {
    File(Id),
    Folder(Rc<Folder<Id>>),
    Gap(Gap),
}

pub(super) struct Resolver<S: Store> {
    pub store: S,
    listings: HashMap<S::Id, Listing<S::Id>>,
    /// Bounds the work that yields no file: empty folders, long links, listings passed on the way.
    steps_left: usize,
    link_depth: usize,
}

impl<S: Store> Resolver<S> {
    pub fn new(store: S, limits: &Limits) -> Self {
        let steps_left = limits.files.saturating_mul(10).saturating_add(100_000);
        Self { store, listings: HashMap::new(), steps_left, link_depth: limits.link_depth }
    }

    pub fn root(&mut self, id: &S::Id) -> Result<Rc<Folder<S::Id>>, Error> {
        Ok(Rc::new(Folder { path: String::new(), depth: 0, parent: None, listing: self.list(id, "")? }))
    }

    /// What the relative `path` leads to from `start`.
    pub fn path(&mut self, start: &Rc<Folder<S::Id>>, path: &[u8]) -> Result<Target<S::Id>, Error> {
        self.follow_path(start, path, &mut 0)
    }

    /// What an entry of `folder` leads to.
    pub fn entry(
        &mut self,
        folder: &Rc<Folder<S::Id>>,
        name: &str,
        entry: &Entry<S::Id>,
    ) -> Result<Target<S::Id>, Error> {
        self.spend(1)?;
        self.follow_entry(folder, name, entry, &mut 0)
    }

    fn follow_entry(
        &mut self,
        folder: &Rc<Folder<S::Id>>,
        name: &str,
        entry: &Entry<S::Id>,
        hops: &mut usize,
    ) -> Result<Target<S::Id>, Error> {
        match entry {
            Entry::File(id) => Ok(Target::File(id.clone())),
            Entry::Gap(gap) => Ok(Target::Gap(*gap)),
            Entry::Folder(id) => self.enter(folder, name, id).map(Target::Folder),
            Entry::Link(_) if *hops == self.link_depth => Err(LimitExceeded.because(format!(
                "the link `{}` is part of a loop, or of a chain longer than the limit of {}; remove it, {}",
                shown(format!("{}{name}", folder.path)),
                self.link_depth,
                Limit::LinkDepth.or_raise()
            ))),
            Entry::Link(id) => {
                *hops += 1;
                match self.store.link(id, LINK_BYTES)?.as_deref() {
                    None | Some([]) => Ok(Target::Gap(Gap::BrokenLink)),
                    // Even if it points back in: a commit of the same folder could not know that.
                    Some([b'/', ..]) => Ok(Target::Gap(Gap::EscapingLink)),
                    Some(path) => self.follow_path(folder, path, hops),
                }
            }
        }
    }

    fn follow_path(
        &mut self,
        start: &Rc<Folder<S::Id>>,
        path: &[u8],
        hops: &mut usize,
    ) -> Result<Target<S::Id>, Error> {
        let mut target = Target::Folder(Rc::clone(start));
        for part in path.split(|byte| *byte == b'/') {
            self.spend(cost(part))?;
            let folder = match target {
                Target::Folder(folder) => folder,
                Target::File(_) => return Ok(Target::Gap(Gap::BrokenLink)),
                Target::Gap(_) => break,
            };
            target = match part {
                b"" | b"." => Target::Folder(folder),
                b".." => folder.parent.clone().map_or(Target::Gap(Gap::EscapingLink), Target::Folder),
                _ => {
                    let found = folder.listing.binary_search_by(|(name, _)| name.as_slice().cmp(part));
                    match (found, names::check(part)) {
                        (Ok(index), Ok(name)) => self.follow_entry(&folder, name, &folder.listing[index].1, hops)?,
                        _ => Target::Gap(Gap::BrokenLink),
                    }
                }
            };
        }
        Ok(target)
    }

    fn enter(&mut self, parent: &Rc<Folder<S::Id>>, name: &str, id: &S::Id) -> Result<Rc<Folder<S::Id>>, Error> {
        let path = format!("{}{name}/", parent.path);
        self.spend(cost(path.as_bytes()))?;
        if parent.depth == SOURCE_DEPTH {
            return Err(LimitExceeded
                .because(format!("`{}` is more than {SOURCE_DEPTH} folders deep; flatten it", shown(path))));
        }
        let listing = self.list(id, &path)?;
        Ok(Rc::new(Folder { path, depth: parent.depth + 1, parent: Some(Rc::clone(parent)), listing }))
    }

    fn list(&mut self, id: &S::Id, path: &str) -> Result<Listing<S::Id>, Error> {
        if let Some(listing) = self.listings.get(id) {
            return Ok(Rc::clone(listing));
        }
        let mut entries = self.store.list(id)?;
        self.spend(entries.iter().map(|(name, _)| cost(name)).sum())?;
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        if let Some([(name, _), _]) = entries.array_windows().find(|[(one, _), (other, _)]| one == other) {
            return Err(InvalidPlugin.because(format!(
                "the source has two entries named `{}`; keep one",
                shown([path.as_bytes(), name].concat())
            )));
        }
        let listing = Listing::from(entries);
        self.listings.insert(id.clone(), Rc::clone(&listing));
        Ok(listing)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or_else(|| {
            LimitExceeded.because(format!(
                "the plugin has too many folders and links to walk; remove those it does not need, {}",
                Limit::Files.or_raise()
            ))
        })?;
        Ok(())
    }
}

/// Long text costs more steps, so that the steps bound memory too.
fn cost(text: &[u8]) -> usize {
    1 + text.len() / 128
}

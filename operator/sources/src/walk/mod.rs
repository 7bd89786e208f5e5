//! The one walker: turns any source of folders, files and links into a [`Tree`], within the limits.

mod names;
mod resolve;
mod typo;

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use bytes::Bytes;
use plugate_core::{File, Gap, Tree, fold_case};

pub(crate) use self::names::is_dot_git;
pub(crate) use self::resolve::SOURCE_DEPTH;
use self::resolve::{Folder, Resolver, Target};
use crate::ErrorKind::{InvalidPlugin, LimitExceeded};
use crate::error::shown;
use crate::limits::{Limit, Size};
use crate::{Error, Limits, SubPath};

pub(crate) enum Entry<Id> {
    File(Id),
    Folder(Id),
    Link(Id),
    Gap(Gap),
}

/// A folder's entries by their raw names, in any order.
pub(crate) type Entries<Id> = Vec<(Vec<u8>, Entry<Id>)>;

/// Where the walker reads from. A store follows no link and judges no name.
pub(crate) trait Store {
    /// Equal ids have equal content, so each file and folder is read once.
    type Id: Clone + Eq + Hash;

    fn list(&mut self, folder: &Self::Id) -> Result<Entries<Self::Id>, Error>;

    /// The link's text, or `None` if it is longer than `max_bytes`.
    fn link(&mut self, link: &Self::Id, max_bytes: u64) -> Result<Option<Vec<u8>>, Error>;

    /// The file, or `None`, without loading it, if it is longer than `max_bytes`.
    fn file(&mut self, file: &Self::Id, max_bytes: u64) -> Result<Option<File>, Error>;
}

/// Reads the folder at `path` below `root`. Links may lead anywhere below `root`.
pub(crate) fn walk<S: Store>(store: S, root: &S::Id, path: &SubPath, limits: &Limits) -> Result<Tree, Error> {
    let mut resolver = Resolver::new(store, limits);
    let root = resolver.root(root)?;
    let refuse = |why: &str| Err(InvalidPlugin.because(format!("the path `{}` {why}", shown(path.as_str()))));
    let start = match resolver.path(&root, path.as_str().as_bytes())? {
        Target::Folder(folder) => folder,
        Target::File(_) | Target::Gap(Gap::Special) => return refuse("is not a folder; name the plugin's folder"),
        Target::Gap(Gap::BrokenLink) => {
            return refuse(&format!(
                "does not exist in the source; {}",
                typo::mend(&mut resolver, &root, path.as_str())
            ));
        }
        Target::Gap(Gap::EscapingLink) => return refuse("is a link that leaves the source; name a folder inside it"),
        Target::Gap(Gap::Submodule) => return refuse("is in a submodule; use that repository as the source"),
    };
    let tree = Tree { folder: path.last().map(str::to_owned), ..Tree::default() };
    let mut walker = Walker { resolver, limits, tree, bytes: 0, strays: 0, read: HashMap::new(), open: Vec::new() };
    walker.add_folder(&start, "")?;
    check_case(&walker.tree, limits)?;
    Ok(walker.tree)
}

/// Reads the file at `path` below `root`, and nothing else. `None` if the path leads to no file.
pub(crate) fn read_file<S: Store>(
    store: S,
    root: &S::Id,
    path: &SubPath,
    limits: &Limits,
) -> Result<Option<Bytes>, Error> {
    let mut resolver = Resolver::new(store, limits);
    let root = resolver.root(root)?;
    match resolver.path(&root, path.as_str().as_bytes())? {
        Target::File(id) => Ok(Some(load(&mut resolver.store, &id, path.as_str(), limits)?.bytes().clone())),
        Target::Folder(_) | Target::Gap(_) => Ok(None),
    }
}

fn load<S: Store>(store: &mut S, id: &S::Id, path: &str, limits: &Limits) -> Result<File, Error> {
    store.file(id, limits.file_bytes)?.ok_or_else(|| {
        LimitExceeded.because(format!(
            "`{}` is larger than the limit of {} for one file; move it out of the plugin, {}",
            shown(path),
            Size(limits.file_bytes),
            Limit::FileSize.or_raise()
        ))
    })
}

struct Walker<'a, S: Store> {
    resolver: Resolver<S>,
    limits: &'a Limits,
    tree: Tree,
    bytes: u64,
    strays: usize,
    read: HashMap<S::Id, File>,
    /// The folders being copied, outermost first.
    open: Vec<Rc<Folder<S::Id>>>,
}

impl<S: Store> Walker<'_, S> {
    fn add_folder(&mut self, folder: &Rc<Folder<S::Id>>, prefix: &str) -> Result<(), Error> {
        self.open.push(Rc::clone(folder));
        for (name, entry) in folder.listing.iter() {
            let name = names::check(name).map_err(|why| {
                let path = shown([prefix.as_bytes(), name].concat());
                InvalidPlugin.because(format!("the name of `{path}` {why}; rename or remove it"))
            })?;
            let path = format!("{prefix}{name}");
            self.limits.check_path(&path).map_err(|cause| LimitExceeded.because(cause))?;
            match self.resolver.entry(folder, name, entry)? {
                Target::File(id) => self.add_file(path, id)?,
                Target::Gap(Gap::EscapingLink) => self.add_stray(path)?,
                Target::Gap(gap) => self.add_gap(path, gap)?,
                // A copy of this folder would hold the link again, and so on without end. It is no refusal, since
                // repositories that are one plugin have `plugins/NAME -> ..` for Codex's marketplace.
                Target::Folder(inner) if self.open.iter().any(|open| inner.holds(open)) => {
                    self.add_gap(path, Gap::BrokenLink)?;
                }
                Target::Folder(inner) => self.add_folder(&inner, &format!("{path}/"))?,
            }
        }
        self.open.pop();
        Ok(())
    }

    fn add_file(&mut self, path: String, id: S::Id) -> Result<(), Error> {
        self.check_count()?;
        let bytes = self.limits.bytes;
        let file = match self.read.get(&id) {
            Some(file) => file.clone(),
            None => load(&mut self.resolver.store, &id, &path, self.limits)?,
        };
        // Every copy counts, since every copy is written into an artifact.
        self.bytes += file.bytes().len() as u64;
        if self.bytes > bytes {
            return Err(too_big(&Size(bytes).to_string(), Limit::PluginSize));
        }
        self.read.insert(id, file.clone());
        self.tree.files.insert(path, file);
        Ok(())
    }

    fn add_gap(&mut self, path: String, gap: Gap) -> Result<(), Error> {
        self.check_count()?;
        self.tree.gaps.insert(path, gap);
        Ok(())
    }

    /// A link that leads out of the source, which the reader will warn of.
    fn add_stray(&mut self, path: String) -> Result<(), Error> {
        self.strays += 1;
        if self.strays > self.limits.stray_links {
            return Err(LimitExceeded.because(format!(
                "`{}` is a link out of the source, and the limit on such links is {}; remove it, {} to leave it out",
                shown(path),
                self.limits.stray_links,
                Limit::StrayLinks.or_raise()
            )));
        }
        self.add_gap(path, Gap::EscapingLink)
    }

    fn check_count(&self) -> Result<(), Error> {
        if self.tree.files.len() + self.tree.gaps.len() < self.limits.files {
            return Ok(());
        }
        Err(too_big(&format!("{} files", self.limits.files), Limit::Files))
    }
}

fn too_big(amount: &str, limit: Limit) -> Error {
    LimitExceeded.because(format!(
        "the plugin holds more than the limit of {amount}, links resolved; \
         point the path at the plugin's own folder, remove what it does not need, {}",
        limit.or_raise()
    ))
}

/// Most laptops hold only one of two such files, so a set that had them could not be synced there.
fn check_case(tree: &Tree, limits: &Limits) -> Result<(), Error> {
    let mut folded = HashMap::new();
    let mut twins = tree.files.keys().filter_map(|path| Some((folded.insert(fold_case(path), path)?, path)));
    let Some((one, other)) = twins.nth(limits.case_twins) else { return Ok(()) };
    Err(LimitExceeded.because(format!(
        "`{}` and `{}` differ only in letter case, and the limit on such files is {}; rename one, {}",
        shown(one),
        shown(other),
        limits.case_twins,
        Limit::CaseTwins.or_raise()
    )))
}

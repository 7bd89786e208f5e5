//! The folders of an unpacked archive, as the walker reads them.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ptr;

use plugate_core::{File, Gap};

use super::Spool;
use crate::Error;
use crate::walk::{Entries, Entry, Store};

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..wh..opq";

/// Where some bytes are in the [`Spool`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub start: u64,
    pub length: u64,
}

/// Anything but a folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    File { content: Span, executable: bool },
    Link(Span),
    Special,
}

pub(super) enum Node {
    Folder(Folder),
    Leaf(Leaf),
}

#[derive(Default)]
pub(crate) struct Folder {
    pub(super) entries: BTreeMap<Vec<u8>, Node>,
}

impl Folder {
    pub(super) fn get(&self, parts: &[&[u8]]) -> Option<&Node> {
        let (first, rest) = parts.split_first()?;
        match self.entries.get(*first)? {
            node if rest.is_empty() => Some(node),
            Node::Folder(inner) => inner.get(rest),
            Node::Leaf(_) => None,
        }
    }

    /// Applies an image's next layer. Its whiteouts remove only what the layers below it hold.
    pub fn cover(&mut self, upper: Self) {
        if upper.entries.contains_key(OPAQUE) {
            self.entries.clear();
        }
        for hidden in upper.entries.keys().filter_map(|name| name.strip_prefix(WHITEOUT)) {
            self.entries.remove(hidden);
        }
        for (name, mut node) in upper.entries.into_iter().filter(|(name, _)| !name.starts_with(WHITEOUT)) {
            if let Node::Folder(upper) = node {
                let mut lower = match self.entries.remove(&name) {
                    Some(Node::Folder(lower)) => lower,
                    Some(Node::Leaf(_)) | None => Self::default(),
                };
                lower.cover(upper);
                node = Node::Folder(lower);
            }
            self.entries.insert(name, node);
        }
    }
}

/// A folder is told by its address, so that no comparison reads what is in it.
impl PartialEq for Folder {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Folder {}

impl Hash for Folder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Spot<'a> {
    Folder(&'a Folder),
    Leaf(Leaf),
}

pub(super) struct Reader<'a>(pub &'a Spool);

impl<'a> Store for Reader<'a> {
    type Id = Spot<'a>;

    fn list(&mut self, folder: &Spot<'a>) -> Result<Entries<Spot<'a>>, Error> {
        let Spot::Folder(folder) = *folder else { return Ok(Vec::new()) };
        let entry = |node: &'a Node| match *node {
            Node::Folder(ref inner) => Entry::Folder(Spot::Folder(inner)),
            Node::Leaf(leaf @ Leaf::File { .. }) => Entry::File(Spot::Leaf(leaf)),
            Node::Leaf(leaf @ Leaf::Link(_)) => Entry::Link(Spot::Leaf(leaf)),
            Node::Leaf(Leaf::Special) => Entry::Gap(Gap::Special),
        };
        Ok(folder.entries.iter().map(|(name, node)| (name.clone(), entry(node))).collect())
    }

    fn link(&mut self, link: &Spot<'a>, max_bytes: u64) -> Result<Option<Vec<u8>>, Error> {
        match *link {
            Spot::Leaf(Leaf::Link(text)) if text.length <= max_bytes => self.0.read(text).map(Some),
            _ => Ok(None),
        }
    }

    fn file(&mut self, file: &Spot<'a>, max_bytes: u64) -> Result<Option<File>, Error> {
        match *file {
            Spot::Leaf(Leaf::File { content, executable }) if content.length <= max_bytes => {
                Ok(Some(File::new(self.0.read(content)?, executable)))
            }
            _ => Ok(None),
        }
    }
}

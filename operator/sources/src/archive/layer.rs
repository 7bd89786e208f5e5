//! Builds folders from a flat list of entries, and refuses a list that two tools could unpack differently.

use std::collections::btree_map::Entry;
use std::io::Read;

use super::node::{Folder, Leaf, Node, Span};
use super::spool::too_big;
use super::{Spool, refused};
use crate::Error;
use crate::error::shown;
use crate::walk::{SOURCE_DEPTH, is_dot_git};

/// Linux's own bounds.
const PATH_BYTES: usize = 4096;
const NAME_BYTES: usize = 255;

pub(crate) struct Layer<'a> {
    pub(super) spool: &'a mut Spool,
    top: Folder,
    /// Whether `/` means the top, as it does in an image.
    rooted: bool,
}

impl<'a> Layer<'a> {
    pub fn new(spool: &'a mut Spool) -> Self {
        Self::beside(Folder::default(), spool)
    }

    /// Goes on where an earlier list ended.
    pub fn beside(top: Folder, spool: &'a mut Spool) -> Self {
        Self { spool, top, rooted: false }
    }

    pub fn of_image(spool: &'a mut Spool) -> Self {
        Self { rooted: true, ..Self::new(spool) }
    }

    pub fn finish(mut self) -> Folder {
        // Finder's resource forks.
        self.top.entries.remove(b"__MACOSX".as_slice());
        self.top
    }

    /// For a source that keeps no modes: a script is taken to be executable.
    pub fn add_loose_file(&mut self, path: &str, content: impl Read) -> Result<(), Error> {
        let content = self.spool.append(content)?;
        let executable = self.spool.read(Span { length: content.length.min(2), ..content })? == b"#!";
        self.add(path.as_bytes(), Node::Leaf(Leaf::File { content, executable }))
    }

    pub(super) fn add_file(&mut self, path: &[u8], mode: u32, content: impl Read) -> Result<(), Error> {
        let content = self.spool.append(content)?;
        // Git, too, looks at the owner's bit alone.
        self.add(path, Node::Leaf(Leaf::File { content, executable: mode & 0o100 != 0 }))
    }

    pub(super) fn add_link(&mut self, path: &[u8], text: impl Read) -> Result<(), Error> {
        let text = self.spool.append(text)?;
        self.add(path, Node::Leaf(Leaf::Link(text)))
    }

    pub(super) fn add_hard_link(&mut self, path: &[u8], target: &[u8]) -> Result<(), Error> {
        match self.top.get(&self.parts(target)?) {
            Some(&Node::Leaf(leaf)) => self.add(path, Node::Leaf(leaf)),
            Some(Node::Folder(_)) | None => Err(refused(format_args!(
                "has a hard link `{}` to `{}`, which is no earlier file in it; pack a copy instead",
                shown(path),
                shown(target)
            ))),
        }
    }

    pub(super) fn add_folder(&mut self, path: &[u8]) -> Result<(), Error> {
        self.add(path, Node::Folder(Folder::default()))
    }

    pub(super) fn add_special(&mut self, path: &[u8]) -> Result<(), Error> {
        self.add(path, Node::Leaf(Leaf::Special))
    }

    fn add(&mut self, path: &[u8], node: Node) -> Result<(), Error> {
        self.spool.count_entry()?;
        let parts = self.parts(path)?;
        let Some((name, parents)) = parts.split_last() else {
            return match node {
                Node::Folder(_) => Ok(()),
                Node::Leaf(_) => Err(refused("has a file with no name; remove it")),
            };
        };
        let mut folder = &mut self.top;
        for parent in parents {
            if !folder.entries.contains_key(*parent) {
                self.spool.count_entry()?;
            }
            folder = match folder.entries.entry(parent.to_vec()).or_insert_with(|| Node::Folder(Folder::default())) {
                Node::Folder(inner) => inner,
                Node::Leaf(_) => {
                    return Err(refused(format_args!("puts `{}` below a file or a link; remove one", shown(path))));
                }
            };
        }
        match folder.entries.entry(name.to_vec()) {
            Entry::Vacant(place) => drop(place.insert(node)),
            Entry::Occupied(earlier) if agree(self.spool, earlier.get(), &node)? => {}
            Entry::Occupied(_) => {
                return Err(refused(format_args!("has two different entries named `{}`; keep one", shown(path))));
            }
        }
        Ok(())
    }

    fn parts<'p>(&self, path: &'p [u8]) -> Result<Vec<&'p [u8]>, Error> {
        if path.len() > PATH_BYTES {
            return Err(too_big(&format!("has a path longer than {PATH_BYTES} bytes, `{}`", shown(path))));
        }
        let parts: Vec<_> = path.split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b".")).collect();
        if parts.len() > SOURCE_DEPTH {
            Err(too_big(&format!("has a path more than {SOURCE_DEPTH} folders deep, `{}`", shown(path))))
        } else if parts.iter().any(|part| part.len() > NAME_BYTES) {
            Err(too_big(&format!("has a name longer than {NAME_BYTES} bytes in `{}`", shown(path))))
        } else if parts.iter().any(|part| *part == b"..") || (path.starts_with(b"/") && !self.rooted) {
            Err(refused(format_args!("has the path `{}`, which leaves its root; pack relative paths", shown(path))))
        } else if parts.iter().any(|part| is_dot_git(part)) {
            Err(refused(format_args!(
                "holds `{}`, and a `.git` folder can make git run code; pack the plugin without it, as `git archive` does",
                shown(path)
            )))
        } else {
            Ok(parts)
        }
    }
}

/// Some packers list a file twice, which is harmless as long as it does not matter which entry wins.
fn agree(spool: &Spool, one: &Node, other: &Node) -> Result<bool, Error> {
    match (one, other) {
        (Node::Folder(_), Node::Folder(_)) => Ok(true),
        (Node::Leaf(Leaf::Link(one)), Node::Leaf(Leaf::Link(other))) => spool.same(*one, *other),
        (
            Node::Leaf(Leaf::File { content, executable }),
            Node::Leaf(Leaf::File { content: again, executable: executable_again }),
        ) => Ok(executable == executable_again && spool.same(*content, *again)?),
        _ => Ok(false),
    }
}

//! Where a source's root is: at the top of its archive, or in the lone folder there.

use super::node::{Folder, Node};
use crate::SubPath;

/// Folders that a plugin keeps at its own root, besides the hidden ones.
const CONTENT: [&str; 10] =
    ["agents", "bin", "commands", "hooks", "monitors", "output-styles", "rules", "skills", "themes", "workflows"];

/// Whatever holds one of these is a root, whatever it is called.
const MANIFESTS: [&str; 3] = [".claude-plugin", "plugin.json", "oz0-plugin.yaml"];

#[derive(Clone, Copy)]
pub(crate) enum Root {
    Top,
    /// In the lone folder, whose name means nothing: npm's `package`.
    Wrapped,
    /// In the lone folder, unless that is itself part of a plugin.
    Guess,
}

impl Root {
    /// The folder that `path` starts from, and its name if that can name a plugin.
    pub(super) fn find<'a>(self, top: &'a Folder, path: &SubPath) -> (&'a Folder, Option<&'a str>) {
        match (self, lone_folder(top)) {
            (Self::Wrapped, Some((_, inner))) => (inner, None),
            (Self::Guess, Some((name, inner))) if is_wrapper(name, inner) && !starts_above(name, inner, path) => {
                (inner, Some(name))
            }
            _ => (top, None),
        }
    }
}

fn lone_folder(top: &Folder) -> Option<(&str, &Folder)> {
    // What macOS leaves beside a folder.
    let mut entries = top.entries.iter().filter(|(name, _)| *name != b".DS_Store" && !name.starts_with(b"._"));
    match (entries.next()?, entries.next()) {
        ((name, Node::Folder(inner)), None) => Some((str::from_utf8(name).ok()?, inner)),
        _ => None,
    }
}

fn is_wrapper(name: &str, inner: &Folder) -> bool {
    let has_manifest = MANIFESTS.iter().any(|manifest| inner.entries.contains_key(manifest.as_bytes()));
    !name.starts_with('.') && (has_manifest || !CONTENT.contains(&name))
}

/// A path may also be written as a listing of the archive shows it, the lone folder first.
fn starts_above(name: &str, inner: &Folder, path: &SubPath) -> bool {
    let parts: Vec<_> = path.as_str().split('/').map(str::as_bytes).collect();
    parts.first() == Some(&name.as_bytes()) && inner.get(&parts).is_none()
}

//! Which file names may enter a tree.

use gix_validate::path::component::{self, Options};

/// Every spelling that some file system takes for `.git` is refused. Names that only Windows cannot
/// store (`aux.md`, `a:b`) do no harm and occur in real plugins.
const RULES: Options = Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };

const DOT_GIT: &str = "can be read as `.git`";

pub(crate) fn is_dot_git(name: &[u8]) -> bool {
    check(name) == Err(DOT_GIT)
}

/// The name as text, or what is wrong with it.
pub(super) fn check(name: &[u8]) -> Result<&str, &'static str> {
    let text = str::from_utf8(name).map_err(|_| "is not UTF-8")?;
    if text.contains('\0') {
        return Err("holds a NUL");
    }
    // Whoever unpacks an artifact on Windows reads a backslash as a separator.
    let pieces = text.split('\\').filter(|piece| !matches!(*piece, "" | "."));
    for piece in std::iter::once(text).chain(pieces) {
        gix_validate::path::component(piece.into(), None, RULES).map_err(|error| match error {
            component::Error::DotGitDir => DOT_GIT,
            _ => "can lead out of its folder",
        })?;
    }
    Ok(text)
}

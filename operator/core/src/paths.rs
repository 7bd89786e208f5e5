//! Paths inside a plugin. The root is the empty string.

use std::collections::BTreeMap;
use std::ops::Bound;

/// `relative` as seen from `folder`, or `None` if it is absolute or leaves the plugin.
pub(crate) fn resolve(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that lead to `path`, outermost first.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub(crate) fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The file's name without its extension, and the extension in lower case. A leading dot starts none.
pub(crate) fn stem_and_extension(path: &str) -> (&str, String) {
    match name(path).rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => (stem, extension.to_ascii_lowercase()),
        _ => (name(path), String::new()),
    }
}

/// What a case-insensitive disk takes the path for. Going through upper case also folds `ſ` and `ı`.
pub fn fold(path: &str) -> String {
    path.to_uppercase().to_lowercase()
}

/// Each path below `folder`, whole and relative to it.
pub(crate) fn below<'a, T>(
    files: &'a BTreeMap<String, T>,
    folder: &str,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a, T> {
    let prefix = join(folder, "");
    let from = files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
    from.map_while(move |(path, _)| Some((path.as_str(), path.strip_prefix(&prefix)?)))
}

/// Whether `path` is a file or a folder that holds one.
pub(crate) fn exists<T>(files: &BTreeMap<String, T>, path: &str) -> bool {
    files.contains_key(path) || below(files, path).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_climb_but_not_leave() {
        assert_eq!(resolve("hooks", "../lib/./a.js").unwrap(), "lib/a.js");
        assert_eq!(resolve("", "./").unwrap(), "");
        assert_eq!(resolve("hooks", "../../a"), None);
        assert_eq!(resolve("", "/etc/passwd"), None);
    }

    #[test]
    fn a_folder_holds_only_what_follows_its_slash() {
        let files = BTreeMap::from(["a-b/x", "a/x", "a/y/z", "ab"].map(|path| (path.to_owned(), ())));
        assert_eq!(below(&files, "a").map(|(_, rest)| rest).collect::<Vec<_>>(), ["x", "y/z"]);
        assert_eq!(below(&files, "").count(), 4);
    }
}

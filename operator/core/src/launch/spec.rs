//! The word that tells a runner what to install.

use std::collections::BTreeSet;

use super::package::{Ecosystem, Package, is_python_release};
use super::program::below_plugin_root;

/// What such a word names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Spec {
    Registry(Package),
    /// A registry package whose version cannot be rewritten in place: an alias, or a placeholder.
    Indirect(Package),
    /// A folder or a file, run where it lies.
    Local,
    /// A git URL, an archive, or text that we cannot read.
    Elsewhere,
}

impl Spec {
    pub(super) fn read(ecosystem: Ecosystem, text: &str) -> Self {
        match ecosystem {
            Ecosystem::Npm => npm(text.trim()),
            Ecosystem::Pypi => pypi(text.trim()),
            Ecosystem::Oci => oci(text),
        }
        .unwrap_or(Self::Elsewhere)
    }
}

fn registry(ecosystem: Ecosystem, name: String, version: &str) -> Spec {
    let package = Package { ecosystem, name, version: (!version.is_empty()).then(|| version.to_owned()) };
    if version.contains(['$', '`']) { Spec::Indirect(package) } else { Spec::Registry(package) }
}

fn is_archive(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    [".tgz", ".tar.gz", ".tar", ".whl", ".zip"].iter().any(|extension| text.ends_with(extension))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn npm(text: &str) -> Option<Spec> {
    if is_archive(text) {
        return None;
    }
    if text.starts_with(['.', '/', '~']) || text.starts_with("file:") || below_plugin_root(text).is_some() {
        return Some(Spec::Local);
    }
    let (name, version) = split_npm(text)?;
    let (name, version, is_alias) = match version.strip_prefix("npm:") {
        Some(target) => split_npm(target).map(|(name, version)| (name, version, true))?,
        None => (name, version, false),
    };
    let is_location = version.contains([':', '/', '\\']) || version.starts_with('.');
    if is_location && !version.starts_with("${") {
        return None;
    }
    Some(match registry(Ecosystem::Npm, name.to_owned(), version) {
        Spec::Registry(package) if is_alias => Spec::Indirect(package),
        spec => spec,
    })
}

fn split_npm(text: &str) -> Option<(&str, &str)> {
    // The `@` that opens a scope is not the separator.
    let separator = text.match_indices('@').map(|(at, _)| at).find(|at| *at > 0);
    let (name, version) = separator.map_or((text, ""), |at| (&text[..at], text[at + 1..].trim()));
    let is_valid = match name.strip_prefix('@') {
        Some(scoped) => scoped
            .split_once('/')
            .is_some_and(|(scope, name)| [scope, name].iter().all(|part| is_name(part.trim_start_matches(['_', '-'])))),
        None => is_name(name),
    };
    is_valid.then_some((name, version))
}

/// No Python path is [`Spec::Local`]: installing one resolves its dependencies afresh.
fn pypi(text: &str) -> Option<Spec> {
    let (name, rest) = text.split_at(text.find(|next| !is_name_character(next)).unwrap_or(text.len()));
    if !is_name(name) || is_archive(text) || name.ends_with(".py") {
        return None;
    }
    let mut name = normalise(name);
    let mut rest = rest.trim_start();
    if let Some(opened) = rest.strip_prefix('[') {
        let (extras, after) = opened.split_once(']')?;
        let extras: Vec<_> = extras.split(',').map(str::trim).filter(|extra| !extra.is_empty()).collect();
        if !extras.iter().all(|extra| is_name(extra)) {
            return None;
        }
        if !extras.is_empty() {
            let sorted: BTreeSet<_> = extras.into_iter().map(normalise).collect();
            name = format!("{name}[{}]", Vec::from_iter(sorted).join(","));
        }
        rest = after;
    }
    let written: String = rest.split_whitespace().collect();
    let version = match written.strip_prefix('@') {
        Some(version) if is_python_release(version) => format!("=={version}"),
        Some(version) if version == "latest" || (version.starts_with('$') && !version.contains('/')) => version.into(),
        None if written.is_empty() => written,
        None if written.starts_with(['=', '<', '>', '~', '!']) && !written.contains([';', '/']) => written,
        _ => return None,
    };
    Some(registry(Ecosystem::Pypi, name, &version))
}

fn normalise(name: &str) -> String {
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_ascii_lowercase()
}

fn oci(text: &str) -> Option<Spec> {
    let (tagged, digest) = text.split_once('@').map_or((text, None), |(tagged, digest)| (tagged, Some(digest)));
    // A colon before the last slash belongs to the registry's port.
    let last = tagged.rfind('/').unwrap_or(0);
    let (name, tag) =
        tagged[last..].find(':').map_or((tagged, ""), |at| (&tagged[..last + at], &tagged[last + at + 1..]));
    let is_valid = name.split(['/', ':']).all(is_name) && digest.is_none_or(|digest| digest.contains([':', '$']));
    // Beside a digest, the runtime ignores the tag.
    is_valid.then(|| registry(Ecosystem::Oci, name.to_owned(), digest.unwrap_or(tag)))
}

/// Splits the value of `--with` at the commas between requirements, and not those in extras or a range.
pub(super) fn requirements(list: &str) -> Vec<&str> {
    let (mut parts, mut start, mut in_extras) = (Vec::new(), 0, false);
    for (at, character) in list.char_indices() {
        match character {
            '[' | ']' => in_extras = character == '[',
            ',' if !in_extras && !list[at + 1..].trim_start().starts_with(['=', '<', '>', '~', '!']) => {
                parts.push(&list[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(&list[start..]);
    parts
}

//! The `files` item: one digest over the files that an acceptance covers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Item, Kind};
use crate::plugin::{Role, Server, Transport};
use crate::read::{DESCRIPTIVE, is_manifest};
use crate::{Digest, File, Object, Plugin, Review, Tree, paths};

/// Prose, data and images. Frozen: a change would change digests that users have committed.
const PASSIVE_EXTENSIONS: [&str; 18] = [
    "md", "markdown", "txt", "rst", "adoc", "json", "jsonl", "yaml", "yml", "toml", "csv", "tsv", "png", "jpg", "jpeg",
    "gif", "webp", "svg",
];
const PASSIVE_NAMES: [&str; 3] = [".gitignore", ".gitattributes", ".gitkeep"];
const NOTICES: [&str; 4] = ["README", "LICENSE", "NOTICE", "CHANGELOG"];

/// Each file's mode and digest, by path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing(pub BTreeMap<String, (bool, Digest)>);

impl Listing {
    pub(crate) fn of(tree: &Tree) -> Self {
        Self(tree.files.iter().map(|(path, file)| (path.clone(), (file.executable(), file.digest()))).collect())
    }

    /// The digest of one row for each file.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of_json(&self.0.iter().map(|(path, (executable, digest))| json!([path, executable, digest])).collect())
    }
}

/// Whether the file is of a type that nothing runs.
pub fn is_passive(path: &str, file: &File) -> bool {
    let (stem, extension) = paths::stem_and_extension(path);
    let is_plain = PASSIVE_NAMES.contains(&stem) || is_notice(stem);
    !file.executable() && (PASSIVE_EXTENSIONS.contains(&extension.as_str()) || extension.is_empty() && is_plain)
}

fn is_notice(stem: &str) -> bool {
    NOTICES.iter().any(|notice| stem.eq_ignore_ascii_case(notice))
}

pub(super) fn item(plugin: &Plugin, listing: &Listing, items: &[Item]) -> Option<Item> {
    let (id, digest) = if runs_locally(plugin, items) {
        ("all", listing.digest())
    } else if plugin.options.review == Review::All {
        let is_part = |path: &str| plugin.prompts.iter().any(|prompt| prompt.path.as_deref() == Some(path));
        let covered = listing
            .0
            .iter()
            .filter(|(path, _)| path.contains('/') || !is_notice(paths::stem_and_extension(path).0) || is_part(path));
        let row = |(path, (executable, digest)): (&String, &(bool, Digest))| {
            let of_manifest = plugin.tree.files.get(path).and_then(|file| manifest_digest(path, file));
            json!([path, executable, of_manifest.unwrap_or(*digest)])
        };
        ("content", Digest::of_json(&covered.map(row).collect()))
    } else {
        return None;
    };
    Some(Item { digest: Some(digest), ..Item::new(Kind::Files, id, Value::Null) })
}

fn runs_locally(plugin: &Plugin, items: &[Item]) -> bool {
    let is_quiet = |carrier: &crate::plugin::Carrier| match &carrier.role {
        Role::Server(Server { transport: Transport::Remote { .. }, .. }) => {
            carrier.declaration.served.get("headersHelper").is_none()
        }
        // An agent that declares nothing works with the tools of the session that calls it.
        Role::InPrompt => carrier.kind == Kind::Permission && carrier.declaration.listed == json!({}),
        Role::Entry => true,
        _ => false,
    };
    items.len() > plugin.carriers.iter().filter(|carrier| is_quiet(carrier)).count()
        || plugin.tree.files.iter().any(|(path, file)| !is_passive(path, file))
}

/// The digest of a manifest without the fields that change with every release.
pub(crate) fn manifest_digest(path: &str, file: &File) -> Option<Digest> {
    let bytes = is_manifest(path).then(|| file.bytes())?;
    let mut manifest: Object = serde_json::from_str(crate::text::utf8(bytes).ok()?).ok()?;
    manifest.retain(|key, _| !DESCRIPTIVE.contains(&key.as_str()));
    Some(Digest::of_json(&manifest.into()))
}

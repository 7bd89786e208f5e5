//! A plugin's files in memory, links resolved, whatever source they came from.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::limits::{SMALL_BYTES, SMALL_FILES};
use crate::marketplace::declared;
use crate::read::MANIFEST;
use crate::{Digest, Object};

/// A regular file. Its owner and times are not kept, so they cannot change a digest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    bytes: Bytes,
    executable: bool,
    digest: Digest,
}

impl File {
    pub fn new(bytes: impl Into<Bytes>, executable: bool) -> Self {
        let bytes = bytes.into();
        Self { digest: Digest::of(&bytes), bytes, executable }
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn executable(&self) -> bool {
        self.executable
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }
}

/// Files by path, in byte order. A path is relative, uses `/`, and has no empty, `.` or `..` part.
pub type Files = BTreeMap<String, File>;

/// Why a path of the source has no content in the [`Tree`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gap {
    /// A link to nothing, or one that leads back to itself.
    BrokenLink,
    /// A link to something outside the source.
    EscapingLink,
    Submodule,
    /// A socket, pipe or device.
    Special,
}

/// All that a source says about one plugin.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree {
    /// The name of the plugin's folder, which names a plugin that has no manifest.
    /// The root of a repository has none: a digest must not depend on the URL.
    pub folder: Option<String>,
    pub files: Files,
    pub gaps: BTreeMap<String, Gap>,
    /// What its marketplace entry declares: [`Entry::declared`](crate::marketplace::Entry::declared).
    pub entry: Option<Object>,
    /// What each [`Float::key`](crate::Float::key) is locked to. Reading ignores any other key.
    pub pins: BTreeMap<String, String>,
    /// Unpacked MCP bundles, by the path or the URL that their [`Float`](crate::Float) holds.
    pub bundles: BTreeMap<String, Tree>,
    /// What the source says beside the files, such as that a version is deprecated. It can change while
    /// the content does not, so it is no part of the ID and is not stored.
    pub notices: Vec<String>,
}

impl Tree {
    /// Whether it is within [`Limits::small`](crate::Limits::small), its bundles aside.
    pub fn is_small(&self) -> bool {
        let bytes: usize = self.files.values().map(|file| file.bytes.len()).sum();
        bytes as u64 <= SMALL_BYTES && self.files.len() + self.gaps.len() <= SMALL_FILES
    }

    /// Identifies the content. Status and the store keep it, so its form is frozen.
    pub fn id(&self) -> Digest {
        let files: Vec<_> = self.files.iter().map(|(path, file)| json!([path, file.executable, file.digest])).collect();
        let mut content = json!({"folder": self.folder, "files": files, "gaps": self.gaps});
        // A manifest describes its plugin, so what the entry says of it then changes nothing.
        let has_manifest = self.files.contains_key(MANIFEST);
        let entry = self.entry.iter().flatten().filter(|(key, _)| !(has_manifest && declared::describes(key)));
        let optional: [(&str, Object); 3] = [
            ("entry", entry.map(|(key, value)| (key.clone(), value.clone())).collect()),
            ("pins", self.pins.iter().map(|(key, pin)| (key.clone(), json!(pin))).collect()),
            ("bundles", self.bundles.iter().map(|(key, bundle)| (key.clone(), json!(bundle.id()))).collect()),
        ];
        for (key, fields) in optional.into_iter().filter(|(_, fields)| !fields.is_empty()) {
            content[key] = fields.into();
        }
        Digest::of_json(&content)
    }
}

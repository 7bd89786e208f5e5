//! Files that the format does not read and some client might, and content that is not there.

use std::collections::HashMap;

use super::discover::{SKILL_FILE, miscased};
use super::json::{Document, Node};
use super::{DESCRIPTIVE, MANIFEST, Reader, agent_plugin};
use crate::inventory::Kind;
use crate::marketplace::FILE as MARKETPLACE;
use crate::plugin::{Carrier, Role};
use crate::{Gap, Place, Warning, overlay, paths};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// Whether the path is where one client or another keeps a manifest, such as `.codex-plugin/plugin.json`.
pub(crate) fn is_manifest(path: &str) -> bool {
    let folder = paths::parent(path);
    paths::name(path) == agent_plugin::MANIFEST
        && (folder.is_empty() || folder.starts_with('.') && !folder.contains('/'))
}

impl Reader<'_> {
    pub(super) fn read_strays(&mut self, portable: Option<Node>) {
        if let Some(manifest) = portable {
            self.extensions(manifest);
        }
        let read = self.read.iter().map(String::as_str).collect();
        let miscased: Vec<_> = miscased(&self.tree.files, &self.layout, &read).collect();
        for path in miscased {
            let cause = "only a disk that ignores letter case would load it; write its name as Claude Code spells it";
            self.unreadable_file(Place::file(path), cause, false);
        }
        self.warn_of_misnamed_overlay();
        self.other_clients();
        self.missing_content();
    }

    /// What an Agent Plugin holds for single clients. It may be hooks.
    fn extensions(&mut self, manifest: Node) {
        for (key, field) in manifest.fields().filter(|(key, _)| !agent_plugin::FIELDS.contains(key)) {
            let (entries, cause) = match key == "extensions" && field.value.is_object() {
                true => (field.fields().collect(), "it is for one client"),
                false => (vec![(key, field)], "Agent Plugins 1.0.0 has no such field"),
            };
            for (name, entry) in entries {
                let carrier = self.unreadable(&format!("{}/{name}", manifest.path), entry, cause, false);
                self.carry(carrier);
            }
        }
        let mut folders: Vec<_> = self.tree.files.keys().filter_map(|path| Some(path.split_once('/')?.0)).collect();
        folders.dedup();
        for folder in folders.into_iter().filter(|folder| folder.contains('.') && !folder.starts_with('.')) {
            let files = paths::below(&self.tree.files, folder).map(|(path, _)| path);
            self.carry(Carrier::of_files(Kind::Unknown, &format!("{folder}/"), folder, files));
        }
    }

    fn other_clients(&mut self) {
        for (path, file) in &self.tree.files {
            if self.withheld.contains(path) {
                continue;
            }
            // A skill folder with a manifest loads as a whole plugin once it is copied among a user's skills.
            let in_skill = path.strip_suffix(MANIFEST).filter(|folder| folder.ends_with('/'));
            let is_nested = in_skill.is_some_and(|folder| self.read.contains(&format!("{folder}{SKILL_FILE}")));
            let only_describes = || {
                let manifest = Document::parse(path, file.bytes());
                let is_inert = |(key, _): (&str, Node)| ["name", "skills"].contains(&key) || DESCRIPTIVE.contains(&key);
                manifest.is_ok_and(|manifest| manifest.root().fields().all(is_inert))
            };
            if path == MARKETPLACE {
                self.withheld.insert(path.clone());
                self.warnings.push(Warning::lost(
                    Place::file(path),
                    "the marketplace",
                    "it could install other plugins",
                ));
            } else if path == overlay::FILE {
                self.unreadable_file(Place::file(path), "without an `import:` key it is no overlay", false);
            } else if is_nested || path == agent_plugin::SERVERS || is_manifest(path) && !only_describes() {
                self.foreign_file(path, file.bytes());
            }
        }
    }

    /// Another client's configuration. It is listed whole, and served unless it holds a credential.
    fn foreign_file(&mut self, path: &str, bytes: &[u8]) {
        match Document::parse(path, bytes) {
            Ok(document) => {
                let carrier = Carrier::new(Kind::Unknown, path, Place::file(path), document.root().value, Role::Files);
                self.carry_copied(Carrier { files: [path.to_owned()].into(), ..carrier });
            }
            Err((place, cause)) => self.unreadable_file(place, &cause, false),
        }
    }

    fn missing_content(&mut self) {
        for (path, gap) in &self.tree.gaps {
            let why = match gap {
                Gap::BrokenLink => "it is a link to nothing, or to a folder that holds it",
                Gap::EscapingLink => "it is a link that leaves the source",
                Gap::Submodule => "it is a git submodule, which is not fetched",
                Gap::Special => "it is not a regular file",
            };
            self.warnings.push(Warning::lost(None, path, why));
        }
        let mut folded = HashMap::new();
        for (path, file) in &self.tree.files {
            if file.bytes().starts_with(LFS_POINTER) {
                self.warnings.push(Warning::lost(None, path, "it is a Git LFS pointer, whose content is not fetched"));
            }
            if let Some(twin) = folded.insert(paths::fold(path), path) {
                self.warn(None, format!("{twin} and {path} differ only in letter case, and some disks hold only one"));
            }
        }
    }
}

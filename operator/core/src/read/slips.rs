//! Names that are nearly right. What they name is passed over, so a warning says why.

use super::Reader;
use crate::{Place, overlay, paths};

/// The tools of Claude Code that hooks most often guard.
const TOOLS: [&str; 9] = ["Bash", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch"];

impl Reader<'_> {
    pub(super) fn warn_of_miscased_tool(&mut self, place: Place, matcher: &str) {
        let names = || matcher.split(['|', ',']).map(str::trim);
        // With both spellings, the other one is for another client.
        let is_missed = |tool: &&str| names().all(|it| it != *tool) && names().any(|it| it.eq_ignore_ascii_case(tool));
        if let Some(meant) = TOOLS.into_iter().find(is_missed) {
            self.warn(place, format!("the matcher misses the tool {meant}; letter case counts, so write {meant}"));
        }
    }

    pub(super) fn warn_of_case<'k>(&mut self, place: Place, key: &str, known: impl IntoIterator<Item = &'k str>) {
        if let Some(meant) = known.into_iter().find(|known| *known != key && known.eq_ignore_ascii_case(key)) {
            self.warn(place, format!("no client reads the field {key}; letter case counts, so write {meant}"));
        }
    }

    pub(super) fn warn_of_misnamed_overlay(&mut self) {
        let is_near = |path: &&String| {
            *path != overlay::FILE && !path.contains('/') && paths::fold(path).replace(".yml", ".yaml") == overlay::FILE
        };
        for path in self.tree.files.keys().filter(is_near) {
            self.warn(Place::file(path), format!("it is not read as an overlay; rename it to {}", overlay::FILE));
        }
    }
}

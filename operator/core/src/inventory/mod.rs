//! All that a plugin would run, and the digest that a team accepts.
//!
//! Users commit the digest to git, so all that enters it is a stored format: `docs/inventory.md`
//! specifies it and golden tests hold it.

mod changes;
mod files;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::changes::{Changes, Difference};
pub(crate) use self::files::manifest_digest;
pub use self::files::{Listing, is_passive};
use crate::plugin::{Carrier, Overlay, Standing};
use crate::{Digest, Place, Plugin, overlay};

const SCHEMA: u32 = 1;

/// In the order that a reviewer should read them: what starts by itself comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Hook,
    Mcp,
    Module,
    Monitor,
    Lsp,
    Shell,
    Unknown,
    Setting,
    Dependency,
    Bin,
    Workflow,
    Option,
    Permission,
    Files,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Serialises to exactly what the digest covers. Its text is raw: escape it to show it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Item {
    pub kind: Kind,
    pub id: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub declaration: Value,
    /// JSON pointers to the strings of `declaration` in which a hash stands for a credential.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redacted: Vec<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub packages: BTreeSet<String>,
    /// It is known to download code that no digest or exact version names.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unpinned: bool,
    /// Another definition wins, or it is outside the format that was read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Digest>,
    /// Only the `files` item has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// For reports only: moving a declaration to another line changes nothing that runs.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Item {
    fn new(kind: Kind, id: &str, declaration: Value) -> Self {
        Self {
            kind,
            id: id.to_owned(),
            declaration,
            redacted: Vec::new(),
            secrets: BTreeSet::new(),
            packages: BTreeSet::new(),
            unpinned: false,
            unused: false,
            files: BTreeMap::new(),
            digest: None,
            place: None,
        }
    }

    fn of(carrier: &Carrier, plugin: &Plugin) -> Self {
        let digest = |path: &String| Some((path.clone(), plugin.tree.files.get(path)?.digest()));
        let mut redacted = carrier.declaration.redacted.clone();
        redacted.sort();
        Self {
            redacted,
            secrets: carrier.secrets.clone(),
            packages: carrier.reach.packages.iter().map(ToString::to_string).collect(),
            unpinned: carrier.reach.unpinned,
            unused: carrier.standing == Standing::Unused,
            files: carrier.files.iter().filter_map(digest).collect(),
            place: Some(carrier.place.clone()),
            ..Self::new(carrier.kind, &carrier.id, carrier.declaration.listed.clone())
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Inventory {
    pub digest: Digest,
    /// Sorted by kind and ID, both in byte order.
    pub items: Vec<Item>,
    /// Every file of the plugin, so that a review can name the ones that changed.
    #[serde(skip)]
    pub listing: Listing,
}

impl Inventory {
    pub fn of(plugin: &Plugin) -> Self {
        let mut items: Vec<_> = plugin.carriers.iter().map(|carrier| Item::of(carrier, plugin)).collect();
        // Every permission that a plugin declares has a colon in its ID, so none can pass for these.
        let options = &plugin.options;
        for (id, is_set) in [("harnessExtras", options.harness_extras), ("guardedServers", options.guarded_servers)] {
            items.extend(is_set.then(|| Item::new(Kind::Permission, id, true.into())));
        }
        items.extend(overlay_item(&plugin.overlay));
        let listing = Listing::of(&plugin.tree);
        items.extend(files::item(plugin, &listing, &items));
        items.sort_by_cached_key(|item| (item.kind.to_string(), item.id.clone()));
        let digest = Digest::of_json(&json!({"schema": SCHEMA, "plugin": plugin.about.name, "items": items}));
        Self { digest, items, listing }
    }

    /// The items in the order of [`Kind`].
    pub fn by_urgency(&self) -> Vec<&Item> {
        let mut items: Vec<_> = self.items.iter().collect();
        items.sort_by_key(|item| item.kind);
        items
    }
}

/// What an overlay grants or limits. Its name, `skip`, headers and variables show in other places.
fn overlay_item(overlay: &Overlay) -> Option<Item> {
    let approvals: Value =
        overlay.tools.iter().map(|(id, tool)| (id, json!({"requires_approval": tool.requires_approval}))).collect();
    let Overlay { requires, agents, hooks, .. } = overlay;
    let mut declaration =
        overlay::pruned(json!({"requires": requires, "tools": approvals, "hooks": hooks})).unwrap_or_default();
    if !agents.is_empty() {
        declaration["agents"] = json!(agents);
    }
    declaration.is_object().then(|| Item {
        secrets: requires.secrets.iter().cloned().collect(),
        ..Item::new(Kind::Permission, "overlay", declaration)
    })
}

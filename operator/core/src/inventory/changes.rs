//! The difference between two inventories.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Inventory, Item};
use crate::text;

/// What differs from the installed revision.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    /// Inventory items, each as its kind and ID.
    pub items: Difference,
    /// Files, by path. A change of mode counts.
    pub files: Difference,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// Only in the candidate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    /// Only in the installed revision.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
    /// In both, and not the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

impl Changes {
    /// The names are escaped.
    pub fn between(before: &Inventory, after: &Inventory) -> Self {
        let by_name = |inventory: &Inventory| {
            let named = |item: &Item| (format!("{} {}", item.kind, item.id), Item { place: None, ..item.clone() });
            inventory.items.iter().map(named).collect()
        };
        Self {
            items: Difference::between(&by_name(before), &by_name(after)),
            files: Difference::between(&before.listing.0, &after.listing.0),
        }
    }
}

impl Difference {
    fn between<T: PartialEq>(before: &BTreeMap<String, T>, after: &BTreeMap<String, T>) -> Self {
        let names = |of: &BTreeMap<String, T>, keep: &dyn Fn(&String, &T) -> bool| {
            of.iter()
                .filter(|(name, value)| keep(name, value))
                .map(|(name, _)| text::escape(name).into_owned())
                .collect()
        };
        Self {
            added: names(after, &|name, _| !before.contains_key(name)),
            removed: names(before, &|name, _| !after.contains_key(name)),
            changed: names(after, &|name, value| before.get(name).is_some_and(|old| old != value)),
        }
    }
}

//! The shapes that the page reads, the same whether they come from a status or from the files.

use plugate_api::{self as api, Condition, ConditionStatus, ConditionType, Reason, Snapshot};
use plugate_core::review::Review;
use plugate_core::{Digest, Inventory, Tree};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::{Problem, escaped};

/// In the order that they need attention.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    Refused,
    Failing,
    Update,
    Working,
    Installed,
}

impl Standing {
    pub fn of(conditions: &[Condition], generation: Option<i64>) -> Self {
        let is_update =
            |it: &Condition| (it.r#type, it.status) == (ConditionType::UpdateAvailable, ConditionStatus::True);
        match ready(conditions, generation).map(|ready| ready.reason) {
            None | Some(Reason::Progressing) => Self::Working,
            Some(Reason::InventoryNotAccepted | Reason::InventoryChanged) => Self::Refused,
            Some(Reason::Installed) if conditions.iter().any(is_update) => Self::Update,
            Some(Reason::Installed) => Self::Installed,
            Some(_) => Self::Failing,
        }
    }
}

/// Ready, if it speaks of the present spec.
pub(super) fn ready(conditions: &[Condition], generation: Option<i64>) -> Option<&Condition> {
    conditions.iter().find(|it| it.r#type == ConditionType::Ready && Some(it.observed_generation) == generation)
}

/// What an acceptance covers. The page sends back the one that it shows.
#[derive(Serialize, Deserialize)]
pub(super) struct Offer {
    pub digest: Digest,
    pub revision: String,
    pub pins: Vec<(String, String)>,
}

impl Offer {
    pub fn of(digest: Digest, snapshot: &Snapshot) -> Self {
        Self { digest, revision: snapshot.revision.clone(), pins: snapshot.pins.clone().into_iter().collect() }
    }

    pub fn must_be(&self, on_page: &Self) -> Result<(), Problem> {
        if escaped(json!(self)) == json!(on_page) { Ok(()) } else { Err(Problem::outdated()) }
    }
}

pub(super) fn status_inventory(inventory: &api::Inventory) -> Value {
    let mut items: Vec<_> = inventory.items.iter().collect();
    items.sort_by_key(|item| item.kind);
    let item = |item: &api::Item| {
        // One that was cut is no JSON any more.
        let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| text.into());
        json!({
            "kind": item.kind, "id": item.id, "summary": item.summary, "unpinned": item.unpinned, "unused": item.unused,
            "secrets": item.secrets, "packages": item.packages, "files": item.files,
            "declaration": fields("", &item.declaration.as_deref().map_or_default(parse)),
        })
    };
    json!({"items": items.into_iter().map(item).collect::<Value>(), "cut": inventory.cut})
}

/// The whole inventory, every file, and the difference from `before`.
pub(super) async fn reading(before: Option<(Inventory, Tree)>, after: (Inventory, Tree)) -> Result<Value, Problem> {
    let compare = move || {
        let (inventory, tree) = &after;
        let item = |item: &plugate_core::inventory::Item| {
            json!({
                "kind": item.kind, "id": item.id, "summary": item.summary(), "unpinned": item.unpinned,
                "unused": item.unused, "secrets": item.secrets, "packages": item.packages,
                "files": item.files.iter().map(|(path, digest)| format!("{path} {digest}")).collect::<Value>(),
                "declaration": fields("", &item.declaration),
            })
        };
        let changes = before.as_ref().map(|before| Review::between(Some((&before.0, &before.1)), (inventory, tree)));
        json!({
            "inventory": {"items": inventory.by_urgency().into_iter().map(item).collect::<Value>()},
            // Against nothing, a review has every file whole, within its bounds and without credentials.
            "files": Review::between(None, (inventory, tree)).files,
            "headline": changes.as_ref().map(Review::headline),
            "review": changes,
        })
    };
    Ok(tokio::task::spawn_blocking(compare).await?)
}

/// A declaration's leaves, each with its path, so that a command reads as written and not as a JSON string.
fn fields(path: &str, value: &Value) -> Vec<(String, String)> {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match value {
        Value::Null if path.is_empty() => Vec::new(),
        Value::Object(all) if !all.is_empty() => all.iter().flat_map(|(key, it)| fields(&below(key), it)).collect(),
        Value::Array(all) if !all.is_empty() => {
            all.iter().enumerate().flat_map(|(index, it)| fields(&format!("{path}[{index}]"), it)).collect()
        }
        Value::String(text) => vec![(path.to_owned(), text.clone())],
        other => vec![(path.to_owned(), other.to_string())],
    }
}

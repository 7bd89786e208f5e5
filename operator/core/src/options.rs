//! The installer's choices that shape an inventory.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Object;

/// What an acceptance covers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Review {
    #[default]
    All,
    Executable,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// Laid over the plugin's own `oz0-plugin.yaml`.
    pub overlay: Object,
    pub harness_extras: bool,
    pub guarded_servers: bool,
    pub review: Review,
}

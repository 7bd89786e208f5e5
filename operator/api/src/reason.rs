//! The stable words that conditions and Events give as their reason.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Reason {
    Installed,
    Delivered,
    UpdateAvailable,
    InventoryNotAccepted,
    InventoryChanged,
    InvalidPlugin,
    InvalidSpec,
    LimitExceeded,
    PolicyDenied,
    ToolClash,
    Suspended,
    Progressing,
    FetchFailed,
    RevisionUnavailable,
    StorageFailed,
}

impl Reason {
    /// Whether trying again can help. Any other failure stalls until someone changes something.
    pub fn retries(self) -> bool {
        matches!(self, Self::Progressing | Self::FetchFailed | Self::RevisionUnavailable | Self::StorageFailed)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

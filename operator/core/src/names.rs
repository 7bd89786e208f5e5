//! The files and variables by which clients know a plugin, for code that meets an artifact on disk.

pub use crate::mcp_registry::FILE as REGISTRY_ENTRY;
pub use crate::overlay::FILE as OZ0_MANIFEST;
pub use crate::placeholder::{PLUGIN_DATA, PLUGIN_ROOT, PROJECT_DIR};
pub use crate::read::{AGENT_PLUGIN_MANIFEST, HOOKS, LANGUAGE_SERVERS, MANIFEST, MONITORS, SERVERS, SKILL_FILE};
pub use crate::target::{CODEX_MANIFEST, HERMES_FRAGMENT, ZCODE_MANIFEST};

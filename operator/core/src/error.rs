//! Why a plugin cannot be read or converted.

/// Each variant says whose mistake it is. The text is the plugin's own in part: escape it to show it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The plugin's author must mend it, or the installer must skip the part.
    #[error("{0}")]
    InvalidPlugin(String),
    /// What the installer asked for does not fit this plugin.
    #[error("{0}")]
    InvalidSpec(String),
    #[error("{0}")]
    LimitExceeded(String),
}

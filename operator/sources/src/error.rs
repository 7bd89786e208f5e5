//! The crate's one error: a kind that callers act on, and a message for the user.

use std::sync::Arc;

use plugate_core::text;

/// What went wrong, as far as it decides whether trying again can help.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The URL, path, ref or Secret cannot be used as written.
    InvalidSpec,
    /// The [`HostRule`](crate::HostRule) forbids the host.
    HostDenied,
    FetchFailed,
    /// The source has no such ref or commit.
    RevisionUnavailable,
    LimitExceeded,
    /// The path is missing or not a folder, or a file has an unsafe name.
    InvalidPlugin,
}

/// Names the cause and the mend. It holds no credential, and foreign text only escaped and cut.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Into<Arc<str>>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

/// Makes text that someone else chose fit for a message.
pub(crate) fn shown(foreign: impl AsRef<[u8]>) -> String {
    const BYTES: usize = 200;
    let foreign = String::from_utf8_lossy(foreign.as_ref());
    text::cut(&text::escape(&text::cut(&foreign, BYTES)), BYTES).into_owned()
}

/// The mend for a name that was not found, if any others are near it.
pub(crate) fn did_you_mean(near: impl Iterator<Item = impl AsRef<[u8]>>) -> Option<String> {
    let near: Vec<_> = near.map(|name| format!("`{}`", shown(name))).collect();
    (!near.is_empty()).then(|| format!("did you mean {}?", near.join(" or ")))
}

/// An error and all that caused it, outermost first.
pub(crate) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// The innermost cause, which is the one that says what happened; libraries wrap it in generalities.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

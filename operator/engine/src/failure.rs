//! Every error, as a condition reports it.

use plugate_api::Reason;
use plugate_core::text;
use plugate_sources::ErrorKind;

const MESSAGE_BYTES: usize = 1500;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub reason: Reason,
    /// Safe to show anywhere.
    pub message: String,
}

impl Failure {
    /// Escapes and shortens `message`, which may quote a plugin, a server or a spec.
    pub fn new(reason: Reason, message: impl AsRef<str>) -> Self {
        let escaped = text::escape(message.as_ref());
        Self { reason, message: text::cut(&escaped, MESSAGE_BYTES).into_owned() }
    }

    pub fn retries(&self) -> bool {
        self.reason.retries()
    }

    /// The store cannot be asked, which says nothing of what it holds. The cause is not for tenants.
    pub(crate) fn outage() -> Self {
        Self::new(Reason::StorageFailed, "the operator cannot use its bucket now; its log says why")
    }

    pub fn is_outage(&self) -> bool {
        *self == Self::outage()
    }
}

impl From<plugate_core::Error> for Failure {
    fn from(error: plugate_core::Error) -> Self {
        match error {
            plugate_core::Error::InvalidPlugin(cause) => Self::new(Reason::InvalidPlugin, cause),
            plugate_core::Error::InvalidSpec(cause) => Self::new(Reason::InvalidSpec, cause),
            plugate_core::Error::LimitExceeded(cause) => Self::new(Reason::LimitExceeded, cause),
        }
    }
}

impl From<plugate_sources::Error> for Failure {
    fn from(error: plugate_sources::Error) -> Self {
        let reason = match error.kind() {
            ErrorKind::InvalidSpec => Reason::InvalidSpec,
            ErrorKind::HostDenied => Reason::PolicyDenied,
            ErrorKind::FetchFailed => Reason::FetchFailed,
            ErrorKind::RevisionUnavailable => Reason::RevisionUnavailable,
            ErrorKind::LimitExceeded => Reason::LimitExceeded,
            ErrorKind::InvalidPlugin => Reason::InvalidPlugin,
        };
        Self::new(reason, error.to_string())
    }
}

impl From<plugate_store::Error> for Failure {
    fn from(error: plugate_store::Error) -> Self {
        match error {
            plugate_store::Error::Bucket(_) => Self::outage(),
            error => Self::new(Reason::StorageFailed, error.to_string()),
        }
    }
}

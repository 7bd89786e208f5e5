//! A caller's own limit on where redirects may lead.

use std::sync::Arc;

use plugate_core::Digest;
use url::Url;

use crate::Error;
use crate::ErrorKind::HostDenied;

type Check = dyn Fn(&Url) -> Result<(), String> + Send + Sync;

/// It travels with the credentials and enters their fingerprint, so no cache hit crosses it.
#[derive(Clone)]
pub struct Fence {
    pub(crate) id: Digest,
    check: Arc<Check>,
}

impl Fence {
    /// Fences with the same `id` must give the same answers. A refusal is shown as it is.
    pub fn new(id: Digest, check: impl Fn(&Url) -> Result<(), String> + Send + Sync + 'static) -> Self {
        Self { id, check: Arc::new(check) }
    }

    pub(super) fn pass(&self, url: &Url) -> Result<(), Error> {
        (self.check)(url).map_err(|refusal| HostDenied.because(refusal))
    }
}

//! The credentials in the Secret that a spec names.

use futures::future::{BoxFuture, Shared};
use k8s_openapi::api::core::v1;
use plugate_api::Reason;
use plugate_sources::Credentials;

use crate::Failure;

/// The spec's credentials. They are read only if something is fetched, and then once.
pub type Secret = Shared<BoxFuture<'static, Result<Credentials, Failure>>>;

/// Every failure is one to retry: a Secret often arrives, or is filled, after the object that names it.
pub fn credentials_of(name: &str, secret: Option<&v1::Secret>) -> Result<Credentials, Failure> {
    let failed = |cause: &str| Failure::new(Reason::FetchFailed, format!("source.secretRef names {name}: {cause}"));
    let secret = secret.ok_or_else(|| failed("there is no such Secret in this namespace"))?;
    let data = secret.data.iter().flatten().map(|(key, value)| (key.as_str(), value.0.as_slice()));
    // Only a Secret that is read from a file still has these.
    let texts = secret.string_data.iter().flatten().map(|(key, value)| (key.as_str(), value.as_bytes()));
    Credentials::from_secret(data.chain(texts)).map_err(|error| failed(&error.to_string()))
}

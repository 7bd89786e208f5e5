//! A request, and the credentials that it may carry.

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::HeaderMap;
use url::Url;

use super::mirrors;
use crate::Credentials;
use crate::error::shown;

/// Credentials, tied to the origin that the spec names. The login and the certificate go nowhere else.
#[derive(Clone)]
pub(crate) struct Access {
    pub(super) origin: url::Origin,
    pub(super) credentials: Credentials,
    /// What lies below it passes the host rule.
    trusted: Option<Url>,
}

impl Access {
    pub fn new(named: &Url, credentials: &Credentials) -> Self {
        Self { origin: named.origin(), credentials: credentials.meant_for(named), trusted: None }
    }

    /// For a registry that the owner of this process named. It needs no allowed host, and so no other
    /// request gains a way to that host.
    pub fn of_own_registry(registry: &Url, credentials: &Credentials) -> Self {
        Self { trusted: Some(registry.clone()), ..Self::new(registry, credentials) }
    }

    pub(super) fn trusts(&self, url: &Url) -> bool {
        self.trusted.as_ref().is_some_and(|registry| mirrors::below(registry, url).is_some())
    }

    /// Makes a server's words fit for a message.
    pub fn quote(&self, said: &str) -> String {
        shown(self.credentials.redact(said.trim()))
    }
}

/// It may be sent more than once, so it must do no harm when repeated.
pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    pub access: Access,
    /// The cap on the response's body.
    pub max_bytes: u64,
}

impl Request {
    pub fn get(url: Url, access: &Access, max_bytes: u64) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: None, access: access.clone(), max_bytes }
    }

    /// A POST, if there is a body.
    pub fn with_body(self, body: Option<Bytes>) -> Self {
        Self { method: if body.is_some() { Method::POST } else { self.method }, body, ..self }
    }
}

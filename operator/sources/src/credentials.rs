//! What a Secret lends to a fetch, under Flux's key names.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use plugate_core::Digest;
use reqwest::{Certificate, RequestBuilder};

use crate::Error;
use crate::ErrorKind::InvalidSpec;

/// A login, a certificate authority, both or (the default) neither.
#[derive(Clone, Default)]
pub struct Credentials {
    login: Option<Arc<Login>>,
    authority: Option<Arc<Authority>>,
}

enum Login {
    Basic { username: String, password: String },
    Bearer(String),
}

/// Certificates to trust besides the system's.
pub(crate) struct Authority {
    pub digest: Digest,
    pub certificates: Vec<Certificate>,
}

impl Credentials {
    /// Reads `username` with `password`, or `bearerToken`; and `ca.crt` or its old name `caFile`.
    pub fn from_secret<'a>(data: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self, Error> {
        let data: BTreeMap<_, _> = data.into_iter().filter(|(_, value)| !value.trim_ascii().is_empty()).collect();
        let line = |key| data.get(key).map(|value| one_line(key, value)).transpose();
        let login = match (line("username")?, line("password")?, line("bearerToken")?) {
            (None, None, None) => None,
            (Some(username), Some(password), None) => Some(Login::Basic { username, password }),
            // A username beside a token is common and leaves no doubt about what to send.
            (_, None, Some(token)) => Some(Login::Bearer(token)),
            (_, Some(_), Some(_)) => return Err(secret("has both `password` and `bearerToken`; keep one")),
            (Some(_), None, None) => return Err(secret("has `username` but no `password`; add it")),
            (None, Some(_), None) => {
                return Err(secret("has `password` but no `username`; add one (with a token, most hosts take any)"));
            }
        };
        let authority = ["ca.crt", "caFile"].into_iter().find_map(|key| Some(Authority::parse(key, data.get(key)?)));
        if login.is_none() && authority.is_none() {
            return Err(secret("has no usable key; give `username` and `password`, `bearerToken`, or `ca.crt`"));
        }
        Ok(Self { login: login.map(Arc::new), authority: authority.transpose()?.map(Arc::new) })
    }

    /// Equal only for credentials that can read the same things. It keys caches; do not show it,
    /// because a weak password can be guessed from it.
    pub fn fingerprint(&self) -> Digest {
        // No part holds a line break, so the text has one reading.
        let login = match self.login.as_deref() {
            None => String::new(),
            Some(Login::Basic { username, password }) => format!("basic\n{username}\n{password}"),
            Some(Login::Bearer(token)) => format!("bearer\n{token}"),
        };
        let authority = self.authority.as_ref().map(|authority| authority.digest.hex()).unwrap_or_default();
        Digest::of(format!("{authority}\n{login}"))
    }

    pub(crate) fn authority(&self) -> Option<&Authority> {
        self.authority.as_deref()
    }

    pub(crate) fn has_login(&self) -> bool {
        self.login.is_some()
    }

    pub(crate) fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        match self.login.as_deref() {
            None => request,
            Some(Login::Basic { username, password }) => request.basic_auth(username, Some(password)),
            Some(Login::Bearer(token)) => request.bearer_auth(token),
        }
    }

    /// For a server's own words, which may repeat what it was sent.
    pub(crate) fn redact(&self, text: &str) -> String {
        match self.login.as_deref() {
            None => text.to_owned(),
            Some(Login::Basic { password: secret, .. } | Login::Bearer(secret)) => text.replace(secret, "[redacted]"),
        }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Authority {
    fn parse(key: &str, pem: &[u8]) -> Result<Self, Error> {
        match Certificate::from_pem_bundle(pem) {
            Ok(certificates) if !certificates.is_empty() => Ok(Self { digest: Digest::of(pem), certificates }),
            _ => Err(secret(&format!("holds no certificate in `{key}`; give it in PEM form"))),
        }
    }
}

/// Drops the line break that `echo` and editors add.
fn one_line(key: &str, value: &[u8]) -> Result<String, Error> {
    match str::from_utf8(value).map(|text| text.trim_end_matches(['\r', '\n'])) {
        Ok(line) if !line.contains(char::is_control) => Ok(line.to_owned()),
        _ => Err(secret(&format!("must hold one line of text in `{key}`"))),
    }
}

fn secret(fault: &str) -> Error {
    InvalidSpec.because(format!("the Secret {fault}"))
}

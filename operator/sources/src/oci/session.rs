//! One conversation with a registry: its scheme, and the token that it asks for.

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, HeaderValue, WWW_AUTHENTICATE};
use serde::Deserialize;
use url::Url;

use super::challenge::{is_own, token_url};
use super::{OciRepository, manifest};
use crate::ErrorKind::{FetchFailed, HostDenied, RevisionUnavailable};
use crate::credentials::Login;
use crate::http::{Access, Client, Request, Response, host_of};
use crate::limits::MIB;
use crate::web::{below, parse_json};
use crate::{Credentials, Error};

/// How rustls reports a peer that answers a handshake in plain text.
const NOT_TLS: &str = "InvalidContentType";

pub(super) struct Session<'a> {
    client: &'a Client,
    repository: &'a OciRepository,
    registry: Url,
    credentials: Credentials,
    /// The credentials at first, and then the token.
    access: Access,
    /// A realm that was asked for a token without the login.
    foreign_realm: Option<String>,
}

#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, repository: &'a OciRepository, credentials: &Credentials) -> Self {
        let registry = repository.registry.clone();
        let credentials = credentials.docker_login(&host_of(&registry)).unwrap_or_else(|| credentials.clone());
        let access = Access::new(&registry, &credentials);
        Self { client, repository, registry, credentials, access, foreign_realm: None }
    }

    /// `kind` is `manifests` or `blobs`.
    pub async fn get(&mut self, kind: &str, reference: &str, max_bytes: u64) -> Result<Response, Error> {
        let mut response = match self.send(kind, reference, max_bytes).await {
            Err(error) if self.may_be_plain(&error) => {
                // The host rule decides whether this is sent at all.
                self.registry.set_scheme("http").map_err(|()| error)?;
                self.access = Access::new(&self.registry, &self.credentials);
                self.send(kind, reference, max_bytes).await?
            }
            sent => sent?,
        };
        if response.status() == StatusCode::UNAUTHORIZED && self.answer(&response).await? {
            response = self.send(kind, reference, max_bytes).await?;
        }
        if response.status() == StatusCode::NOT_FOUND && self.foreign_realm.is_none() {
            return Err(RevisionUnavailable.because(format!(
                "{} has no `{reference}` in {}; check the name and the ref, and for a private repository the credentials",
                host_of(response.url()),
                self.repository.name
            )));
        }
        self.success(response)
    }

    async fn send(&self, kind: &str, reference: &str, max_bytes: u64) -> Result<Response, Error> {
        let path = ["v2"].into_iter().chain(self.repository.name.split('/')).chain([kind, reference]);
        let mut request = Request::get(below(&self.registry, path), &self.access, max_bytes);
        if kind == "manifests" {
            request.headers.insert(ACCEPT, HeaderValue::from_static(manifest::MEDIA_TYPES));
        }
        self.client.exchange(request).await
    }

    /// A reference has no scheme, so a registry without TLS shows only by its answer. Whoever gave an
    /// authority or a certificate meant TLS.
    fn may_be_plain(&self, error: &Error) -> bool {
        let means_tls = self.credentials.authority().is_some() || self.credentials.certificate().is_some();
        !self.repository.scheme_is_written && !means_tls && error.to_string().contains(NOT_TLS)
    }

    /// Gets the token that `refusal` asks for. False if it asks for none.
    async fn answer(&mut self, refusal: &Response) -> Result<bool, Error> {
        let mut headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
        let Some(realm) = headers.find_map(|header| token_url(header, &self.repository.name)) else { return Ok(false) };
        // A mirror or a redirect's target may ask too, and must get no token that the login earned.
        let asker = refusal.url();
        let is_registry = asker.origin() == self.registry.origin();
        let for_asker = if is_registry { self.credentials.clone() } else { self.credentials.anonymous() };
        let for_realm = if is_own(asker, &realm) { for_asker.clone() } else { for_asker.anonymous() };
        let host = host_of(&realm);
        self.foreign_realm = (self.credentials.has_login() && !for_realm.has_login()).then(|| host.clone());

        let request = Request::get(realm.clone(), &Access::new(&realm, &for_realm), MIB);
        let response = self.client.exchange(request).await.map_err(|error| match error.kind() {
            HostDenied => HostDenied.because(format!("{} gets its tokens from {host}, and {error}", host_of(asker))),
            _ => error,
        })?;
        let Grant { token, access_token } = parse_json(&self.success(response)?.bytes().await?, &host)?;
        let token = [token, access_token].into_iter().flatten().find(|token| !token.is_empty());
        let token = token.ok_or_else(|| FetchFailed.because(format!("{host} gave no token; check the registry")))?;
        self.access = Access::new(asker, &for_asker.with_login(Login::Bearer(token)));
        Ok(true)
    }

    fn success(&self, response: Response) -> Result<Response, Error> {
        match (response.status().as_u16(), &self.foreign_realm) {
            (401 | 403 | 404, Some(realm)) => Err(FetchFailed.because(format!(
                "{} answered {}; {} sends clients to {realm} for a token, and credentials go only to the registry's \
                 own origin, so check the name, and for a private repository give a registry token as `bearerToken` \
                 or have the token service on the registry's host",
                host_of(response.url()),
                response.status(),
                host_of(&self.registry)
            ))),
            (401 | 403, None) if !self.credentials.has_login() => Err(FetchFailed.because(format!(
                "{} answered {}; check the name, and for a private repository give a login for {} in source.secretRef",
                host_of(response.url()),
                response.status(),
                host_of(&self.registry)
            ))),
            _ => response.success(),
        }
    }
}

//! One conversation with a registry: its scheme, and the token that it asks for.

use plugate_core::Digest;
use reqwest::header::{ACCEPT, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use url::Url;

use super::OciRepository;
use super::challenge::{Challenge, is_own, repository_of};
use super::manifest::{MEDIA_TYPES, is_manifest};
use crate::ErrorKind::{FetchFailed, HostDenied, RevisionUnavailable};
use crate::credentials::Login;
use crate::http::{Access, Client, Request, Response, host_of};
use crate::web::{below, parse_json};
use crate::{Credentials, Error};

/// How rustls reports a peer that answers a handshake in plain text.
const NOT_TLS: &str = "InvalidContentType";

pub(super) struct Session<'a> {
    client: &'a Client,
    repository: &'a OciRepository,
    registry: Url,
    /// All that the Secret holds.
    given: &'a Credentials,
    /// Those for this registry.
    credentials: Credentials,
    /// What the next request carries.
    access: Access,
    /// A password waits until it is asked for: a registry that wants tokens need not answer one with a challenge.
    holds_back: bool,
    /// A realm that was asked for a token without the login.
    foreign_realm: Option<String>,
}

#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, repository: &'a OciRepository, given: &'a Credentials) -> Self {
        let registry = repository.registry.clone();
        let credentials = given.docker_login(&host_of(&registry)).unwrap_or_else(|| given.clone());
        let holds_back = matches!(credentials.login(), Some(Login::Basic { .. }));
        let access = access(&registry, &credentials, holds_back);
        Self { client, repository, registry, given, credentials, access, holds_back, foreign_realm: None }
    }

    /// The digest of what `tag` names, if the registry tells it without sending the manifest. Docker Hub
    /// counts each manifest that it sends against a quota, which polling would use up.
    pub async fn peek(&mut self, tag: &str) -> Result<Option<Digest>, Error> {
        let response = self.ask(Method::HEAD, "manifests", tag, u64::MAX).await?;
        // What a server may say that knows only GET.
        if matches!(response.status().as_u16(), 400 | 404 | 405 | 501) {
            return Ok(None);
        }
        let response = self.success(response)?;
        let digest = response.headers().get("docker-content-digest").and_then(|it| it.to_str().ok()?.parse().ok());
        Ok(digest.filter(|_| response.media_type().is_some_and(is_manifest)))
    }

    /// `kind` is `manifests` or `blobs`.
    pub async fn get(&mut self, kind: &str, reference: &str, max_bytes: u64) -> Result<Response, Error> {
        let response = self.ask(Method::GET, kind, reference, max_bytes).await?;
        if response.status() == StatusCode::NOT_FOUND && self.foreign_realm.is_none() {
            return Err(RevisionUnavailable.because(format!(
                "{} has no `{reference}` in {}; check the name and the ref, and for a private repository the credentials",
                host_of(response.url()),
                self.repository.name
            )));
        }
        self.success(response)
    }

    /// Finds the scheme and signs in, as far as the registry's answers call for it.
    async fn ask(&mut self, method: Method, kind: &str, reference: &str, max_bytes: u64) -> Result<Response, Error> {
        let mut has_new_token = false;
        loop {
            let path = ["v2"].into_iter().chain(self.repository.name.split('/')).chain([kind, reference]);
            let request = Request::get(below(&self.registry, path), &self.access, max_bytes);
            let mut request = Request { method: method.clone(), ..request };
            if kind == "manifests" {
                request.headers.insert(ACCEPT, HeaderValue::from_static(MEDIA_TYPES));
            }
            let response = match self.client.exchange(request).await {
                Err(error) if self.may_be_plain(&error) => {
                    // The host rule decides whether this is sent at all.
                    self.registry.set_scheme("http").map_err(|()| error)?;
                    self.access = access(&self.registry, &self.credentials, self.holds_back);
                    continue;
                }
                sent => sent?,
            };
            if response.status() == StatusCode::UNAUTHORIZED && !has_new_token && self.answer(&response).await? {
                has_new_token = true;
            } else if self.holds_back && matches!(response.status().as_u16(), 401 | 403 | 404) {
                self.access = access(&self.registry, &self.credentials, false);
            } else {
                return Ok(response);
            }
            self.holds_back = false;
        }
    }

    /// A reference has no scheme, so a registry without TLS shows only by its answer. Whoever gave an
    /// authority or a certificate meant TLS.
    fn may_be_plain(&self, error: &Error) -> bool {
        let means_tls = self.credentials.authority().is_some() || self.credentials.certificate().is_some();
        let is_open = !self.repository.scheme_is_written && self.registry.scheme() == "https";
        is_open && !means_tls && error.to_string().contains(NOT_TLS)
    }

    /// Gets the token that `refusal` asks for. False if it asks for none.
    async fn answer(&mut self, refusal: &Response) -> Result<bool, Error> {
        let mut headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
        let Some(challenge) = headers.find_map(Challenge::parse) else { return Ok(false) };
        // A mirror or a redirect's target may ask too, and must get no token that the login earned.
        let (asker, realm) = (refusal.url(), &challenge.realm);
        let is_registry = asker.origin() == self.registry.origin();
        let for_asker = if is_registry { self.credentials.clone() } else { self.credentials.anonymous() };
        let for_realm =
            if is_own(asker, realm) || self.is_named(realm) { for_asker.clone() } else { for_asker.anonymous() };
        let host = host_of(realm);
        self.foreign_realm = (self.credentials.has_login() && !for_realm.has_login()).then(|| host.clone());

        let request = challenge.request(repository_of(asker).unwrap_or(&self.repository.name), &for_realm);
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

    /// Whether the Secret gives this token service the registry's own login. With any other, a registry could
    /// name a second one's service, and be handed a token for that.
    fn is_named(&self, realm: &Url) -> bool {
        let login = self.given.docker_login(&host_of(realm));
        (realm.scheme() == "https" || realm.scheme() == self.registry.scheme())
            && login.is_some_and(|login| login.fingerprint() == self.credentials.fingerprint())
    }

    fn success(&self, response: Response) -> Result<Response, Error> {
        match (response.status().as_u16(), &self.foreign_realm) {
            (401 | 403 | 404, Some(realm)) => Err(FetchFailed.because(format!(
                "{} answered {}; {} sends clients to {realm} for a token, and credentials go only to the registry's \
                 own origin, so check the name, and for a private repository give the same login for both hosts in \
                 `.dockerconfigjson`, or a registry token as `bearerToken`",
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

fn access(registry: &Url, credentials: &Credentials, holds_back: bool) -> Access {
    Access::new(registry, &if holds_back { credentials.without_login() } else { credentials.clone() })
}

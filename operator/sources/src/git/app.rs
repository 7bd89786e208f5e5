//! Trades a GitHub App's key for a token, and keeps the token until it is about to expire.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use jiff::Timestamp;
use moka::future::Cache;
use plugate_core::Digest;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use serde_json::Value;
use url::Url;

use crate::ErrorKind::FetchFailed;
use crate::credentials::{App, Installation, Login};
use crate::http::{Access, Client, Request, host_of};
use crate::limits::MIB;
use crate::{Credentials, Error};

const TOKENS: u64 = 10_000;
/// A token must outlast the fetch that it is handed to.
const MARGIN: Duration = Duration::from_mins(5);
const LONGEST_LIFE: Duration = Duration::from_hours(1);

/// The token could otherwise do all that the App may, which often includes pushing.
const READ_ONLY: &str = r#"{"permissions":{"contents":"read"}}"#;

type Key = (Digest, Url);

pub(super) struct Tokens(Cache<Key, Token>);

#[derive(Clone)]
struct Token {
    text: String,
    life: Duration,
}

struct OwnLife;

impl moka::Expiry<Key, Token> for OwnLife {
    fn expire_after_create(&self, _: &Key, token: &Token, _: Instant) -> Option<Duration> {
        Some(token.life)
    }
}

impl Tokens {
    pub fn new() -> Self {
        Self(Cache::builder().max_capacity(TOKENS).expire_after(OwnLife).build())
    }

    /// The credentials with a token in the place of their App, if they have one.
    pub async fn redeem(&self, client: &Client, named: &Url, credentials: &Credentials) -> Result<Credentials, Error> {
        let Some(app) = credentials.app() else { return Ok(credentials.clone()) };
        let base = api_of(named, app.api.as_ref())?;
        let key = (credentials.fingerprint(), base.clone());
        let asking = async {
            let own =
                if base.origin() == named.origin() { credentials.clone() } else { credentials.without_certificate() };
            let access = Access::new(&base, &own.with_login(Login::Bearer(app.claim()?)));
            Api { client, base, access }.token(app).await
        };
        let token = self.0.try_get_with(key, Box::pin(asking)).await.map_err(Arc::unwrap_or_clone)?;
        Ok(credentials.with_login(Login::Basic { username: "x-access-token".to_owned(), password: token.text }))
    }
}

/// GitHub's own hosts have their API at `api.HOST`, and Enterprise Server has it below `/api/v3`.
fn api_of(repository: &Url, given: Option<&Url>) -> Result<Url, Error> {
    let host = repository.host_str().unwrap_or_default();
    let usual = match host == "github.com" || host.ends_with(".ghe.com") {
        true => Url::parse(&format!("https://api.{host}")),
        false => repository.join("/api/v3"),
    };
    match (usual, given) {
        (Ok(usual), None) => Ok(usual),
        (Ok(usual), Some(given)) if given.origin() == usual.origin() && given.authority() == usual.authority() => {
            Ok(given.clone())
        }
        _ => Err(FetchFailed.because(format!(
            "the Secret's `githubAppBaseURL` is not the API of {}, and the App signs in nowhere else; \
             remove the key, or correct it",
            host_of(repository)
        ))),
    }
}

struct Api<'a> {
    client: &'a Client,
    base: Url,
    access: Access,
}

impl Api<'_> {
    async fn token(&self, app: &App) -> Result<Token, Error> {
        let installation = match &app.installation {
            Installation::Id(number) => *number,
            // This path answers for organisations too.
            Installation::Owner(owner) => {
                let found = self.ask(&["users", owner, "installation"], None).await?;
                found["id"].as_u64().ok_or_else(|| self.not_github())?
            }
        };
        let path = ["app", "installations", &installation.to_string(), "access_tokens"];
        let answer = self.ask(&path, Some(READ_ONLY.into())).await?;
        let text = answer["token"].as_str().ok_or_else(|| self.not_github())?.to_owned();
        let end = answer["expires_at"].as_str().and_then(|end| end.parse::<Timestamp>().ok());
        let left = end.and_then(|end| Duration::try_from(end.duration_since(Timestamp::now())).ok());
        Ok(Token { text, life: left.unwrap_or_default().min(LONGEST_LIFE).saturating_sub(MARGIN) })
    }

    async fn ask(&self, path: &[&str], body: Option<Bytes>) -> Result<Value, Error> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| self.not_github())?.pop_if_empty().extend(path);
        let mut request = Request::get(url, &self.access, MIB).with_body(body);
        request.headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let response = self.client.exchange(request).await?;
        let mend = match response.status() {
            StatusCode::UNAUTHORIZED => "check `githubAppID` and `githubAppPrivateKey`, and this machine's clock",
            StatusCode::NOT_FOUND => "check `githubAppInstallationID` or `githubAppInstallationOwner`",
            StatusCode::UNPROCESSABLE_ENTITY => "give the App permission to read contents",
            _ => return serde_json::from_slice(&response.success()?.bytes().await?).map_err(|_| self.not_github()),
        };
        let (host, status) = (host_of(&self.base), response.status());
        Err(FetchFailed.because(format!("{host} answered {status} to the GitHub App; {mend}")))
    }

    fn not_github(&self) -> Error {
        FetchFailed.because(format!(
            "{} does not answer as GitHub's API; check `githubAppBaseURL`, or give a `password` instead of an App",
            host_of(&self.base)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_follows_from_the_repositorys_host() {
        for (repository, api) in [
            ("https://github.com/a/b", "https://api.github.com/"),
            ("https://acme.ghe.com/a/b", "https://api.acme.ghe.com/"),
            ("https://github.com.example:8443/a/b", "https://github.com.example:8443/api/v3"),
        ] {
            assert_eq!(api_of(&repository.parse().unwrap(), None).unwrap().as_str(), api);
        }
    }
}

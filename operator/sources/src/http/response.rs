//! A response, and the words for one that is not a success.

use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use url::Url;

use super::{Deadline, Meter, failure, host_of};
use crate::Error;
use crate::ErrorKind::FetchFailed;

/// Its body is still under the request's deadline and cap.
pub(crate) struct Response {
    pub(super) inner: reqwest::Response,
    pub(super) deadline: Deadline,
    pub(super) meter: Meter,
    pub(super) login: LoginWas,
}

/// What became of the login, which decides the mend for a refusal.
#[derive(Clone, Copy)]
pub(super) enum LoginWas {
    Absent,
    Sent,
    /// Sent if the user has one.
    UsersOwn,
    KeptFromRedirect,
    KeptFromMirror,
}

impl Response {
    /// Where mirrors and redirects led.
    pub fn url(&self) -> &Url {
        self.inner.url()
    }

    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    /// The content type without its parameters.
    pub fn media_type(&self) -> Option<&str> {
        self.headers().get(CONTENT_TYPE)?.to_str().ok()?.split(';').next().map(str::trim)
    }

    /// Turns every status but success into an error.
    pub fn success(self) -> Result<Self, Error> {
        if !self.status().is_success() {
            return Err(self.refusal());
        }
        self.meter.check()?;
        Ok(self)
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let url = self.url().clone();
        let reading = async { self.inner.chunk().await.map_err(|error| failure(&url, error)) };
        let chunk = self.deadline.keep(&url, reading).await?;
        self.meter.add(chunk.as_ref().map_or(0, Bytes::len))?;
        Ok(chunk)
    }

    /// The whole body.
    pub async fn bytes(mut self) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    /// The body is not quoted: it could be any page that the operator can reach and the tenant cannot.
    pub fn refusal(&self) -> Error {
        let mend = match (self.status().as_u16(), self.login) {
            (401 | 403 | 404, LoginWas::KeptFromRedirect) => {
                "credentials do not follow a redirect to another origin, so give the final URL"
            }
            (401 | 403 | 404, LoginWas::KeptFromMirror) => {
                "it is a mirror and gets no credentials, so check that it has this source, or give its own URL"
            }
            (401 | 403 | 404, LoginWas::UsersOwn) => {
                "check the URL, and if the source is private that git, npm or docker is signed in to it"
            }
            (401 | 403, LoginWas::Sent) => "it refused the credentials; check the Secret that source.secretRef names",
            (401 | 403, _) => "check the URL, and if the source is private give credentials with source.secretRef",
            (404, LoginWas::Sent) => "check the URL, and that the credentials may read it",
            (404, _) => "check the URL; a private source also needs credentials in source.secretRef",
            (407, _) => "check the proxy's login",
            (300..=399, _) => "this redirect cannot be followed, so give the final URL",
            (429 | 500.., _) => "try again later",
            _ => "check the URL",
        };
        FetchFailed.because(format!("{} answered {}; {mend}", host_of(self.url()), self.status()))
    }
}

//! The one HTTP client. It holds the deadline, the byte cap, the redirect rule and the host rule.

mod address;
mod hosts;
mod pool;

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, LOCATION};
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, timeout_at};
use url::Url;

pub(crate) use self::hosts::host_of;
pub use self::hosts::{AllowedHost, HostRule};
use self::hosts::{NoPublicAddress, not_public};
use self::pool::Pool;
use crate::ErrorKind::{FetchFailed, LimitExceeded};
use crate::error::{causes, root_cause, shown};
use crate::limits::Size;
use crate::{Credentials, Error};

const REDIRECTS: usize = 5;

pub(crate) struct Client {
    hosts: HostRule,
    timeout: Duration,
    pool: Pool,
}

/// Credentials, tied to the origin that the spec names. The login goes nowhere else.
#[derive(Clone)]
pub(crate) struct Access {
    origin: url::Origin,
    credentials: Credentials,
}

impl Access {
    pub fn new(named: &Url, credentials: &Credentials) -> Self {
        Self { origin: named.origin(), credentials: credentials.clone() }
    }

    /// Makes a server's words fit for a message.
    pub fn quote(&self, said: &str) -> String {
        shown(self.credentials.redact(said.trim()))
    }
}

pub(crate) struct Request {
    pub url: Url,
    pub headers: HeaderMap,
    /// Makes it a POST.
    pub body: Option<Bytes>,
    pub access: Access,
    /// The cap on the response's body.
    pub max_bytes: u64,
}

/// A successful response, whose body is still under the request's deadline and cap.
pub(crate) struct Response {
    inner: reqwest::Response,
    deadline: Deadline,
    max_bytes: u64,
    received: u64,
}

impl Client {
    pub fn new(hosts: HostRule, timeout: Duration) -> Self {
        Self { hosts, timeout, pool: Pool::new() }
    }

    /// Follows redirects, and turns every status but success into an error.
    pub async fn send(&self, mut request: Request) -> Result<Response, Error> {
        let deadline = Deadline { started: Instant::now(), timeout: self.timeout };
        let first = host_of(&request.url);
        for hop in 0..=REDIRECTS {
            let response = match deadline.keep(&request.url, self.send_once(&request)).await {
                Err(error) if hop > 0 => return Err(error.kind().because(format!("{first} redirects, and {error}"))),
                sent => sent?,
            };
            if response.status().is_success() {
                let response = Response { inner: response, deadline, max_bytes: request.max_bytes, received: 0 };
                response.check_size(response.inner.content_length().unwrap_or(0))?;
                return Ok(response);
            }
            request.url = redirect(&request, &response).ok_or_else(|| refusal(&request, response.status()))?;
        }
        Err(FetchFailed.because(format!("{first} redirects more than {REDIRECTS} times; give the final URL")))
    }

    async fn send_once(&self, request: &Request) -> Result<reqwest::Response, Error> {
        let Request { url, headers, body, access, .. } = request;
        let client = self.pool.client(url, self.hosts.route(url)?, &access.credentials).await?;
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let mut builder = client.request(method, url.clone()).headers(headers.clone());
        if let Some(body) = body {
            builder = builder.body(body.clone());
        }
        if url.origin() == access.origin {
            builder = access.credentials.sign(builder);
        }
        builder.send().await.map_err(|error| failure(url, error))
    }
}

impl Response {
    /// Where the redirects ended.
    pub fn url(&self) -> &Url {
        self.inner.url()
    }

    /// The content type without its parameters.
    pub fn media_type(&self) -> Option<&str> {
        self.inner.headers().get(CONTENT_TYPE)?.to_str().ok()?.split(';').next().map(str::trim)
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let url = self.url().clone();
        let reading = async { self.inner.chunk().await.map_err(|error| failure(&url, error)) };
        let chunk = self.deadline.keep(&url, reading).await?;
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        self.check_size(self.received)?;
        Ok(chunk)
    }

    fn check_size(&self, bytes: u64) -> Result<(), Error> {
        if bytes <= self.max_bytes {
            return Ok(());
        }
        Err(LimitExceeded.because(format!(
            "the download from {} is larger than the limit of {}; keep the plugin in a smaller source",
            host_of(self.url()),
            Size(self.max_bytes)
        )))
    }
}

#[derive(Clone, Copy)]
struct Deadline {
    started: Instant,
    timeout: Duration,
}

impl Deadline {
    async fn keep<T>(self, url: &Url, step: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let Some(end) = self.started.checked_add(self.timeout) else { return step.await };
        match timeout_at(end, step).await {
            // The timer alone misses a body that always has more ready.
            Ok(outcome) if Instant::now() <= end => outcome,
            _ => Err(FetchFailed.because(format!(
                "the request to {} timed out after {:?}; check that the host is up and can be reached from here",
                host_of(url),
                self.timeout
            ))),
        }
    }
}

/// Where a response sends us, if it is a redirect that may be followed.
fn redirect(request: &Request, response: &reqwest::Response) -> Option<Url> {
    let follow = match response.status().as_u16() {
        307 | 308 => true,
        // These turn a POST into a GET, which would ask another question.
        301..=303 => request.body.is_none(),
        _ => false,
    };
    let target = request.url.join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?;
    // reqwest would turn user info into a login that the spec never gave.
    (follow && target.username().is_empty() && target.password().is_none()).then_some(target)
}

/// The body is not quoted: it could be any page that the operator can reach and the tenant cannot.
fn refusal(Request { url, access, .. }: &Request, status: StatusCode) -> Error {
    let mend = match (status.as_u16(), access.credentials.has_login()) {
        (401 | 403 | 404, true) if url.origin() != access.origin => {
            "credentials do not follow a redirect to another origin, so give the final URL"
        }
        (401 | 403, true) => "it refused the credentials; check the Secret that source.secretRef names",
        (401 | 403, false) => "check the URL, and if the source is private give credentials with source.secretRef",
        (404, true) => "check the URL, and that the credentials may read it",
        (404, false) => "check the URL; a private source also needs credentials in source.secretRef",
        (300..=399, _) => "this redirect cannot be followed, so give the final URL",
        (429 | 500.., _) => "try again later",
        _ => "check the URL",
    };
    FetchFailed.because(format!("{} answered {status}; {mend}", host_of(url)))
}

fn failure(url: &Url, error: reqwest::Error) -> Error {
    if causes(&error).any(|cause| cause.is::<NoPublicAddress>()) {
        return not_public(url);
    }
    // A redirect's URL may hold a token.
    let cause = shown(root_cause(&error.without_url()));
    let mend = if cause.contains("certificate") {
        "for a private authority, put its certificate under `ca.crt` in the Secret that source.secretRef names"
    } else {
        "check the URL, and that the host is up"
    };
    FetchFailed.because(format!("the request to {} failed: {cause}; {mend}", host_of(url)))
}

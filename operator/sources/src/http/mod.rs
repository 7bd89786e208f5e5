//! The one HTTP client. It holds the deadline, the byte cap, the redirect rule and the host rule.

mod address;
mod fence;
mod hosts;
mod meter;
mod mirrors;
mod pauses;
mod pool;
mod request;
mod response;

use std::net::SocketAddr;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, LOCATION};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

pub use self::fence::Fence;
pub use self::hosts::{AllowedHost, HostRule};
use self::hosts::{NoPublicAddress, Route, not_public};
pub(crate) use self::hosts::{host_of, port_of};
pub(crate) use self::meter::Meter;
pub use self::meter::{OnProgress, Progress};
pub use self::mirrors::Mirror;
use self::pauses::Pauses;
use self::pool::Pool;
pub(crate) use self::request::{Access, Request};
use self::response::LoginWas;
pub(crate) use self::response::Response;
use crate::ErrorKind::FetchFailed;
use crate::error::{causes, root_cause, shown};
use crate::{Config, Credentials, Error};

const REDIRECTS: usize = 5;
/// The wait before each repeat of a request, where the host names none.
const REPEATS: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

pub(crate) struct Client {
    hosts: HostRule,
    mirrors: Vec<Mirror>,
    download_bytes: u64,
    timeout: Duration,
    progress: Option<OnProgress>,
    pool: Pool,
    pauses: Pauses,
}

/// Where one step of a request really goes, and with what.
struct Hop {
    url: Url,
    route: Route,
    credentials: Credentials,
    login: LoginWas,
}

impl Client {
    pub fn new(config: &Config) -> Self {
        Self {
            hosts: config.hosts.clone(),
            mirrors: config.mirrors.clone(),
            timeout: config.limits.timeout,
            download_bytes: config.limits.download_bytes,
            progress: config.progress.clone(),
            pool: Pool::new(),
            pauses: Pauses::new(),
        }
    }

    /// Follows redirects, and turns every status but success into an error.
    pub async fn send(&self, request: Request) -> Result<Response, Error> {
        self.exchange(request).await?.success()
    }

    /// Follows redirects, and returns the last response whatever its status.
    pub async fn exchange(&self, mut request: Request) -> Result<Response, Error> {
        let deadline = self.deadline();
        let first = host_of(&request.url);
        for hop in 0..=REDIRECTS {
            // Boxed, or every caller's future holds this large one, and a debug build runs out of stack.
            let step = Box::pin(self.step(&request, deadline));
            let response = match deadline.keep(&request.url, step).await {
                Err(error) if hop > 0 => return Err(error.kind().because(format!("{first} redirects, and {error}"))),
                sent => sent?,
            };
            match redirect(&request, &response) {
                Some(target) => {
                    request.access.credentials.fence().map_or(Ok(()), |fence| fence.pass(&target))?;
                    request.url = target;
                }
                None => return Ok(response),
            }
        }
        Err(FetchFailed.because(format!("{first} redirects more than {REDIRECTS} times; give the final URL")))
    }

    /// Where a mirror has `url`, if one does.
    pub fn mirrored(&self, url: &Url) -> Option<Url> {
        mirrors::locate(&self.mirrors, url)
    }

    /// Where a connection that is not HTTP may go.
    pub async fn addresses(&self, url: &Url) -> Result<Vec<SocketAddr>, Error> {
        self.hosts.addresses(url).await
    }

    /// One that starts now.
    pub fn deadline(&self) -> Deadline {
        Deadline { started: Instant::now(), timeout: self.timeout }
    }

    pub fn meter(&self, url: &Url, total: Option<u64>, max_bytes: u64) -> Meter {
        Meter::new(host_of(url), total, max_bytes, max_bytes == self.download_bytes, self.progress.clone())
    }

    async fn step(&self, request: &Request, deadline: Deadline) -> Result<Response, Error> {
        let hop = self.plan(request).await?;
        let client = self.pool.client(&hop.url, hop.route, &hop.credentials).await?;
        let mut repeats = REPEATS.into_iter();
        let sent = loop {
            self.pauses.wait(&hop, deadline).await?;
            let sent = hop.send(&client, request).await;
            let is_paused = match &sent {
                Ok(response) => self.pauses.note(&hop, response).await,
                Err(_) => false,
            };
            match repeats.next() {
                Some(_) if is_paused => {}
                Some(wait) if is_passing(&sent) && wait < deadline.left() => sleep(wait).await,
                _ => break sent,
            }
        };
        let inner = sent.map_err(|error| match hop.credentials.proxy() {
            Some(proxy) => failure_through(&proxy.url, &hop.url, error),
            None => failure(&hop.url, error),
        })?;
        let meter = self.meter(&hop.url, inner.content_length(), request.max_bytes);
        Ok(Response { inner, deadline, meter, login: hop.login })
    }

    async fn plan(&self, Request { url, access, .. }: &Request) -> Result<Hop, Error> {
        let given = &access.credentials;
        let (url, route, credentials, kept) = match self.mirrored(url) {
            Some(mirror) => (mirror, self.hosts.trusted(), given.without_proxy(), LoginWas::KeptFromMirror),
            None => {
                let route = match given.proxy() {
                    Some(proxy) => self.hosts.route_through(&proxy.url, url).await?,
                    None if access.trusts(url) => self.hosts.trusted(),
                    None => self.hosts.route(url)?,
                };
                (url.clone(), route, given.clone(), LoginWas::KeptFromRedirect)
            }
        };
        let (credentials, login) = match url.origin() == access.origin {
            true if given.are_users_own() => (credentials, LoginWas::UsersOwn),
            true => (credentials, LoginWas::Sent),
            false => (credentials.anonymous(), kept),
        };
        let login = if given.has_login() || given.are_users_own() { login } else { LoginWas::Absent };
        Ok(Hop { url, route, credentials, login })
    }
}

impl Hop {
    async fn send(&self, client: &reqwest::Client, request: &Request) -> reqwest::Result<reqwest::Response> {
        let mut headers = request.headers.clone();
        if self.url.origin() != request.access.origin {
            headers.remove(AUTHORIZATION);
        }
        let builder = client.request(request.method.clone(), self.url.clone()).headers(headers);
        self.credentials.sign(builder, request.body.as_ref()).send().await
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    started: Instant,
    timeout: Duration,
}

impl Deadline {
    fn left(self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    pub async fn keep<T>(self, url: &Url, step: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let Some(end) = self.started.checked_add(self.timeout) else { return step.await };
        match timeout_at(end, step).await {
            // The timer alone misses a body that always has more ready.
            Ok(outcome) if Instant::now() <= end => outcome,
            _ => Err(FetchFailed.because(format!(
                "the request to {} timed out after {:?}; check that the host is up and can be reached from here, {}",
                host_of(url),
                self.timeout,
                crate::limits::Limit::RequestTime.or_raise()
            ))),
        }
    }
}

/// Where a response sends us, if it is a redirect that may be followed.
fn redirect(request: &Request, response: &Response) -> Option<Url> {
    let follow = match response.status().as_u16() {
        307 | 308 => true,
        // These turn a POST into a GET, which would ask another question.
        301..=303 => request.body.is_none(),
        _ => false,
    };
    let target = response.url().join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?;
    // reqwest would turn user info into a login that the spec never gave.
    (follow && target.username().is_empty() && target.password().is_none()).then_some(target)
}

/// Whether asking again may help: the host stumbled, or dropped a connection that it had accepted.
fn is_passing(sent: &reqwest::Result<reqwest::Response>) -> bool {
    match sent {
        Ok(response) => matches!(response.status().as_u16(), 408 | 429 | 500 | 502..=504),
        Err(error) => error.is_request() && !error.is_connect(),
    }
}

fn failure(url: &Url, error: reqwest::Error) -> Error {
    explain(url, &host_of(url), error)
}

fn failure_through(proxy: &Url, url: &Url, error: reqwest::Error) -> Error {
    explain(proxy, &format!("{} through the proxy {}", host_of(url), host_of(proxy)), error)
}

/// `peer` is the host whose name was resolved here.
fn explain(peer: &Url, target: &str, error: reqwest::Error) -> Error {
    if causes(&error).any(|cause| cause.is::<NoPublicAddress>()) {
        return not_public(peer);
    }
    // A redirect's URL may hold a token.
    let cause = shown(root_cause(&error.without_url()));
    let mend = if cause.contains("alert") && (cause.contains("Certificate") || cause.contains("UnknownCA")) {
        "give a client certificate that it accepts, under `tls.crt` and `tls.key` in the Secret"
    } else if cause.contains("certificate") {
        "for a private authority, put its certificate under `ca.crt` in the Secret that source.secretRef names"
    } else if cause.contains("proxy auth") {
        "check the proxy's login"
    } else {
        "check the URL, and that the host is up"
    };
    FetchFailed.because(format!("the request to {target} failed: {cause}; {mend}"))
}

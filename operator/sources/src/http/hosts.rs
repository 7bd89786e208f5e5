//! Which hosts may be reached, and how.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Position, Url};

use super::address::is_public;
use crate::Error;
use crate::ErrorKind::{FetchFailed, HostDenied, InvalidSpec};
use crate::error::shown;

/// The value of `--allow-host`: `HOST[:PORT]`. Without a port it stands for all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AllowedHost {
    host: Host,
    port: Option<u16>,
}

impl AllowedHost {
    fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Some(Self { host: Host::Ipv6(address), port: None });
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        // A URL's host may hold these, but here they are a pattern or a list that would never match.
        if host.contains(['*', ',']) {
            return None;
        }
        Some(Self { host: Host::parse(host).ok()?, port })
    }

    pub fn matches(&self, url: &Url) -> bool {
        // By text, since the parser takes an IPv4 address in an `ssh:` URL for a name.
        url.host_str() == Some(&self.host.to_string()) && self.port.is_none_or(|port| port == port_of(url))
    }
}

impl FromStr for AllowedHost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text.trim()).ok_or_else(|| {
            InvalidSpec.because(
                "an allowed host is one HOST or HOST:PORT, such as `git.internal` or `[::1]:8080`, \
                 with no scheme, path or wildcard",
            )
        })
    }
}

impl fmt::Display for AllowedHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host.fmt(f)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// Decides on every request and every redirect. Plain http always needs an allowed host.
#[derive(Debug, Clone)]
pub struct HostRule {
    allowed: Vec<AllowedHost>,
    /// Whether the URLs come from others than the owner of this process.
    for_tenants: bool,
}

/// How a connection that the rule admits must be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Route {
    /// Only to what [`PublicResolver`] returns.
    PublicOnly,
    /// To any address.
    Direct,
    /// As the proxy variables of the environment say.
    Environment,
}

impl HostRule {
    /// Tenants choose the URLs, so an address that is not public needs an allowed host too.
    /// The proxy of the environment is not used: it would resolve names out of our sight.
    pub fn operator(allowed: Vec<AllowedHost>) -> Self {
        Self { allowed, for_tenants: true }
    }

    /// Users may reach their own network, through their own proxy.
    pub fn command_line(allowed: Vec<AllowedHost>) -> Self {
        Self { allowed, for_tenants: false }
    }

    /// For a host that the owner of this process named.
    pub(super) fn trusted(&self) -> Route {
        if self.for_tenants { Route::Direct } else { Route::Environment }
    }

    /// The route to a tenant's proxy, if both it and the target are admitted.
    pub(super) async fn route_through(&self, proxy: &Url, target: &Url) -> Result<Route, Error> {
        let route = self.route(proxy).map_err(|error| error.kind().because(format!("for the proxy, {error}")))?;
        if self.route(target)? == Route::PublicOnly {
            // The proxy picks the address, so every one must be public.
            let found = lookup(target).await.map_err(|_| {
                let host = host_of(target);
                FetchFailed.because(format!(
                    "{host} cannot be resolved here, so its address cannot be checked; \
                     if only the proxy knows it, run the operator with `--allow-host {host}`"
                ))
            })?;
            if !found.iter().all(|address| is_public(address.ip())) {
                return Err(not_public(target));
            }
        }
        Ok(route)
    }

    /// The admitted addresses of a host. The connection must be made to these, and not to its name.
    pub(super) async fn addresses(&self, url: &Url) -> Result<Vec<SocketAddr>, Error> {
        let mut found = lookup(url).await.map_err(|error| {
            FetchFailed.because(format!(
                "{} cannot be resolved: {}; check the URL",
                host_of(url),
                shown(error.to_string())
            ))
        })?;
        if self.for_tenants && !self.allows(url) {
            found.retain(|address| is_public(address.ip()));
        }
        if found.is_empty() { Err(not_public(url)) } else { Ok(found) }
    }

    fn allows(&self, url: &Url) -> bool {
        self.allowed.iter().any(|host| host.matches(url))
    }

    pub(super) fn route(&self, url: &Url) -> Result<Route, Error> {
        let allowed = self.allows(url);
        let host = host_of(url);
        match url.scheme() {
            "https" => {}
            "http" if allowed => {}
            "http" => {
                return Err(HostDenied.because(format!(
                    "plain http to {host} is not allowed; use https, or run plugate with `--allow-host {host}`"
                )));
            }
            other => return Err(HostDenied.because(format!("`{}:` URLs are not fetched; use https", shown(other)))),
        }
        // An address in the URL never passes through the resolver.
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            Some(Host::Domain(_)) | None => None,
        };
        match allowed || !self.for_tenants {
            true => Ok(self.trusted()),
            false if literal.is_none_or(is_public) => Ok(Route::PublicOnly),
            false => Err(not_public(url)),
        }
    }
}

async fn lookup(url: &Url) -> std::io::Result<Vec<SocketAddr>> {
    Ok(tokio::net::lookup_host(format!("{}:{}", url.host_str().unwrap_or_default(), port_of(url))).await?.collect())
}

/// SSH is the one scheme in use whose port the URL parser does not know.
pub(crate) fn port_of(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or(22)
}

/// `HOST[:PORT]`, the only part of a URL that is sure to hold no token.
pub(crate) fn host_of(url: &Url) -> String {
    shown(&url[Position::BeforeHost..Position::AfterPort])
}

pub(super) fn not_public(url: &Url) -> Error {
    let host = host_of(url);
    HostDenied.because(format!(
        "{host} has a loopback, private or otherwise internal address; \
         to admit it, run the operator with `--allow-host {host}`"
    ))
}

/// Leaves out internal addresses. The connection is made to what it returns, so a name cannot
/// answer one way for the check and another way for the connection.
pub(super) struct PublicResolver;

#[derive(Debug, thiserror::Error)]
#[error("the host has no public address")]
pub(super) struct NoPublicAddress;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<SocketAddr> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                return Err(NoPublicAddress.into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

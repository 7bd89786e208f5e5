//! reqwest clients, built on first use: one for each route, proxy and set of certificates.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use plugate_core::Digest;
use reqwest::redirect::Policy;
use url::Url;

use super::hosts::{PublicResolver, Route};
use crate::ErrorKind::FetchFailed;
use crate::error::{root_cause, shown};
use crate::workers::interrupted;
use crate::{Credentials, Error};

const CLIENTS: u64 = 256;
const IDLE_CONNECTION: Duration = Duration::from_secs(30);
const IDLE_CONNECTIONS_PER_HOST: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trust {
    /// For plain http, which should not pay for the system's certificates, or need any.
    Nothing,
    System,
    SystemAnd(Digest),
}

/// The digests are of the client certificate and of the proxy: an open connection keeps both.
type Key = (Route, Trust, Option<Digest>, Option<Digest>);

pub(super) struct Pool(Cache<Key, reqwest::Client>);

impl Pool {
    pub fn new() -> Self {
        Self(Cache::new(CLIENTS))
    }

    pub async fn client(&self, url: &Url, route: Route, credentials: &Credentials) -> Result<reqwest::Client, Error> {
        let proxy = credentials.proxy();
        let trust = match credentials.authority() {
            _ if url.scheme() == "http" && proxy.is_none() => Trust::Nothing,
            None => Trust::System,
            Some(authority) => Trust::SystemAnd(authority.digest),
        };
        let building = async {
            let credentials = credentials.clone();
            // Building reads the system's certificates from disk.
            tokio::task::spawn_blocking(move || build(route, trust, &credentials)).await.map_err(interrupted)?
        };
        let key = (route, trust, credentials.certificate().map(|own| own.digest), proxy.map(|proxy| proxy.digest));
        self.0.try_get_with(key, building).await.map_err(Arc::unwrap_or_clone)
    }
}

fn build(route: Route, trust: Trust, credentials: &Credentials) -> Result<reqwest::Client, Error> {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("plugate/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .pool_idle_timeout(IDLE_CONNECTION)
        .pool_max_idle_per_host(IDLE_CONNECTIONS_PER_HOST);
    let builder = match route {
        Route::PublicOnly => builder.no_proxy().dns_resolver(PublicResolver),
        Route::Direct => builder.no_proxy(),
        Route::Environment => builder,
    };
    let builder = match (trust, credentials.authority()) {
        (Trust::Nothing, _) => builder.tls_certs_only([]),
        (_, Some(authority)) => builder.tls_certs_merge(authority.certificates.clone()),
        (_, None) => builder,
    };
    let builder = match credentials.certificate() {
        Some(certificate) => builder.identity(certificate.identity.clone()),
        None => builder,
    };
    let builder = match credentials.proxy() {
        Some(proxy) => reqwest::Proxy::all(proxy.url.clone()).map(|proxy| builder.proxy(proxy)),
        None => Ok(builder),
    };
    builder.and_then(reqwest::ClientBuilder::build).map_err(|error| {
        FetchFailed.because(format!(
            "cannot set up TLS: {}; check the system's certificates and the Secret's `ca.crt`, `tls.crt` and `tls.key`",
            shown(root_cause(&error.without_url()))
        ))
    })
}

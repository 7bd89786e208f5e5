//! The HTTP listeners: one for artifacts and sets, and one for metrics. Both answer health checks.

mod access;
mod artifacts;
mod connections;
pub(crate) mod probes;
mod recent;
mod refusal;
mod sets;
mod tls;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::get;
use axum_server::tls_rustls::RustlsAcceptor;
use axum_server::{Handle, Server};
use futures::TryStreamExt;
use hyper_util::rt::TokioTimer;
use plugate_core::Limits;
use tokio_util::sync::CancellationToken;

use self::access::{Access, Token};
use self::refusal::Refusal;
use self::tls::Identity;
pub use self::tls::Tls;
use crate::{DRAIN, Error, Operator};

/// An idle connection may not be held open for ever.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Listener {
    server: Server<SocketAddr>,
    address: SocketAddr,
    flag: &'static str,
    tls: Option<Identity>,
}

struct Shared {
    operator: Arc<Operator>,
    access: Access,
    recent: recent::Recent,
}

impl Shared {
    /// Whether this replica can answer for the namespace, and the caller may ask. Returns who that is.
    async fn admit(&self, token: Token<'_>, namespace: &str, name: Option<&str>) -> Result<String, Refusal> {
        // A load balancer notices late that a replica is not ready, and an open connection never does.
        self.operator.health.current().map_err(Refusal::Unavailable)?;
        let caller = self.access.check(token, namespace, name).await?;
        if self.operator.scope().covers(namespace) { Ok(caller) } else { Err(Refusal::Unwatched) }
    }
}

impl Listener {
    /// `flag` is the one that gave the address.
    pub async fn bind(address: SocketAddr, flag: &'static str, tls: Option<Tls>) -> Result<Self, Error> {
        let tls = match tls {
            Some(files) => Some(files.load().await.map_err(Error::Tls)?),
            None => None,
        };
        let bind = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, server: axum_server::from_tcp(listener)?, flag, tls })
        };
        bind().map_err(|error| Error::Listen(address, error, flag))
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub async fn serve(self, routes: Router, limits: Limits, stop: CancellationToken) -> Result<(), Error> {
        let (handle, routes) = (Handle::new(), routes.into_make_service());
        let connections = connections::Connections::up_to(limits.connections);
        let mut server = self.server.handle(handle.clone()).acceptor(connections).first_request_timeout(HEADER_TIMEOUT);
        server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
        let stopped = stop.clone().cancelled_owned();
        tokio::spawn(async move {
            stopped.await;
            handle.graceful_shutdown(Some(DRAIN));
        });
        let served = match self.tls {
            Some(tls) => {
                let acceptor = RustlsAcceptor::new(tls.config.clone());
                tokio::spawn(stop.run_until_cancelled_owned(tls.keep_fresh()));
                server.map(|plain| acceptor.acceptor(plain)).serve(routes).await
            }
            None => server.serve(routes).await,
        };
        served.map_err(|error| Error::Listen(self.address, error, self.flag))
    }
}

pub(crate) fn routes(operator: &Arc<Operator>) -> Router {
    Router::new()
        .route("/artifacts/{namespace}/{name}/{target}/{file}", get(artifacts::download))
        .route("/sets/{namespace}/{name}/{target}/{file}", get(sets::get))
        .route("/t/{token}/sets/{namespace}/{name}/{target}/{file}", get(sets::get))
        .route_layer(from_fn_with_state(operator.clone(), count))
        .with_state(Arc::new(Shared {
            access: Access::new(operator.clone()),
            recent: recent::Recent::default(),
            operator: operator.clone(),
        }))
        .merge(probes::health(operator))
}

async fn count(State(operator): State<Arc<Operator>>, request: Request, next: Next) -> Response {
    let route = if request.uri().path().starts_with("/artifacts/") { "artifacts" } else { "sets" };
    let response = next.run(request).await;
    operator.metrics.answered(route, response.status().as_u16());
    let sent = operator.metrics.served_bytes.clone();
    match response.body().size_hint().exact() {
        _ if !response.status().is_success() => response,
        Some(bytes) => {
            sent.inc_by(bytes);
            response
        }
        // An archive is counted as it goes, since its download may be broken off.
        None => response.map(|body| {
            Body::from_stream(body.into_data_stream().inspect_ok(move |chunk| {
                sent.inc_by(chunk.len() as u64);
            }))
        }),
    }
}

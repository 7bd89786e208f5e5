//! The HTTP listener: health checks, artifacts and sets.

mod access;
mod artifacts;
mod connections;
mod refusal;
mod sets;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use axum_server::{Handle, Server};
use hyper_util::rt::TokioTimer;

use self::access::Access;
use crate::{DRAIN, Error, Operator};

/// An idle connection may not be held open for ever.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// PEM files.
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub(crate) struct Listener {
    server: Server<SocketAddr>,
    address: SocketAddr,
    tls: Option<RustlsConfig>,
}

struct Shared {
    operator: Arc<Operator>,
    access: Access,
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<Tls>) -> Result<Self, Error> {
        let tls = match tls {
            Some(Tls { certificate, key }) => {
                Some(RustlsConfig::from_pem_file(certificate, key).await.map_err(Error::Tls)?)
            }
            None => None,
        };
        let bind = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, server: axum_server::from_tcp(listener)?, tls })
        };
        bind().map_err(|error| Error::Listen(address, error))
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub async fn serve(self, operator: Arc<Operator>) -> Result<(), Error> {
        let (handle, stop) = (Handle::new(), operator.stop.clone());
        let connections = connections::Connections::up_to(operator.engine.limits.connections);
        let mut server = self.server.handle(handle.clone()).acceptor(connections).first_request_timeout(HEADER_TIMEOUT);
        server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
        tokio::spawn(async move {
            stop.cancelled().await;
            handle.graceful_shutdown(Some(DRAIN));
        });
        let routes = Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(ready))
            .route("/artifacts/{namespace}/{name}/{target}/{file}", get(artifacts::download))
            .route("/sets/{namespace}/{name}/{target}/{file}", get(sets::get))
            .route("/t/{token}/sets/{namespace}/{name}/{target}/{file}", get(sets::get))
            .with_state(Arc::new(Shared { access: Access::new(operator.client.clone()), operator }))
            .into_make_service();
        let served = match self.tls {
            Some(tls) => server.map(|plain| RustlsAcceptor::new(tls).acceptor(plain)).serve(routes).await,
            None => server.serve(routes).await,
        };
        served.map_err(|error| Error::Listen(self.address, error))
    }
}

async fn ready(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    match shared.operator.registry.is_synced() && shared.operator.policies.borrow().is_some() {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the PluginInstalls and PluginPolicies are not listed yet\n"),
    }
}

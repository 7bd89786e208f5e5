//! The endpoint, and who may use it.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use http::StatusCode;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use plugate_core::Digest;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;

use super::session::Session;
use super::{Gateway, MESSAGE_BYTES};

/// Each ends after five idle minutes.
const SESSIONS: usize = 1024;

struct Endpoint {
    token_file: PathBuf,
    sessions: Arc<LocalSessionManager>,
    service: StreamableHttpService<Session, LocalSessionManager>,
}

pub(super) fn token(file: &Path) -> Result<String> {
    let shown = file.display();
    let mend = || format!("write one with `openssl rand -hex 32 > {shown}`");
    let text = fs::read_to_string(file).with_context(|| format!("cannot read a token from {shown}; {}", mend()))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    let is_token = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(is_token, "{shown} is empty, or holds more than one word of ASCII; {}", mend());
    Ok(token.to_owned())
}

pub(super) fn routes(gateway: Arc<Gateway>, address: SocketAddr) -> Router {
    let around = gateway.around.clone();
    let hosts = ["localhost", "127.0.0.1", "::1"].map(String::from).into_iter().chain([address.ip().to_string()]);
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts.chain(around.options.hosts.clone()))
        // No client is a web page, so any Origin is refused.
        .enforce_origin_validation()
        .with_json_response(true)
        .with_max_request_body_bytes(MESSAGE_BYTES)
        .with_cancellation_token(around.stop.child_token());
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Session::new(&gateway)), sessions.clone(), config);
    let endpoint = Endpoint { token_file: around.options.token_file.clone(), sessions, service };
    Router::new().route("/mcp", any(answer)).with_state(Arc::new(endpoint))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    if !is_authorized(&request, &endpoint.token_file) {
        let challenge = [(WWW_AUTHENTICATE, "Bearer")];
        return (StatusCode::UNAUTHORIZED, challenge, "send the token of --token-file as a bearer\n").into_response();
    }
    let has_session = request.headers().contains_key("mcp-session-id");
    if !has_session && endpoint.sessions.sessions.read().await.len() >= SESSIONS {
        return (StatusCode::TOO_MANY_REQUESTS, "too many sessions are open; end some\n").into_response();
    }
    endpoint.service.handle(request).await.into_response()
}

/// Digests are compared, so the time shows neither the token's letters nor its length.
fn is_authorized(request: &Request, file: &Path) -> bool {
    let sent = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let sent = sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    sent.zip(token(file).ok()).is_some_and(|((_, sent), token)| {
        Digest::of(sent.trim()).hex().as_bytes().ct_eq(Digest::of(token).hex().as_bytes()).into()
    })
}

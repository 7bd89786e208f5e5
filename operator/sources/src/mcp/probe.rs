//! Asks a remote MCP server whether it would let a stranger in.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use crate::Credentials;
use crate::http::{Access, Request};
use crate::web::{Web, parse_url};

const PATIENCE: Duration = Duration::from_secs(5);
const SESSION: &str = "mcp-session-id";

/// The HTTP status of an `initialize` without credentials. The body is never read.
pub(crate) async fn probe(web: &Web, url: &str) -> Option<u16> {
    let url = parse_url(url, "the server's URL").ok()?;
    let client = json!({"name": "plugate", "version": env!("CARGO_PKG_VERSION")});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let access = Access::new(&url, &Credentials::default());
    let mut request = web.get(url, &access).with_body(Some(body.to_string().into()));
    request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let ask = async {
        let _turn = web.turns.take(&request.url).await?;
        web.client.exchange(request).await
    };
    let end = Instant::now() + PATIENCE;
    let response = timeout_at(end, ask).await.ok()?.ok()?;
    // A server keeps a session until it is told that the client has left.
    if let Some(session) = response.headers().get(SESSION) {
        let mut farewell = Request { method: Method::DELETE, ..web.get(response.url().clone(), &access) };
        farewell.headers.insert(SESSION, session.clone());
        drop(timeout_at(end, web.client.exchange(farewell)).await);
    }
    Some(response.status().as_u16())
}

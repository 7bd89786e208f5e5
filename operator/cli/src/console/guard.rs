//! Keeping other sites, and the machine's other users, from acting with the person's kubeconfig.

use std::sync::Arc;

use anyhow::anyhow;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::answer::Problem;

/// With Trusted Types and no policy, the browser itself refuses to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> anyhow::Result<Self> {
        let mut secret = [0; 32];
        aws_lc_rs::rand::fill(&mut secret).map_err(|_| anyhow!("the system gives no random bytes for a token"))?;
        Ok(Self { port, token: const_hex::encode(secret) })
    }

    /// A browser sends a fragment to nobody.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    fn is_own_site(&self, request: &Request) -> bool {
        let host = header(request, HOST).unwrap_or_default();
        // Any other name is one that a stranger's DNS has pointed at loopback.
        let is_own_host = ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port));
        let is_own_origin = match header(request, ORIGIN) {
            Some(origin) => origin == format!("http://{host}"),
            None => request.method() == Method::GET,
        };
        is_own_host && is_own_origin
    }
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

pub(super) async fn site(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = if guard.is_own_site(&request) {
        next.run(request).await
    } else {
        let mend = format!("The console answers only its own page, at http://127.0.0.1:{}.", guard.port);
        Problem::new(StatusCode::FORBIDDEN, mend).into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub(super) async fn token(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Result<Response, Problem> {
    let given = header(&request, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    let mend = "This tab does not have this run's token. Open the whole address that plugate console printed.";
    verify_slices_are_equal(given.as_bytes(), guard.token.as_bytes())
        .map_err(|_| Problem::new(StatusCode::UNAUTHORIZED, mend))?;
    Ok(next.run(request).await)
}

//! What needs no token: the health checks and the metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::{Operator, metrics};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn health(operator: &Arc<Operator>) -> Router {
    Router::new()
        .route("/healthz", get(async |State(operator): State<Arc<Operator>>| verdict(operator.health.live())))
        .route("/readyz", get(async |State(operator): State<Arc<Operator>>| verdict(operator.ready())))
        .with_state(operator.clone())
}

/// The metrics name tenants and their pods, so they are not on the port that tenants reach.
pub(crate) fn routes(operator: &Arc<Operator>) -> Router {
    Router::new().route("/metrics", get(scrape)).with_state(operator.clone()).merge(health(operator))
}

fn verdict(check: Result<(), String>) -> (StatusCode, String) {
    match check {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(cause) => (StatusCode::SERVICE_UNAVAILABLE, cause + "\n"),
    }
}

async fn scrape(State(operator): State<Arc<Operator>>) -> Response {
    match metrics::scrape(&operator) {
        Ok(text) => ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

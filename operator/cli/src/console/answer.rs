//! The JSON that the page gets and sends. Every string is escaped here, so no handler can forget to.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use plugate_core::text;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) type Answer = Result<Json, Problem>;

pub(super) struct Json(pub Value);

pub(super) struct Problem {
    status: StatusCode,
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// What the page shows is no longer so.
    pub fn outdated() -> Self {
        Self::new(StatusCode::PRECONDITION_FAILED, "It has changed since this page showed it. Nothing was accepted.")
    }
}

/// The API server's refusals keep their code and their own words, which say who may not do what.
impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let Some(kube::Error::Api(refusal)) = error.downcast_ref() else {
            return Self::new(StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}"));
        };
        let context = error.chain().take_while(|cause| !cause.is::<kube::Error>()).map(ToString::to_string);
        let causes: Vec<_> = context.chain([format!("the cluster says: {}", refusal.message)]).collect();
        Self::new(StatusCode::from_u16(refusal.code).unwrap_or(StatusCode::BAD_GATEWAY), causes.join(": "))
    }
}

impl IntoResponse for Json {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/json")], escaped(self.0).to_string()).into_response()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.message}))).into_response()
    }
}

/// Keys are our own words: what a plugin names is sent as pairs. Escaping twice changes nothing.
pub(super) fn escaped(value: Value) -> Value {
    match value {
        Value::String(raw) => text::escape(&raw).into(),
        Value::Array(items) => items.into_iter().map(escaped).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, escaped(value))).collect(),
        other => other,
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    serde_json::from_slice(body)
        .map_err(|error| Problem::new(StatusCode::BAD_REQUEST, format!("The request is malformed: {error}")))
}

//! The answers that are no content.

use std::fmt::Display;

use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};

pub(super) enum Refusal {
    Unauthenticated,
    Forbidden,
    NotServed,
    NoSuchSet,
    Unwatched,
    Unavailable(String),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Unauthenticated => {
                let mend = "send a Kubernetes token for the audience plugate as `Authorization: Bearer TOKEN`\n";
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], mend).into_response()
            }
            Self::Forbidden => {
                (StatusCode::FORBIDDEN, "this token may not get that namespace's PluginInstalls\n").into_response()
            }
            Self::NotServed => {
                (StatusCode::NOT_FOUND, "this is not served; see the PluginInstall's status\n").into_response()
            }
            Self::Unwatched => {
                (StatusCode::NOT_FOUND, "this operator does not watch that namespace; see its --namespace\n")
                    .into_response()
            }
            // A client withdraws everything on this answer, so it must differ from any proxy's 404.
            Self::NoSuchSet => {
                (StatusCode::NOT_FOUND, [("plugate-reason", "NoSuchSet")], "there is no such PluginSet\n")
                    .into_response()
            }
            Self::Unavailable(cause) => {
                (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], cause + "\n").into_response()
            }
        }
    }
}

/// The cause goes to the log only: it may name the operator's own paths and permissions.
pub(super) fn unavailable<E: Display>(answer: &'static str) -> impl FnOnce(E) -> Refusal {
    move |error| {
        tracing::error!(%error, "{answer}");
        Refusal::Unavailable(answer.into())
    }
}

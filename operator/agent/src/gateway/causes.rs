//! rmcp's errors in a person's words. Its own texts hold Rust's type names, and URLs with secrets in them.

use std::error::Error;
use std::iter;

use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ErrorData, ServiceError};

use super::MESSAGE_BYTES;

const MALFORMED: &str = "its answer does not have MCP's form";
const ENDED: &str = "it ended, and the gateway's log may say why";

type HttpError = StreamableHttpError<reqwest::Error>;

pub(super) fn of_handshake(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::JsonRpcError(error) => said(error),
        ClientInitializeError::TransportError { error, .. } => of_transport(error),
        ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::Cancelled => ENDED.into(),
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => "it speaks no known version of MCP".into(),
        ClientInitializeError::ResponseTooLarge { .. } => too_large(),
        _ => MALFORMED.into(),
    }
}

pub(super) fn of_request(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => said(error),
        ServiceError::TransportSend(error) => of_transport(error),
        ServiceError::TransportClosed | ServiceError::Cancelled { .. } => ENDED.into(),
        ServiceError::ResponseTooLarge { .. } => too_large(),
        _ => MALFORMED.into(),
    }
}

/// HTTP 429 or 5xx.
pub(super) fn is_busy(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(sent) = error else { return false };
    matches!(sent.error.downcast_ref(), Some(HttpError::HttpStatus(_)))
}

fn of_transport(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref() {
        Some(HttpError::Client(error)) => {
            let causes = iter::successors(error.source(), |cause| (*cause).source());
            causes.last().map_or_else(|| "it cannot be reached".into(), |root| format!("it cannot be reached: {root}"))
        }
        Some(HttpError::AuthRequired(_)) => "HTTP 401; check the secret in its headers".into(),
        Some(HttpError::InsufficientScope(_)) => "HTTP 403; check what the secret in its headers may do".into(),
        Some(HttpError::UnexpectedServerResponse(response)) => response.to_string(),
        Some(HttpError::UnexpectedContentType(_) | HttpError::Deserialize(_)) => MALFORMED.into(),
        Some(HttpError::ResponseBodyTooLarge { .. }) => too_large(),
        _ => error.error.to_string(),
    }
}

fn said(error: &ErrorData) -> String {
    let data = error.data.as_ref().map_or_default(|data| format!(" {data}"));
    format!("error {}: {}{data}", error.code.0, error.message)
}

fn too_large() -> String {
    format!("it answered with more than {} MiB", MESSAGE_BYTES >> 20)
}

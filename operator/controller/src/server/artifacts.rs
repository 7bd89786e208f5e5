//! `GET /artifacts/NAMESPACE/NAME/TARGET/HEX.tar.gz`

use std::fmt::Display;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use kube::Api;
use plugate_api::Artifact;
use plugate_core::{Digest, Target};
use plugate_engine::InstallName;
use tokio_util::io::ReaderStream;

use super::Shared;
use super::access::Verdict;
use crate::Operator;
use crate::object::Install;
use crate::registry::Entry;

const CHUNK_BYTES: usize = 64 << 10;

pub(super) enum Refusal {
    Unauthenticated,
    Forbidden,
    NotServed,
    Unavailable(&'static str),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Unauthenticated => {
                let mend = "send a Kubernetes token for the audience plugate as `Authorization: Bearer TOKEN`\n";
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], mend).into_response()
            }
            Self::Forbidden => (StatusCode::FORBIDDEN, "this token may not get that PluginInstall\n").into_response(),
            Self::NotServed => {
                (StatusCode::NOT_FOUND, "this artifact is not served; see the PluginInstall's status\n").into_response()
            }
            Self::Unavailable(cause) => (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], cause).into_response(),
        }
    }
}

/// The cause goes to the log only: it may name the operator's own paths and permissions.
fn unavailable<E: Display>(answer: &'static str) -> impl FnOnce(E) -> Refusal {
    move |error| {
        tracing::error!(%error, "{}", answer.trim_end());
        Refusal::Unavailable(answer)
    }
}

pub(super) async fn download(
    State(shared): State<Arc<Shared>>,
    Path((namespace, name, target, file)): Path<(String, String, String, String)>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, token) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(Refusal::Unauthenticated)?;
    let install = InstallName::checked(namespace, name).ok_or(Refusal::NotServed)?;
    match shared.access.check(token.trim(), &install).await.map_err(unavailable("the token cannot be checked now\n"))? {
        Verdict::Allowed => {}
        Verdict::Unauthenticated => return Err(Refusal::Unauthenticated),
        Verdict::Forbidden => return Err(Refusal::Forbidden),
    }
    let digest = file.strip_suffix(".tar.gz").and_then(|hex| format!("sha256:{hex}").parse().ok());
    let (target, digest) = target.parse().ok().zip(digest).ok_or(Refusal::NotServed)?;
    let artifact = lawful(&shared.operator, &install, target, digest).await?;

    let store = shared.operator.engine.store.clone();
    let opened = tokio::task::spawn_blocking(move || store.artifact(digest)).await;
    const UNREADABLE: &str = "the store cannot be read now\n";
    let Some(file) = opened.map_err(unavailable(UNREADABLE))?.map_err(unavailable(UNREADABLE))? else {
        shared.operator.registry.wake(&install);
        return Err(Refusal::Unavailable("the artifact is being built again\n"));
    };
    // A cache on the way would go on serving after a withdrawal.
    let headers = [
        (CONTENT_TYPE, "application/gzip".to_owned()),
        (CACHE_CONTROL, "no-store".into()),
        (CONTENT_LENGTH, artifact.size.to_string()),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES)))
        .into_response())
}

async fn lawful(operator: &Operator, name: &InstallName, target: Target, digest: Digest) -> Result<Artifact, Refusal> {
    let find =
        |entry: &Entry| entry.served()?.artifacts.iter().find(|it| it.target == target && it.digest == digest).cloned();
    let known = operator.registry.get(name);
    if let Some(artifact) = known.as_ref().and_then(find) {
        return Ok(artifact);
    }
    // The caller may have seen a status that the watch has not brought yet.
    let fresh = Api::<Install>::namespaced(operator.client.clone(), &name.namespace).get_opt(&name.name).await;
    let fresh = fresh.map_err(unavailable("the PluginInstall cannot be read now\n"))?;
    let fresh = fresh.filter(|install| install.metadata.deletion_timestamp.is_none());
    fresh.and_then(|install| find(&operator.entry(install, known))).ok_or(Refusal::NotServed)
}

//! `GET /artifacts/NAMESPACE/NAME/TARGET/HEX.tar.gz`

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use kube::Api;
use plugate_api::Artifact;
use plugate_core::{Digest, Target};
use plugate_engine::policy::Barred;
use plugate_engine::{Download, NamespacedName};
use plugate_store::Key;
use tokio_util::io::ReaderStream;

use super::Shared;
use super::access::Token;
use super::refusal::{Refusal, unavailable};
use crate::Operator;
use crate::object::Install;
use crate::registry::Entry;

const CHUNK_BYTES: usize = 256 << 10;

pub(super) async fn download(
    State(shared): State<Arc<Shared>>,
    Path((namespace, name, target, file)): Path<(String, String, String, String)>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let token = Token::bearer(&headers)?;
    let install = NamespacedName::checked(namespace, name).ok_or(Refusal::NotServed)?;
    shared.admit(token, &install.namespace, Some(&install.name)).await?;
    let (target, digest) = target.parse().ok().zip(digest_in(&file, ".tar.gz")).ok_or(Refusal::NotServed)?;
    let artifact = lawful(&shared.operator, &install, target, digest).await?;
    send(&shared.operator, &install, Key::Artifact(digest), artifact.size.cast_unsigned()).await
}

pub(super) fn digest_in(file: &str, ending: &str) -> Option<Digest> {
    format!("sha256:{}", file.strip_suffix(ending)?).parse().ok()
}

/// The caller has held it against the serving law.
pub(super) async fn send(
    operator: &Operator,
    install: &NamespacedName,
    key: Key,
    size: u64,
) -> Result<Response, Refusal> {
    const UNREADABLE: &str = "the store cannot be read now";
    let find = async || operator.engine.download(key, size).await.map_err(unavailable(UNREADABLE));
    let mut found = find().await?;
    // The replica that reconciles the install may be another, which has yet to notice the loss.
    if found.is_none()
        && let Some(entry) = operator.registry.get(install)
        && let Some(installed) = entry.accepted()
        && Box::pin(operator.engine.restock(installed, &entry.intent)).await.is_ok()
    {
        found = find().await?;
    }
    let body = match found.ok_or_else(|| rebuild(operator, install))? {
        Download::Bytes(bytes) => Body::from(bytes),
        Download::File(file) => {
            Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES))
        }
    };
    let kind = if matches!(key, Key::Zip(_)) { "application/zip" } else { "application/gzip" };
    // A cache on the way would go on serving after a withdrawal.
    let headers =
        [(CONTENT_TYPE, kind.to_owned()), (CACHE_CONTROL, "no-store".into()), (CONTENT_LENGTH, size.to_string())];
    Ok((headers, body).into_response())
}

/// For when the store has lost something of this install.
pub(super) fn rebuild(operator: &Operator, install: &NamespacedName) -> Refusal {
    operator.engine.forget_derived();
    operator.registry.wake(install);
    Refusal::Unavailable("the artifact is being built again".into())
}

async fn lawful(
    operator: &Operator,
    name: &NamespacedName,
    target: Target,
    digest: Digest,
) -> Result<Artifact, Refusal> {
    let find = async |entry: &Entry| match operator.served(entry).await {
        Ok(served) => {
            let mut artifacts = served.iter().flat_map(|installed| &installed.artifacts);
            Ok(artifacts.find(|it| it.target == target && it.digest == digest).cloned())
        }
        Err(_) if entry.intent.rules.is_unread() => Err(Refusal::Unavailable("the policies are not read yet".into())),
        Err(Barred::Unchecked(failure)) if failure.is_outage() => Err(Refusal::Unavailable(failure.message)),
        Err(Barred::Unchecked(failure)) if failure.retries() => Err(rebuild(operator, name)),
        Err(_) => Ok(None),
    };
    let known = operator.registry.get(name);
    if let Some(known) = &known
        && let Some(artifact) = find(known).await?
    {
        return Ok(artifact);
    }
    // The caller may have seen a status that the watch has not brought yet.
    let fresh = Api::<Install>::namespaced(operator.client.clone(), &name.namespace).get_opt(&name.name).await;
    let fresh = fresh.map_err(unavailable("the PluginInstall cannot be read now"))?;
    let fresh = fresh.filter(|install| install.metadata.deletion_timestamp.is_none()).ok_or(Refusal::NotServed)?;
    find(&operator.entry(fresh, operator.registry.get(name))).await?.ok_or(Refusal::NotServed)
}

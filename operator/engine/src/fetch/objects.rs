//! The Secrets, ConfigMaps and Flux sources that a spec names.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use k8s_openapi::ByteString;
use plugate_api::Reason;
use plugate_core::Digest;
use plugate_sources::{Credentials, Given, Origin};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Failure, ObjectName};

/// Where an install finds other objects: the cluster, or the files on a command line.
pub trait Surroundings: Send + Sync {
    /// The object as JSON, if there is one.
    fn object<'a>(
        &'a self,
        namespace: &'a str,
        object: &'a ObjectName,
    ) -> BoxFuture<'a, Result<Option<String>, String>>;

    /// The origin as the person who runs plugate has set their tools to find it.
    fn own_origin(&self, origin: Origin) -> Origin {
        origin
    }

    /// What the person who runs plugate has for this origin. An operator lends tenants nothing.
    fn own_credentials<'a>(&'a self, _origin: &'a Origin) -> BoxFuture<'a, Option<Credentials>> {
        Box::pin(async { None })
    }
}

/// Every failure is one to retry: an object often arrives, or is filled, after the one that names it.
fn failed(object: &ObjectName, cause: impl std::fmt::Display) -> Failure {
    Failure::new(Reason::FetchFailed, format!("the {} {}: {cause}", object.kind.kind, object.name))
}

async fn get<T: DeserializeOwned>(
    around: &dyn Surroundings,
    namespace: &str,
    object: &ObjectName,
) -> Result<T, Failure> {
    let json = around.object(namespace, object).await.map_err(|cause| failed(object, cause))?;
    let json = json.ok_or_else(|| failed(object, "there is no such object in this namespace"))?;
    // serde's message could quote a Secret's value.
    serde_json::from_str(&json).map_err(|_| failed(object, "its fields are not those of its kind"))
}

pub(super) async fn credentials(
    around: &dyn Surroundings,
    namespace: &str,
    object: &ObjectName,
) -> Result<Credentials, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Secret {
        data: Option<BTreeMap<String, ByteString>>,
        /// Only a Secret that is read from a file still has these.
        string_data: Option<BTreeMap<String, String>>,
    }
    let Secret { data, string_data } = get(around, namespace, object).await?;
    let data = data.iter().flatten().map(|(key, value)| (key.as_str(), value.0.as_slice()));
    let texts = string_data.iter().flatten().map(|(key, value)| (key.as_str(), value.as_bytes()));
    Credentials::from_secret(data.chain(texts)).map_err(|error| failed(object, error))
}

pub(super) async fn config_map(
    around: &dyn Surroundings,
    namespace: &str,
    object: &ObjectName,
) -> Result<Given, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ConfigMap {
        data: Option<BTreeMap<String, String>>,
        binary_data: Option<BTreeMap<String, ByteString>>,
    }
    let ConfigMap { data, binary_data } = get(around, namespace, object).await?;
    let texts = data.into_iter().flatten().map(|(key, text)| (key, text.into()));
    let bytes = binary_data.into_iter().flatten().map(|(key, bytes)| (key, bytes.0.into()));
    Ok(Given::new(without_hash(&object.name), texts.chain(bytes).collect()))
}

/// Kustomize ends a generated name with a hash of the content, in an alphabet of its own. That must not
/// become part of the plugin's name.
fn without_hash(name: &str) -> &str {
    let is_hash = |end: &str| end.len() == 10 && end.bytes().all(|byte| b"2456789bcdfghkmt".contains(&byte));
    name.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(name, |(stem, _)| stem)
}

#[derive(Deserialize)]
pub(super) struct FluxArtifact {
    pub url: String,
    pub digest: Digest,
}

pub(super) async fn flux_artifact(
    around: &dyn Surroundings,
    namespace: &str,
    object: &ObjectName,
) -> Result<FluxArtifact, Failure> {
    #[derive(Deserialize)]
    struct Source {
        status: Option<Status>,
    }
    #[derive(Deserialize)]
    struct Status {
        artifact: Option<FluxArtifact>,
    }
    let Source { status } = get(around, namespace, object).await?;
    status
        .and_then(|status| status.artifact)
        .ok_or_else(|| failed(object, "it has no artifact yet; see its own conditions"))
}

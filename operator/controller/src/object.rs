//! The objects that are watched, read so that no tenant can write one that fails a whole list.
//!
//! A JSON parser gives up on deep nesting, which `spec.overlay` and `managedFields` allow. So the
//! metadata that is not needed is skipped unparsed, and spec and status are each parsed on their own.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::Resource;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use plugate_api::{PluginInstall, REQUESTED_AT, Reason, Spec, Status};
use plugate_engine::{Failure, Folders, InstallName, Intent};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

#[derive(Debug, Clone, Resource, Deserialize)]
#[resource(inherit = PluginInstall)]
pub(crate) struct Install {
    #[serde(deserialize_with = "needed_metadata")]
    pub metadata: ObjectMeta,
    #[serde(deserialize_with = "own_parse")]
    pub spec: Result<Spec, String>,
    #[serde(default, deserialize_with = "status_or_default")]
    pub status: Status,
}

impl Install {
    pub fn name(&self) -> InstallName {
        let ObjectMeta { namespace, name, .. } = &self.metadata;
        InstallName { namespace: namespace.clone().unwrap_or_default(), name: name.clone().unwrap_or_default() }
    }

    pub fn generation(&self) -> i64 {
        self.metadata.generation.unwrap_or_default()
    }

    pub fn requested_at(&self) -> Option<&String> {
        self.metadata.annotations.as_ref()?.get(REQUESTED_AT)
    }

    /// Whether both are the same object with the same spec.
    pub fn has_spec_of(&self, other: &Self) -> bool {
        self.metadata.uid == other.metadata.uid && self.generation() == other.generation()
    }

    pub fn intent(&self, folders: &Folders) -> Intent {
        let mut intent = Intent::new(self.name(), self.spec.as_ref().unwrap_or(&Spec::default()), folders);
        if let Err(cause) = &self.spec {
            intent.wanted = Err(Failure::new(Reason::InvalidSpec, format!("the spec cannot be read: {cause}")));
        }
        intent
    }
}

/// The body of a status update. The resource version makes it fail if the object has changed since.
impl Serialize for Install {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ObjectMeta { name, namespace, uid, resource_version, .. } = &self.metadata;
        let metadata = json!({"name": name, "namespace": namespace, "uid": uid, "resourceVersion": resource_version});
        let (api_version, kind) = (Self::api_version(&()), Self::kind(&()));
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": self.status})
            .serialize(serializer)
    }
}

/// An object of any kind without its content, which the API server is asked not to send.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Named {
    #[serde(deserialize_with = "needed_metadata")]
    pub metadata: ObjectMeta,
}

impl Resource for Named {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(kind: &ApiResource) -> Cow<'_, str> {
        kind.kind.as_str().into()
    }

    fn group(kind: &ApiResource) -> Cow<'_, str> {
        kind.group.as_str().into()
    }

    fn version(kind: &ApiResource) -> Cow<'_, str> {
        kind.version.as_str().into()
    }

    fn plural(kind: &ApiResource) -> Cow<'_, str> {
        kind.plural.as_str().into()
    }

    fn metadata_api() -> bool {
        true
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

fn needed_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Needed {
        name: Option<String>,
        namespace: Option<String>,
        uid: Option<String>,
        generation: Option<i64>,
        resource_version: Option<String>,
        deletion_timestamp: Option<Time>,
        annotations: Option<BTreeMap<String, String>>,
    }
    let Needed { name, namespace, uid, generation, resource_version, deletion_timestamp, annotations } =
        Needed::deserialize(deserializer)?;
    let requested = annotations.and_then(|mut all| all.remove_entry(REQUESTED_AT));
    // The value is echoed into a status that must stay small.
    let annotations = requested.map(|(key, token)| [(key, plugate_core::text::cut(&token, 256).into_owned())].into());
    Ok(ObjectMeta {
        name,
        namespace,
        uid,
        generation,
        resource_version,
        deletion_timestamp,
        annotations,
        ..Default::default()
    })
}

fn own_parse<'de, D: Deserializer<'de>, T: for<'a> Deserialize<'a>>(
    deserializer: D,
) -> Result<Result<T, String>, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).map_err(|error| error.to_string()))
}

fn status_or_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    Ok(own_parse(deserializer)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use kube::api::WatchEvent;

    use super::*;

    #[test]
    fn a_deeply_nested_object_is_an_invalid_spec_and_no_failed_watch() {
        let deep = format!("{}1{}", r#"{"a":"#.repeat(500), "}".repeat(500));
        let object = format!(
            r#"{{"metadata": {{"name": "kit", "managedFields": [{{"fieldsV1": {deep}}}]}}, "spec": {{"source": {{}}, "overlay": {deep}}}}}"#
        );
        let event = serde_json::from_str(&format!(r#"{{"type": "ADDED", "object": {object}}}"#)).unwrap();
        let WatchEvent::<Install>::Added(install) = event else { panic!("not an addition") };
        assert_eq!(install.intent(&Folders::Off).wanted.unwrap_err().reason, Reason::InvalidSpec);
    }
}

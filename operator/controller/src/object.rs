//! The objects that are watched, read so that no tenant can write one that fails a whole list.
//!
//! A JSON parser gives up on deep nesting, which `spec.overlay` and `managedFields` allow. So the
//! metadata that is not needed is skipped unparsed, and spec and status are each parsed on their own.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::Resource;
use kube::api::{DynamicObject, ObjectMeta};
use kube::core::{DynamicResourceScope, NamespaceResourceScope};
use plugate_api::{PluginInstall, PluginPolicy, PluginSet, REQUESTED_AT, Reason, SetSpec, SetStatus, Spec, Status};
use plugate_engine::{Failure, Folders, Intent, NamespacedName};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

pub(crate) type Install = Object<Spec, Status>;
pub(crate) type Set = Object<SetSpec, SetStatus>;
pub(crate) type PolicyObject = Object<PolicyFields, ()>;

/// Left as JSON, so that the engine sees the fields that it does not know.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct PolicyFields(pub serde_json::Value);

/// The spec of one of our kinds.
pub(crate) trait Kind: DeserializeOwned {
    type Resource: Resource<DynamicType = ()>;
}

impl Kind for Spec {
    type Resource = PluginInstall;
}

impl Kind for PolicyFields {
    type Resource = PluginPolicy;
}

impl Kind for SetSpec {
    type Resource = PluginSet;
}

#[derive(Debug, Clone, Deserialize)]
#[serde(bound = "S: Kind, T: Default + DeserializeOwned")]
pub(crate) struct Object<S, T> {
    #[serde(deserialize_with = "needed_metadata")]
    pub metadata: ObjectMeta,
    #[serde(default = "no_spec", deserialize_with = "own_parse")]
    pub spec: Result<S, String>,
    #[serde(default, deserialize_with = "status_or_default")]
    pub status: T,
}

pub(crate) fn name_in(ObjectMeta { namespace, name, .. }: &ObjectMeta) -> NamespacedName {
    NamespacedName { namespace: namespace.clone().unwrap_or_default(), name: name.clone().unwrap_or_default() }
}

fn no_spec<S>() -> Result<S, String> {
    Err("there is none".into())
}

impl<S, T> Object<S, T> {
    pub fn name(&self) -> NamespacedName {
        name_in(&self.metadata)
    }

    pub fn generation(&self) -> i64 {
        self.metadata.generation.unwrap_or_default()
    }

    pub fn readable_spec(&self) -> Result<&S, Failure> {
        self.spec
            .as_ref()
            .map_err(|cause| Failure::new(Reason::InvalidSpec, format!("the spec cannot be read: {cause}")))
    }
}

impl Install {
    pub fn requested_at(&self) -> Option<&String> {
        self.metadata.annotations.as_ref()?.get(REQUESTED_AT)
    }

    pub fn is_requested(&self) -> bool {
        self.requested_at().is_some_and(|token| Some(token) != self.status.last_handled_reconcile_at.as_ref())
    }

    /// Whether someone waits for a verdict, on a new spec or on request.
    pub fn is_owed_an_answer(&self) -> bool {
        self.is_requested() || !self.status.has_judged(self.generation())
    }

    /// Whether both are the same object with the same spec.
    pub fn has_spec_of(&self, other: &Self) -> bool {
        self.metadata.uid == other.metadata.uid && self.generation() == other.generation()
    }

    pub fn intent(&self, folders: &Folders) -> Intent {
        let mut intent = Intent::new(self.name(), self.spec.as_ref().unwrap_or(&Spec::default()), folders);
        intent.wanted = self.readable_spec().and(intent.wanted);
        intent
    }
}

/// The body of a status update. The resource version makes it fail if the object has changed since.
impl<K: Kind, T: Serialize> Serialize for Object<K, T> {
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

/// Implements `Resource` for a type with `metadata`, taking the names of its kind from `$like`.
macro_rules! resource {
    (impl[$($generics:tt)*] $type:ty, $scope:ty, like $like:ty, metadata only: $only:expr) => {
        impl<$($generics)*> Resource for $type {
            type DynamicType = <$like as Resource>::DynamicType;
            type Scope = $scope;

            fn kind(kind: &Self::DynamicType) -> Cow<'_, str> {
                <$like>::kind(kind)
            }

            fn group(kind: &Self::DynamicType) -> Cow<'_, str> {
                <$like>::group(kind)
            }

            fn version(kind: &Self::DynamicType) -> Cow<'_, str> {
                <$like>::version(kind)
            }

            fn plural(kind: &Self::DynamicType) -> Cow<'_, str> {
                <$like>::plural(kind)
            }

            fn metadata_api() -> bool {
                $only
            }

            fn meta(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

resource!(impl[S: Kind, T] Object<S, T>, NamespaceResourceScope, like S::Resource, metadata only: false);
resource!(impl[] Named, DynamicResourceScope, like DynamicObject, metadata only: true);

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
        labels: Option<BTreeMap<String, String>>,
        annotations: Option<BTreeMap<String, String>>,
    }
    let Needed { name, namespace, uid, generation, resource_version, deletion_timestamp, labels, annotations } =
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
        labels,
        annotations,
        ..Default::default()
    })
}

fn own_parse<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Result<T, String>, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).map_err(|error| error.to_string()))
}

fn status_or_default<'de, D: Deserializer<'de>, T: Default + DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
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

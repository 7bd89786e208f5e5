//! `spec.source`, parsed: where the files are, or which object of the namespace says so.

use std::path::PathBuf;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Resource;
use kube::api::{ApiResource, DynamicObject, GetParams, GroupVersionKind};
use plugate_api::{Reason, Source};
use plugate_core::Digest;
use plugate_sources::{Origin, Reference, SubPath};

use crate::Failure;

const FLUX_KINDS: [&str; 4] = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];

/// What `source.folder` may name.
#[derive(Debug, Clone, Default)]
pub enum Folders {
    #[default]
    Off,
    /// Anything below `ROOT/NAMESPACE`.
    Below(PathBuf),
    /// Any folder, and any archive on disk: the person at the command line named it.
    Anywhere,
}

/// An object in the install's own namespace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObjectName {
    pub kind: ApiResource,
    pub name: String,
}

impl ObjectName {
    /// The name goes into a URL of the API server, so it must be no more than a name.
    fn new(kind: ApiResource, name: &str) -> Result<Self, Failure> {
        match plugate_manifests::is_object_name(name) {
            true => Ok(Self { kind, name: name.to_owned() }),
            false => Err(invalid(format!("`{name}` is not the name of a {} in this namespace", kind.kind))),
        }
    }

    /// The object as JSON, from a cluster.
    pub async fn get(&self, client: &kube::Client, namespace: &str) -> Result<Option<String>, String> {
        let request = kube::core::Request::new(DynamicObject::url_path(&self.kind, Some(namespace)));
        let request = request.get(&self.name, &GetParams::default()).map_err(|error| error.to_string())?;
        match client.request_text(request).await {
            Ok(json) => Ok(Some(json)),
            Err(kube::Error::Api(refusal)) if refusal.code == 404 => Ok(None),
            Err(error) => Err(error.to_string()),
        }
    }

    pub(crate) fn secret(name: &str) -> Result<Self, Failure> {
        Self::new(ApiResource::erase::<Secret>(&()), name)
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Address {
    Origin(Origin),
    ConfigMap(ObjectName),
    Flux(ObjectName),
}

impl Address {
    pub fn of(source: &Source, namespace: &str, folders: &Folders) -> Result<(Self, SubPath), Failure> {
        let Source { git, oci, archive, npm, mcp_registry, config_map, folder, flux, .. } = source;
        if [git, oci, archive, npm, mcp_registry, config_map, folder, flux].into_iter().flatten().count() != 1 {
            return Err(invalid(
                "set exactly one of source.git, oci, archive, npm, mcpRegistry, configMap, folder and flux",
            ));
        }
        let mut path = source.path.clone().unwrap_or_default();
        let address = if let Some(url) = git {
            Self::Origin(Origin::Git(url.parse()?))
        } else if let Some(repository) = oci {
            Self::Origin(Origin::Oci(repository.parse()?))
        } else if let Some(archive) = archive {
            let is_on_disk = matches!(folders, Folders::Anywhere) && !archive.contains("://");
            Self::Origin(if is_on_disk {
                Origin::ArchiveFile(archive.into())
            } else {
                Origin::Archive(archive.parse()?)
            })
        } else if let Some(package) = npm {
            Self::Origin(Origin::Npm(package.parse()?))
        } else if let Some(server) = mcp_registry {
            Self::Origin(Origin::McpRegistry(server.parse()?))
        } else if let Some(name) = config_map {
            Self::ConfigMap(ObjectName::new(ApiResource::erase::<ConfigMap>(&()), name)?)
        } else if let Some(object) = flux {
            let (kind, name) =
                object.split_once('/').filter(|(kind, _)| FLUX_KINDS.contains(kind)).ok_or_else(|| {
                    invalid(format!("source.flux is KIND/NAME, KIND being one of {}", FLUX_KINDS.join(", ")))
                })?;
            let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("source.toolkit.fluxcd.io", "v1", kind));
            Self::Flux(ObjectName::new(kind, name)?)
        } else {
            let folder = folder.as_deref().unwrap_or_default();
            Self::Origin(Origin::Folder(match folders {
                Folders::Anywhere => folder.into(),
                // As part of the path, the folder and every link in it are held inside the namespace's root.
                Folders::Below(root) => {
                    path = format!("{folder}/{path}");
                    root.join(namespace)
                }
                Folders::Off => {
                    let cause = "source.folder is off; an administrator turns it on with --folder-root";
                    return Err(Failure::new(Reason::PolicyDenied, cause));
                }
            }))
        };
        Ok((address, path.parse()?))
    }

    pub fn reference(&self, text: Option<&str>) -> Result<Reference, Failure> {
        if let Self::Origin(origin) = self {
            return Ok(origin.reference(text)?);
        }
        let digest = text.map(str::trim).filter(|text| !text.is_empty()).map(str::parse::<Digest>).transpose();
        let digest = digest
            .map_err(|_| invalid("the ref of a ConfigMap or a Flux source is the sha256 digest that status shows"))?;
        Ok(Reference { name: None, id: digest.map(String::from) })
    }
}

fn invalid(cause: impl AsRef<str>) -> Failure {
    Failure::new(Reason::InvalidSpec, cause)
}

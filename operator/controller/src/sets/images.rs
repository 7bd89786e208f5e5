//! A set as an ordinary OCI image, for image volumes: a real config and one layer that any user can read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, ensure};
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation, manifest};
use plugate_agent::{Place, RUNNER, layout};
use plugate_core::set::Index;
use plugate_core::{Digest, File, gateway};
use plugate_sources::Credentials;
use plugate_store::{Layer, Store};
use serde_json::json;

/// The client's configuration in an image names absolute paths, so the volume must be mounted here.
const MOUNT: &str = "/plugins";
/// A set is held in memory while it is packed.
const SET_BYTES: usize = 1 << 30;
const TIMEOUT: Duration = Duration::from_mins(5);

/// `[http://]HOST[/PATH]`, below which each set gets the repository `NAMESPACE/NAME`.
#[derive(Debug, Clone)]
pub struct ImagePrefix {
    prefix: String,
    is_plain: bool,
}

impl FromStr for ImagePrefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (scheme, prefix) =
            text.trim_end_matches('/').split_once("://").unwrap_or(("https", text.trim_end_matches('/')));
        // Without a host of its own, a reference means Docker Hub, where tenants' plugins must not end up by a slip.
        let names_host = |reference: Reference| prefix.split('/').next() == Some(reference.registry());
        match format!("{prefix}/namespace/set").parse().is_ok_and(names_host)
            && ["http", "https", "oci"].contains(&scheme)
        {
            true => Ok(Self { prefix: prefix.to_owned(), is_plain: scheme == "http" }),
            false => Err("give a registry's host and perhaps a path, such as registry.example.com/plugins"),
        }
    }
}

/// Where the administrator has sets published. The files are read for each push, so they can be rotated.
pub struct ImageRegistry {
    pub prefix: ImagePrefix,
    /// A docker `config.json`.
    pub login: Option<PathBuf>,
    pub authority: Option<PathBuf>,
}

impl ImageRegistry {
    /// `PREFIX/NAMESPACE/NAME:TARGET`
    pub(super) fn tag(&self, index: &Index) -> String {
        format!("{}/{}/{}:{}", self.prefix.prefix, index.namespace, index.name, index.target)
    }

    /// Returns the digest of the manifest, which is the same whenever the index is.
    pub(super) async fn push(&self, index: &Index, store: &Store) -> anyhow::Result<Digest> {
        let reference: Reference = self.tag(index).parse().context("the set's name does not fit an image's")?;
        let (owned, store) = (index.clone(), store.clone());
        let Layer { bytes, unpacked } = tokio::task::spawn_blocking(move || pack(&owned, &store)).await??;
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let rootfs = json!({"type": "layers", "diff_ids": [unpacked]});
        let config = json!({"architecture": architecture, "os": "linux", "config": {}, "rootfs": rootfs}).to_string();
        let blobs =
            [(manifest::IMAGE_CONFIG_MEDIA_TYPE, config.into_bytes()), (manifest::IMAGE_LAYER_GZIP_MEDIA_TYPE, bytes)];

        let push = async {
            let (client, login) = self.client(reference.registry()).await?;
            client.auth(&reference, &login, RegistryOperation::Push).await?;
            let mut descriptors = Vec::new();
            for (media_type, blob) in blobs {
                let digest = Digest::of(&blob);
                descriptors.push(json!({"mediaType": media_type, "digest": digest, "size": blob.len()}));
                client.push_blob(&reference, blob, &digest.to_string()).await?;
            }
            let (media_type, layers) = (manifest::OCI_IMAGE_MEDIA_TYPE, descriptors.split_off(1));
            let manifest =
                json!({"schemaVersion": 2, "mediaType": media_type, "config": descriptors.first(), "layers": layers})
                    .to_string();
            let digest = Digest::of(&manifest);
            client.push_manifest_raw(&reference, manifest, media_type.parse()?).await?;
            anyhow::Ok(digest)
        };
        tokio::time::timeout(TIMEOUT, push).await.context("the registry did not finish in time")?
    }

    async fn client(&self, host: &str) -> anyhow::Result<(Client, RegistryAuth)> {
        let read = async |path: &Option<PathBuf>| match path {
            Some(path) => {
                tokio::fs::read(path).await.map(Some).with_context(|| format!("cannot read {}", path.display()))
            }
            None => Ok(None),
        };
        let login = match read(&self.login).await? {
            Some(config) => {
                let login = Credentials::from_secret([(".dockerconfigjson", config.as_slice())])?.docker_login(host);
                let (username, password) = login
                    .as_ref()
                    .and_then(Credentials::basic)
                    .with_context(|| format!("--publish-login has none for {host}"))?;
                RegistryAuth::Basic(username.to_owned(), password.to_owned())
            }
            None => RegistryAuth::Anonymous,
        };
        let authority =
            read(&self.authority).await?.map(|data| Certificate { encoding: CertificateEncoding::Pem, data });
        let config = ClientConfig {
            protocol: if self.prefix.is_plain { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: Vec::from_iter(authority),
            use_monolithic_push: true,
            ..ClientConfig::default()
        };
        Ok((Client::try_from(config)?, login))
    }
}

/// The folder that `plugate sync` would write.
fn pack(index: &Index, store: &Store) -> anyhow::Result<Layer> {
    let (mut artifacts, mut bytes) = (BTreeMap::new(), 0);
    for member in &index.plugins {
        let files =
            store.artifact_files(member.digest)?.with_context(|| format!("the store has lost {}", member.install))?;
        bytes += files.values().map(|file| file.bytes().len()).sum::<usize>();
        ensure!(bytes <= SET_BYTES, "the set is larger than the {} MiB that an image may hold", SET_BYTES >> 20);
        artifacts.insert(member.digest, files);
    }
    let mut folder = layout(index, &artifacts, Place { mount: MOUNT, runner: None, gateway: gateway::URL })?;
    if folder.needs_runner {
        folder.files.insert(RUNNER.to_owned(), File::new(std::fs::read(std::env::current_exe()?)?, true));
    }
    Ok(Layer::of(&folder.files)?)
}

#[cfg(test)]
mod tests {
    use super::ImagePrefix;

    #[test]
    fn a_prefix_must_name_its_registry() {
        for good in ["registry.example.com/plugins/", "oci://ghcr.io/acme", "http://127.0.0.1:5000", "docker.io/acme"] {
            assert!(good.parse::<ImagePrefix>().is_ok(), "{good}");
        }
        for bad in ["acme", "acme/plugins", "registry.example.com/Plugins", "ftp://registry.example.com", ""] {
            assert!(bad.parse::<ImagePrefix>().is_err(), "{bad}");
        }
    }
}

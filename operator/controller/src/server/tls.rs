//! The server's certificate, which is renewed under a running process.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use axum_server::tls_rustls::RustlsConfig;

/// The content is compared, since the kubelet replaces a Secret's files by turning a link.
const LOOK: Duration = Duration::from_secs(1);

/// PEM files.
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub(super) struct Identity {
    pub config: RustlsConfig,
    files: Tls,
    /// What the files last held, be it usable or not.
    seen: Option<(Vec<u8>, Vec<u8>)>,
}

impl Tls {
    async fn read(&self) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let read = async |path: &PathBuf| {
            let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            tokio::fs::read(path).await.map_err(named)
        };
        Ok((read(&self.certificate).await?, read(&self.key).await?))
    }

    pub(super) async fn load(self) -> io::Result<Identity> {
        let (certificate, key) = self.read().await?;
        let config = RustlsConfig::from_pem(certificate.clone(), key.clone()).await?;
        Ok(Identity { config, files: self, seen: Some((certificate, key)) })
    }
}

impl Identity {
    /// Connections that are open keep the certificate that they began with.
    pub async fn keep_fresh(mut self) {
        loop {
            tokio::time::sleep(LOOK).await;
            let read = self.files.read().await;
            if read.as_ref().ok() == self.seen.as_ref() {
                continue;
            }
            self.seen = read.as_ref().ok().cloned();
            let reload = async {
                let (certificate, key) = read?;
                self.config.reload_from_pem(certificate, key).await
            };
            match reload.await {
                Ok(()) => tracing::info!("loaded the new TLS certificate"),
                Err(error) => {
                    tracing::warn!(%error, "the TLS files have changed and are not usable; keeping the old certificate")
                }
            }
        }
    }
}

//! `plugate operator`

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use plugate_controller::{Config, ImagePrefix, ImageRegistry, Tls};
use plugate_sources::AllowedHost;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::Exit;
use crate::fetching::Fetching;
use crate::storage::Storage;

/// As Flux's own manifests advertise them.
const FLUX_HOSTS: [&str; 2] =
    ["source-controller.flux-system.svc.cluster.local.", "source-watcher.flux-system.svc.cluster.local."];

/// Run the controller and the artifact server.
///
/// It watches the PluginInstalls of every namespace in the cluster that KUBECONFIG names, or that it runs
/// in. Apply the folder crds first. RUST_LOG sets how much is logged.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate operator --storage ./store
  plugate operator --storage /data --listen 0.0.0.0:9090 --tls-cert tls.crt --tls-key tls.key \\
    --advertise-url https://plugate.plugate-system.svc:9090 --allow-host git.corp.example")]
pub(crate) struct Operator {
    #[command(flatten)]
    storage: Storage,

    /// Where the artifact server and the health checks listen
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9090")]
    listen: SocketAddr,

    /// How clients reach the server; it starts the URLs in status [default: from --listen]
    #[arg(long, value_name = "URL")]
    advertise_url: Option<String>,

    /// Serve over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// A server of Flux's artifacts. Only source.flux reaches it, and only for the install's own namespace.
    /// Repeatable
    #[arg(long, value_name = "HOST[:PORT]", default_values = FLUX_HOSTS)]
    flux_host: Vec<AllowedHost>,

    /// Push each PluginSet as the image PREFIX/NAMESPACE/NAME:TARGET, for image volumes
    #[arg(long, value_name = "PREFIX")]
    publish_to: Option<ImagePrefix>,

    /// A docker config.json with the login for that registry
    #[arg(long, value_name = "FILE", requires = "publish_to")]
    publish_login: Option<PathBuf>,

    /// A PEM certificate authority to trust for that registry
    #[arg(long, value_name = "FILE", requires = "publish_to")]
    publish_ca: Option<PathBuf>,

    #[command(flatten)]
    fetching: Fetching,
}

impl Operator {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
        tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr).init();

        let stop = CancellationToken::new();
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signal, stop) = (signal(kind)?, stop.clone());
            tokio::spawn(async move {
                signal.recv().await;
                stop.cancel();
            });
        }
        let client = kube::Client::try_default().await;
        // Its message already holds each of its causes.
        let client = client.map_err(|error| anyhow!("found no cluster; set KUBECONFIG, or run in a pod: {error}"))?;
        let config = Config {
            store: self.storage.open()?,
            listen: self.listen,
            tls: self.tls_cert.zip(self.tls_key).map(|(certificate, key)| Tls { certificate, key }),
            advertise_url: self.advertise_url,
            images: self.publish_to.map(|prefix| ImageRegistry {
                prefix,
                login: self.publish_login,
                authority: self.publish_ca,
            }),
            folders: self.fetching.folders(),
            fetcher: self.fetching.for_operator(self.flux_host),
        };
        plugate_controller::run(client, config, stop).await?;
        Ok(Exit::Fine)
    }
}

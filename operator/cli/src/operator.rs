//! `plugate operator`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use clap::Args;
use plugate_controller::{Config, DnsLabel, Election, ImagePrefix, ImageRegistry, Scope, Shard, Tls};
use plugate_sources::AllowedHost;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::Exit;
use crate::fetching::{Fetching, duration};
use crate::logging::LogFormat;
use crate::storage::Storage;

/// As Flux's own manifests advertise them.
const FLUX_HOSTS: [&str; 2] =
    ["source-controller.flux-system.svc.cluster.local.", "source-watcher.flux-system.svc.cluster.local."];

/// Run the controller and the artifact server.
///
/// It watches the PluginInstalls and PluginSets in the cluster that KUBECONFIG names, or that it runs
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

    /// Serve over TLS with this PEM certificate chain. Both files are read again when they change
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

    /// Watch and serve only this namespace, for which Roles are enough. Repeatable [default: all]
    #[arg(long, value_name = "NS", help_heading = "Replicas and shards")]
    namespace: Vec<DnsLabel>,

    /// Reconcile only what is labelled plugate.dev/shard=NAME [default: only what has no such label]
    #[arg(long, value_name = "NAME", help_heading = "Replicas and shards")]
    shard: Option<DnsLabel>,

    /// Reconcile only while holding the Lease plugate, or plugate-SHARD. Every replica serves
    #[arg(long, help_heading = "Replicas and shards")]
    leader_elect: bool,

    /// The namespace of that Lease [default: the pod's or the kubeconfig's]
    #[arg(long, value_name = "NS", requires = "leader_elect", help_heading = "Replicas and shards")]
    lease_namespace: Option<DnsLabel>,

    /// How long the others wait for a leader that does not renew the Lease
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = seconds, help_heading = "Replicas and shards")]
    lease_duration: Duration,

    /// Serve /metrics, /healthz and /readyz here, over plain HTTP and to anyone
    #[arg(long, value_name = "ADDR", help_heading = "Observability")]
    metrics_listen: Option<SocketAddr>,

    /// How log lines are written
    #[arg(long, value_name = "FORMAT", default_value = "text", help_heading = "Observability")]
    log_format: LogFormat,

    /// Stop serving and writing when a watch has been silent or failing for this long
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = seconds, help_heading = "Observability")]
    watch_timeout: Duration,

    #[command(flatten)]
    fetching: Fetching,
}

/// A Lease and a watch both count in whole seconds, and take several steps within their time.
fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = duration(text)?.as_secs();
    (2..=3600).contains(&seconds).then(|| Duration::from_secs(seconds)).ok_or("give a duration from 2s to 1h")
}

impl Operator {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let format = self.log_format;
        format.start()?;
        match self.serve().await {
            // Whatever reads the log expects every line to be JSON.
            Err(error) if format == LogFormat::Json => {
                tracing::error!("{error:#}");
                Ok(Exit::Error)
            }
            outcome => outcome,
        }
    }

    async fn serve(self) -> anyhow::Result<Exit> {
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
            scope: Scope::of(self.namespace),
            shard: Shard(self.shard),
            election: self.leader_elect.then(|| Election {
                namespace: self.lease_namespace,
                duration: self.lease_duration,
                host: std::env::var("HOSTNAME").unwrap_or_else(|_| "plugate".into()),
            }),
            metrics_listen: self.metrics_listen,
            watch_timeout: self.watch_timeout,
            folders: self.fetching.folders(),
            fetcher: self.fetching.for_operator(self.flux_host),
        };
        plugate_controller::run(client, config, stop).await?;
        Ok(Exit::Fine)
    }
}

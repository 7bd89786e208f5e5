//! PluginInstalls in a cluster, read with the person's kubeconfig.

use anyhow::{Context, anyhow};
use clap::{Args, ValueEnum};
use futures::future::BoxFuture;
use kube::config::KubeConfigOptions;
use kube::{Api, Client, Config, ResourceExt};
use plugate_api::{PluginInstall, Snapshot};
use plugate_core::{Digest, Tree};
use plugate_engine::{Fetcher, Findings, Folders, Intent, NamespacedName, ObjectName, Reading, Surroundings};
use plugate_sources::{Credentials, Origin};
use tokio::time::Instant;

use crate::surroundings::Local;

#[derive(Args, Default)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterFlags {
    /// The namespace [default: that of the context]
    #[arg(short, long)]
    pub namespace: Option<String>,

    /// The context of your kubeconfig [default: the current one]
    #[arg(long)]
    context: Option<String>,
}

pub(crate) struct Cluster {
    pub client: Client,
    /// The API server's host and port.
    pub server: String,
    /// The one in the flags, else the context's.
    pub namespace: String,
    logins: Local,
}

/// One of the two revisions that a status can show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Side {
    Candidate,
    /// Be it served or withheld.
    Installed,
}

/// A revision that status shows, fetched and read on this machine.
pub(crate) struct Shown {
    pub intent: Intent,
    pub snapshot: Snapshot,
    pub tree: Tree,
    pub findings: Findings,
    /// Set if the inventory is not the one in status. Nothing may then be accepted on the strength of it.
    pub mismatch: Option<String>,
}

impl ClusterFlags {
    /// The PluginInstall that `word` names: `pin/NAME` as kubectl takes it, or any word if a flag is given.
    pub fn install<'a>(&self, word: &'a str) -> Option<&'a str> {
        let is_kind = |kind: &str| {
            let kind = kind.to_ascii_lowercase();
            ["pin", "plugininstall", "plugininstalls"].contains(&kind.trim_end_matches(".plugate.dev"))
        };
        let named = word.split_once('/').filter(|(kind, _)| is_kind(kind) && !std::path::Path::new(word).exists());
        named.map(|(_, name)| name).or((self.namespace.is_some() || self.context.is_some()).then_some(word))
    }

    pub async fn connect(&self) -> anyhow::Result<Cluster> {
        let config = match &self.context {
            None => Config::infer().await.map_err(|error| error.to_string()),
            Some(_) => {
                let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
                Config::from_kubeconfig(&options).await.map_err(|error| error.to_string())
            }
        };
        let config =
            config.map_err(|cause| anyhow!("cannot find a cluster; set KUBECONFIG as for kubectl: {cause}"))?;
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let server = config.cluster_url.authority().map_or_default(ToString::to_string);
        Ok(Cluster { client: config.try_into()?, server, namespace, logins: Local::default() })
    }
}

impl Cluster {
    pub async fn get(&self, namespace: &str, name: &str) -> anyhow::Result<PluginInstall> {
        let install = checked(namespace.to_owned(), name.to_owned())?;
        let found = Api::<PluginInstall>::namespaced(self.client.clone(), namespace).get_opt(name).await;
        found
            .with_context(|| format!("cannot get the PluginInstall {install}"))?
            .with_context(|| format!("there is no PluginInstall {install}; name its namespace with -n"))
    }

    /// Fetches exactly the source, revision and pins that status shows for `side`. `None` if it shows none.
    pub async fn read(
        &self,
        fetcher: &Fetcher,
        folders: &Folders,
        install: &PluginInstall,
        side: Side,
    ) -> anyhow::Result<Option<Shown>> {
        let Some((snapshot, in_status)) = side.of(install) else { return Ok(None) };
        let name = checked(install.namespace().unwrap_or_default(), install.name_any())?;
        let mut intent = Intent::new(name, &install.spec, folders);
        // A reviewer is seldom allowed to read Secrets, and their own login is then the one to try.
        if let Some(secret) = &intent.secret
            && !matches!(self.object(&intent.install.namespace, secret).await, Ok(Some(_)))
        {
            intent.secret = None;
        }
        let context = || format!("cannot read {} of {}", snapshot.revision, intent.install);
        let tree = fetcher.visit(&intent, self, Instant::now()).exact(snapshot).await.with_context(context)?;
        let findings = Reading::under(&intent, tree.clone(), fetcher.limits).await?.findings.with_context(context)?;
        let here = findings.inventory.digest;
        let mismatch = in_status.filter(|there| *there != here).map(|there| {
            format!(
                "the inventory read here is {here}, and status has {there}; the spec may have changed a moment \
                 ago, or the operator may be another version of plugate"
            )
        });
        Ok(Some(Shown { snapshot: snapshot.clone(), intent, tree, findings, mismatch }))
    }
}

impl Side {
    fn of(self, install: &PluginInstall) -> Option<(&Snapshot, Option<Digest>)> {
        let status = install.status.as_ref()?;
        match self {
            Self::Installed => status.kept().map(|it| (&it.snapshot, Some(it.inventory.digest))),
            Self::Candidate => {
                status.candidate.as_ref().map(|it| (&it.snapshot, it.inventory.as_ref().map(|it| it.digest)))
            }
        }
    }
}

fn checked(namespace: String, name: String) -> anyhow::Result<NamespacedName> {
    let wrong = anyhow!("{namespace}/{name} is no name of a PluginInstall: use a-z, 0-9 and dashes");
    NamespacedName::checked(namespace, name).ok_or(wrong)
}

impl Surroundings for Cluster {
    fn object<'a>(
        &'a self,
        namespace: &'a str,
        object: &'a ObjectName,
    ) -> BoxFuture<'a, Result<Option<String>, String>> {
        Box::pin(object.get(&self.client, namespace))
    }

    fn own_origin(&self, origin: Origin) -> Origin {
        self.logins.own_origin(origin)
    }

    fn own_credentials<'a>(&'a self, origin: &'a Origin) -> BoxFuture<'a, Option<Credentials>> {
        self.logins.own_credentials(origin)
    }
}

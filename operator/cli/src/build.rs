//! `plugate build`

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, bail};
use clap::Args;
use futures::future;
use plugate_agent::gateway;
use plugate_api::{ConditionType, Reason, Status};
use plugate_core::Target;
use plugate_core::gateway::Listed;
use plugate_engine::{Engine, Intent, Job, Visit};
use plugate_store::Store;
use serde_json::json;
use tokio::time::Instant;

use crate::Exit;
use crate::fetching::Fetching;
use crate::installs::{self, SpecFlags};
use crate::output::{self, BAD, Format, GOOD, Output};
use crate::surroundings::Local;
use crate::usage::Usage;

/// Do the operator's whole work without a cluster, and unpack the artifacts.
///
/// Each accepted plugin is written to DIR/NAMESPACE/NAME/TARGET, in the place of what was there. Any other
/// is removed from there, and the command exits with 3, or with 1 if it could not be fetched. Secrets and
/// ConfigMaps are looked up in the same files; without its Secret, a source is fetched with your own login.
///
/// `plugate gateway --dir DIR/NAMESPACE` serves the MCP servers of the last build into DIR, and of no earlier one.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate build installs.yaml --out plugins
  kustomize build teams/a | plugate build - --out plugins
  plugate build ./review-kit --accept-inventory sha256:92945a… --out plugins")]
pub(crate) struct Build {
    /// YAML files of PluginInstalls (- for standard input), or one source as `plugate preview` takes it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,

    /// Where to unpack
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    output: Output,

    /// As spec.acceptInventory
    #[arg(long, value_name = "DIGEST", help_heading = "For a single source")]
    accept_inventory: Option<String>,

    #[command(flatten)]
    spec: SpecFlags,

    #[command(flatten)]
    fetching: Fetching,
}

impl Build {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let mut local = Local::default();
        let installs = match &self.files[..] {
            [source] if !installs::is_file(source) => vec![self.spec.install(source, self.accept_inventory.clone())?],
            _ if self.accept_inventory.is_some() => {
                bail!(Usage::new("--accept-inventory is for a single source; a PluginInstall holds its own"))
            }
            files => self.spec.installs_in(files, &self.fetching.folders(), &mut local)?,
        };
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let fetcher = self.fetching.for_person();
        let engine = Engine::new(Store::scratch(scratch.path())?, "").within(fetcher.limits);
        installs.iter().for_each(|intent| engine.claims.expect(intent));
        let started = Instant::now();
        let built = future::try_join_all(
            installs.iter().map(|intent| self.build(&engine, intent, fetcher.visit(intent, &local, started))),
        )
        .await;
        // Also when a build failed: what was accepted before may not be now.
        let catalogs = catalogs(&engine, &installs, built.as_deref().unwrap_or_default()).await;
        let published = gateway::publish(&self.out, catalogs.as_ref().unwrap_or(&BTreeMap::new()));
        let (built, ..) = (built?, catalogs?, published?);

        let (mut worst, mut text, mut documents) = (Exit::Fine, String::new(), Vec::new());
        for (intent, (name, status)) in installs.iter().zip(built) {
            let Some(ready) = status.condition(ConditionType::Ready) else { continue };
            let (namespace, reason) = (&intent.install.namespace, ready.reason);
            let style = if reason == Reason::Installed { GOOD } else { BAD };
            worst = worst.max(Exit::of(reason));
            let is_single = intent.install.name.is_empty();
            let label = if is_single {
                plugate_core::text::escape(&self.files.concat()).into_owned()
            } else {
                format!("{namespace}/{name}")
            };
            let _ = writeln!(text, "{style}{reason}{style:#} {label}: {}", ready.message);
            if is_single && matches!(reason, Reason::InventoryNotAccepted | Reason::InventoryChanged) {
                text.push_str("Here, pass that digest as --accept-inventory.\n");
            }
            for warning in status.installed.iter().flat_map(|installed| &installed.warnings) {
                let _ = writeln!(text, "  - {warning}");
            }
            for artifact in status.installed.iter().flat_map(|installed| &installed.artifacts) {
                let _ = writeln!(text, "  wrote {}", artifact.url);
            }
            documents.push(json!({"namespace": namespace, "name": name, "reason": reason, "message": ready.message, "status": status}));
        }
        match self.output.format {
            Format::Text => output::print(&text)?,
            Format::Json => output::print_json(&documents.into())?,
        }
        Ok(worst)
    }

    /// The install's name and its status, in which each artifact's `url` is its folder.
    async fn build(&self, engine: &Engine, intent: &Intent, visit: Visit<'_>) -> anyhow::Result<(String, Status)> {
        let mut status = reconcile(engine, intent, &visit).await;

        let plugin = status
            .installed
            .as_ref()
            .map(|it| &it.plugin)
            .or(status.candidate.as_ref().and_then(|it| it.plugin.as_ref()));
        let name = match (intent.install.name.as_str(), plugin) {
            ("", Some(plugin)) => plugin.name.clone(),
            (name, _) => name.to_owned(),
        };
        if name.is_empty() {
            return Ok((name, status));
        }
        let (store, folder) = (engine.store.clone(), self.out.join(&intent.install.namespace).join(&name));
        let unpack = move || {
            let context = || format!("cannot write {}", folder.display());
            Target::ALL.iter().try_for_each(|target| remove(&folder.join(target.to_string()))).with_context(context)?;
            for artifact in status.installed.iter_mut().flat_map(|installed| &mut installed.artifacts) {
                let folder = folder.join(artifact.target.to_string());
                store.unpack(artifact.digest, &folder)?;
                artifact.url = folder.display().to_string();
            }
            Ok((name, status))
        };
        tokio::task::spawn_blocking(unpack).await?
    }
}

/// The plugins with MCP servers, by namespace.
async fn catalogs(
    engine: &Engine,
    installs: &[Intent],
    built: &[(String, Status)],
) -> anyhow::Result<BTreeMap<String, Vec<Listed>>> {
    let mut catalogs = BTreeMap::<_, Vec<_>>::new();
    for (intent, (name, status)) in installs.iter().zip(built) {
        let Some(installed) = &status.installed else { continue };
        let servers = engine.servers(installed, intent, None).await?.to_vec();
        // Claude Code's comes first, and leaves out the fewest files.
        let target = installed.artifacts.iter().map(|artifact| artifact.target).min();
        if let Some(target) = target.filter(|_| !servers.is_empty()) {
            let (root, inventory) = (format!("{name}/{target}"), installed.inventory.digest);
            let listed = Listed { name: installed.plugin.name.clone(), inventory, root, servers };
            catalogs.entry(intent.install.namespace.clone()).or_default().push(listed);
        }
    }
    Ok(catalogs)
}

/// The status that a cluster which has never seen the install would give it.
pub(crate) async fn reconcile(engine: &Engine, intent: &Intent, visit: &Visit<'_>) -> Status {
    let job = Job { intent, generation: 1, status: &Status::default(), poll: false, visit: Some(visit) };
    let status = engine.reconcile(job).await;
    engine.claims.settle(&intent.install, &status);
    status
}

fn remove(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

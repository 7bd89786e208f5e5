//! What sets need beside an install's own artifacts. No status names it: it is built when it is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use plugate_api::{Installed, Reason};
use plugate_core::gateway::{Moved, Refusal, Server};
use plugate_core::inventory::Kind;
use plugate_core::{Digest, Plugin, Target};
use plugate_store::{Key, Store, Stored};
use serde_json::json;

use crate::pipeline::{ENTRIES, IDLE, once};
use crate::{Engine, Failure, Intent};

/// Artifacts with only some of a plugin's parts, or without the servers that a set has moved.
#[derive(Debug)]
pub struct Narrowed {
    /// Empty if the install's own will do.
    pub artifacts: BTreeMap<Target, Stored>,
    /// Those of the client, and not of the gateway.
    pub secrets: BTreeSet<String>,
    pub refusals: Vec<Refusal>,
}

/// An artifact as a marketplace offers it.
#[derive(Debug, Clone)]
pub struct Zipped {
    pub stored: Stored,
    pub version: Option<String>,
}

/// A tree, a recipe and the parts to take.
type Choice = (Digest, Digest, Option<Vec<String>>);

pub(crate) struct Derived {
    /// A choice that does not fit is remembered too: every request for the set would try it again.
    narrowed: Cache<(Choice, Digest), Result<Arc<Narrowed>, Failure>>,
    servers: Cache<Choice, Result<Arc<[Server]>, Failure>>,
    zipped: Cache<Digest, Zipped>,
}

impl Derived {
    /// Another replica's sweep does not know what this one has built. So it is built and stored again well
    /// before the trash could have let go of it.
    pub fn new(in_trash: Duration) -> Self {
        let life = in_trash / 2;
        Self {
            narrowed: Cache::builder()
                .name("parts")
                .max_capacity(ENTRIES)
                .time_to_idle(IDLE)
                .time_to_live(life)
                .build(),
            zipped: Cache::builder().name("zips").max_capacity(ENTRIES).time_to_idle(IDLE).time_to_live(life).build(),
            servers: Cache::builder().name("servers").max_capacity(ENTRIES).time_to_idle(IDLE).build(),
        }
    }
}

impl Engine {
    /// The plugin with only `parts`, for a set in which the servers `moved` are behind the gateway.
    ///
    /// `intent` is the install's, and `installed` what the serving law allows of it.
    pub async fn narrow(
        &self,
        installed: &Installed,
        intent: &Intent,
        parts: Option<&[String]>,
        moved: &[Moved],
    ) -> Result<Arc<Narrowed>, Failure> {
        let key = (choice(installed, parts)?, Digest::of(json!(moved).to_string()));
        let build = async {
            let (targets, moved, is_whole) = (intent.targets.clone(), moved.to_vec(), parts.is_none());
            let render = move |plugin: Plugin, store: &Store| {
                let routed = (!moved.is_empty()).then(|| plugin.routed(&moved, &targets));
                let refusals = routed.iter().flat_map(|routed| routed.refusals.clone()).collect();
                let mut narrowed = Narrowed { artifacts: BTreeMap::new(), secrets: BTreeSet::new(), refusals };
                if is_whole && routed.as_ref().is_none_or(|routed| !routed.is_changed) {
                    return Ok(Arc::new(narrowed));
                }
                for target in targets {
                    let routed_here = routed.as_ref().filter(|_| target.uses_gateway());
                    let rendered = target.render(routed_here.map_or(&plugin, |routed| routed.for_target(target)))?;
                    narrowed.artifacts.insert(target, store.put_artifact(&rendered.files)?);
                    if routed.is_none() || routed_here.is_some() {
                        narrowed.secrets.extend(rendered.secrets);
                    }
                }
                Ok(Arc::new(narrowed))
            };
            self.with_parts(installed, intent, parts, render).await
        };
        once(&self.derived.narrowed, key, build).await?
    }

    /// The MCP servers among `parts`, as a gateway is told of them.
    pub async fn servers(
        &self,
        installed: &Installed,
        intent: &Intent,
        parts: Option<&[String]>,
    ) -> Result<Arc<[Server]>, Failure> {
        let inventory = &installed.inventory;
        if inventory.cut.is_none() && inventory.items.iter().all(|item| item.kind != Kind::Mcp) {
            return Ok(Arc::default());
        }
        let describe = self.with_parts(installed, intent, parts, |plugin, _| Ok(plugin.gateway_servers().into()));
        once(&self.derived.servers, choice(installed, parts)?, describe).await?
    }

    /// The inner error lasts as long as the choice does.
    async fn with_parts<T: Send + 'static>(
        &self,
        installed: &Installed,
        intent: &Intent,
        parts: Option<&[String]>,
        work: impl FnOnce(Plugin, &Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<Result<T, Failure>, Failure> {
        // Other options could give parts that nobody accepted.
        if installed.recipe != intent.recipe {
            return Err(Failure::new(Reason::InvalidSpec, "it cannot be read until its edited spec is installed"));
        }
        let ((content, _, parts), options, limits) = (choice(installed, parts)?, intent.options.clone(), self.limits);
        let read = move |tree, store: &Store| {
            let plugin = plugate_core::read(tree, &options, &limits)?;
            work(if let Some(parts) = parts { plugin.narrowed(&parts)? } else { plugin }, store)
        };
        match self.with_tree(content, read).await {
            Err(failure) if failure.retries() => Err(failure),
            lasting => Ok(lasting),
        }
    }

    pub async fn zip(&self, target: Target, artifact: Digest) -> Result<Zipped, Failure> {
        let zip = self.alone(move |store| {
            let lost = || Failure::new(Reason::StorageFailed, format!("the store has lost the artifact {artifact}"));
            let files = store.artifact_files(artifact)?.ok_or_else(lost)?;
            Ok(Zipped { stored: store.put_zip(&files)?, version: target.version_of(&files) })
        });
        once(&self.derived.zipped, artifact, zip).await
    }

    /// What a sweep must spare.
    pub fn derived_keys(&self) -> Vec<Key> {
        let narrowed = self.derived.narrowed.iter().filter_map(|(_, narrowed)| narrowed.ok());
        let narrowed = narrowed
            .flat_map(|narrowed| Vec::from_iter(narrowed.artifacts.values().map(|it| Key::Artifact(it.digest))));
        narrowed.chain(self.derived.zipped.iter().map(|(_, zipped)| Key::Zip(zipped.stored.digest))).collect()
    }

    /// For when the store has lost some of it.
    pub fn forget_derived(&self) {
        self.derived.narrowed.invalidate_all();
        self.derived.zipped.invalidate_all();
    }
}

fn choice(installed: &Installed, parts: Option<&[String]>) -> Result<Choice, Failure> {
    let content = installed.snapshot.content;
    let content = content.ok_or_else(|| Failure::new(Reason::InvalidSpec, "its status names no files"))?;
    Ok((content, installed.recipe, parts.map(<[String]>::to_vec)))
}

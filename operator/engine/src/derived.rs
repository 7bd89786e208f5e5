//! What sets need beside an install's own artifacts. No status names it: it is built when it is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use moka::future::Cache;
use plugate_api::{Installed, Reason};
use plugate_core::{Digest, Target};
use plugate_store::{Key, Stored};

use crate::pipeline::{ENTRIES, IDLE, once};
use crate::{Engine, Failure, Intent};

/// Artifacts with only some of a plugin's parts.
#[derive(Debug)]
pub struct Narrowed {
    pub artifacts: BTreeMap<Target, Stored>,
    pub secrets: BTreeSet<String>,
}

/// An artifact as a marketplace offers it.
#[derive(Debug, Clone)]
pub struct Zipped {
    pub stored: Stored,
    pub version: Option<String>,
}

/// A tree, a recipe and the parts to take.
type Choice = (Digest, Digest, Vec<String>);

pub(crate) struct Derived {
    /// A choice that does not fit is remembered too: every request for the set would try it again.
    narrowed: Cache<Choice, Result<Arc<Narrowed>, Failure>>,
    zipped: Cache<Digest, Zipped>,
}

impl Default for Derived {
    fn default() -> Self {
        Self {
            narrowed: Cache::builder().max_capacity(ENTRIES).time_to_idle(IDLE).build(),
            zipped: Cache::builder().max_capacity(ENTRIES).time_to_idle(IDLE).build(),
        }
    }
}

impl Engine {
    /// `intent` is the install's, and `installed` what the serving law allows of it.
    pub async fn narrow(
        &self,
        installed: &Installed,
        intent: &Intent,
        parts: &[String],
    ) -> Result<Arc<Narrowed>, Failure> {
        let content =
            installed.snapshot.content.ok_or_else(|| Failure::new(Reason::InvalidSpec, "its status names no files"))?;
        let build = async {
            // Other options could give parts that nobody accepted.
            if installed.recipe != intent.recipe {
                return Err(Failure::new(
                    Reason::InvalidSpec,
                    "parts cannot be taken until its edited spec is installed",
                ));
            }
            let (options, targets, parts) = (intent.options.clone(), intent.targets.clone(), parts.to_vec());
            let limits = self.limits;
            let narrow = move |tree, store: &plugate_store::Store| {
                let plugin = plugate_core::read(tree, &options, &limits)?.narrowed(&parts)?;
                let mut narrowed = Narrowed { artifacts: BTreeMap::new(), secrets: BTreeSet::new() };
                for target in targets {
                    let rendered = target.render(&plugin)?;
                    narrowed.artifacts.insert(target, store.put_artifact(&rendered.files)?);
                    narrowed.secrets.extend(rendered.secrets);
                }
                Ok(Arc::new(narrowed))
            };
            match self.with_tree(content, narrow).await {
                Err(failure) if failure.retries() => Err(failure),
                lasting => Ok(lasting),
            }
        };
        once(&self.derived.narrowed, (content, installed.recipe, parts.to_vec()), build).await?
    }

    pub async fn zip(&self, target: Target, artifact: Digest) -> Result<Zipped, Failure> {
        let zip = self.on_a_core(move |store| {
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

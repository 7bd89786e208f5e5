//! New PluginInstalls for a source, or for each entry of a marketplace.

use std::collections::BTreeSet;

use anyhow::{Context, bail, ensure};
use futures::future;
use plugate_api::{PluginInstall, Source, Spec};
use plugate_core::text;
use plugate_engine::{Fetcher, NamespacedName};
use tokio::time::Instant;

use super::Accept;
use super::proposal::Proposal;
use crate::output::{self, Format};
use crate::readings::Readings;
use crate::surroundings::Local;
use crate::usage::Usage;
use crate::{Exit, installs};

impl Accept {
    pub(super) async fn print_new(&self, source: &str) -> anyhow::Result<Exit> {
        ensure!(!self.update, Usage::new(format!("--update is for files of PluginInstalls, and {source} holds none")));
        let namespace = self.namespace.as_deref().unwrap_or(installs::DEFAULT_NAMESPACE);
        let (fetcher, local) = (self.fetching.for_person(), Local::default());
        let (specs, mut worst) = entries(self.spec.spec(source, None)?, &fetcher, &local).await;
        let intents: Vec<_> = specs.iter().map(installs::nameless).collect();
        let readings = Readings::new(&fetcher, &local);
        let read = future::join_all(intents.iter().map(|intent| Proposal::of(intent, &readings, false))).await;

        let (mut proposals, mut named, mut taken) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (spec, proposal) in specs.iter().zip(read) {
            let proposal = match (proposal, &spec.source.plugin) {
                (Ok(proposal), _) => proposal,
                (Err(failure), None) => bail!(failure),
                (Err(failure), Some(entry)) => {
                    output::error(&format!("{entry} is left out: {}: {failure}", failure.reason));
                    worst = worst.max(Exit::of(failure.reason));
                    continue;
                }
            };
            let name =
                free_name(spec.source.plugin.as_ref().unwrap_or(&proposal.after.findings.about.name), &mut taken);
            let install = NamespacedName::checked(namespace.to_owned(), name);
            named.push((install.context("-n needs a namespace of a-z, 0-9 and dashes")?, spec));
            proposals.push(proposal);
        }
        let agreed = self.ask(&proposals, false)?;
        let mut documents = Vec::new();
        for (((install, spec), proposal), yes) in named.into_iter().zip(&proposals).zip(&agreed) {
            let mut object = PluginInstall::new(&install.name, spec.clone());
            object.metadata.namespace = self.namespace.clone();
            let mut fields = proposal.fields();
            fields.accepted.take_if(|_| !yes);
            // The digest of a folder's content means nothing to the repository that it will be pushed to.
            fields.reference.take_if(|_| spec.source.folder.is_some());
            documents.push(plugate_manifests::edit(&serde_saphyr::to_string(&object)?, &[(install, fields)].into())?);
        }
        match self.output.format {
            Format::Text => output::print(&documents.iter().flat_map(|it| ["---\n", it]).collect::<String>())?,
            Format::Json => {
                let items = installs::parse(&documents.join("---\n"))?;
                output::print_json(&serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items}))?;
            }
        }
        Ok(worst.max(self.exit(&agreed)))
    }
}

/// One spec for each entry if `spec` names a whole marketplace, and else itself.
async fn entries(spec: Spec, fetcher: &Fetcher, local: &Local) -> (Vec<Spec>, Exit) {
    let intent = installs::nameless(&spec);
    let marketplace = match spec.source.plugin {
        // If the source cannot be had at all, reading it as a plugin says why.
        None => fetcher.visit(&intent, local, Instant::now()).listing(|_| true).await.ok(),
        Some(_) => None,
    };
    let Some(marketplace) = marketplace else { return (vec![spec], Exit::Fine) };
    let (mut specs, mut exit) = (Vec::new(), Exit::Fine);
    for name in marketplace.into_iter().map(|listed| listed.name) {
        if text::escape(&name) == name {
            specs.push(Spec { source: Source { plugin: Some(name), ..spec.source.clone() }, ..spec.clone() });
        } else {
            output::error(&format!("{name} is left out: its name has hidden characters"));
            exit = Exit::Refused;
        }
    }
    (specs, exit)
}

/// A name that Kubernetes allows, and that no other new install has.
fn free_name(plugin: &str, taken: &mut BTreeSet<String>) -> String {
    let lower = plugin.to_ascii_lowercase();
    let words: Vec<_> = lower.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let stem: String = words.join("-").chars().take(56).collect();
    let stem = if stem.is_empty() { "plugin" } else { stem.trim_end_matches('-') };
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|count| format!("{stem}-{count}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

//! `plugate accept`

mod fresh;
mod proposal;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, ensure};
use clap::Args;
use futures::future;
use plugate_api::Spec;
use plugate_engine::{Folders, Intent, NamespacedName, lines_to_commit};
use serde_json::json;

use self::proposal::Proposal;
use crate::fetching::Fetching;
use crate::installs::{self, SpecFlags};
use crate::output::{self, Format, GOOD, Output};
use crate::readings::Readings;
use crate::surroundings::Local;
use crate::usage::Usage;
use crate::{Exit, files};

/// Show what a plugin would run, ask, and write the acceptance into your YAML.
///
/// It sets ref, pins and acceptInventory, and leaves every other byte of the file alone. Given a source or a
/// marketplace in the place of files, it prints new PluginInstalls. Without a terminal and without --yes it
/// accepts nothing, and exits with 3.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate accept teams/a/review-kit.yaml
  plugate accept teams --update --plugin review-kit
  plugate accept https://github.com/acme/review-kit -n team-a > review-kit.yaml
  plugate accept https://github.com/acme/marketplace -n team-a > plugins.yaml")]
pub(crate) struct Accept {
    /// YAML files of PluginInstalls or folders of them, or one source as `plugate preview` takes it
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,

    /// Accept without asking, as in a pull request that someone will review
    #[arg(short, long)]
    yes: bool,

    /// Move each plugin whose own content changed to its newest revision and packages. --plugin NAME limits
    /// it to the installs or marketplace entries of that name
    #[arg(long)]
    update: bool,

    /// Show what there is to accept, and write nothing
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,

    #[command(flatten)]
    output: Output,

    /// The namespace of the new PluginInstalls
    #[arg(short, long, help_heading = "For a single source")]
    namespace: Option<String>,

    #[command(flatten)]
    spec: SpecFlags,

    #[command(flatten)]
    fetching: Fetching,
}

impl Accept {
    pub async fn run(mut self) -> anyhow::Result<Exit> {
        ensure!(
            self.files.iter().all(|file| file != "-"),
            Usage::new("accept edits files in place; name them, and not -")
        );
        let mut texts = Vec::new();
        if let [source] = &self.files[..]
            && !installs::is_file(source)
            && !is_of_manifests(source)?
        {
            return self.print_new(source).await;
        }
        ensure!(
            self.namespace.is_none(),
            Usage::new("a PluginInstall holds its own namespace; -n is for a single source")
        );
        let files = files::expand(&self.files)?;
        for file in &files {
            ensure!(!Path::new(file).exists() || Path::new(file).is_file(), "{file} is no file that can be edited");
            texts.push(files::text_of(file).with_context(|| format!("cannot read {file}"))?);
        }
        let (only, mut local) = (self.spec.plugin.take(), Local::default());
        let mut intents = self.spec.installs_in(&files, &self.fetching.folders(), &mut local)?;
        pass_over_placeholders(&mut intents, &texts, &self.fetching.folders());
        if let Some(only) = only {
            intents.retain(|intent| is_called(intent, &only));
            ensure!(!intents.is_empty(), "no PluginInstall in these files has the name or the source.plugin {only}");
        }
        let fetcher = self.fetching.for_person();
        let readings = Readings::new(&fetcher, &local);
        let proposals = future::join_all(intents.iter().map(|it| Proposal::of(it, &readings, self.update))).await;

        let (mut worst, mut open) = (Exit::Fine, Vec::new());
        for (intent, proposal) in intents.iter().zip(proposals) {
            match proposal {
                Ok(proposal) if proposal.fields() == plugate_manifests::Fields::default() => {}
                Ok(proposal) => open.push(proposal),
                Err(failure) => {
                    output::error(&format!("{}: {}: {failure}", intent.install, failure.reason));
                    worst = worst.max(Exit::of(failure.reason));
                }
            }
        }
        let to_stdout = self.output.format == Format::Text;
        let agreed = self.ask(&open, to_stdout)?;
        let mut left: BTreeMap<_, _> =
            open.iter().zip(&agreed).filter(|(_, yes)| **yes).map(|(it, _)| (&it.intent.install, it)).collect();
        let mut written = HashMap::new();
        for (file, text) in files.iter().zip(&texts) {
            let here = plugate_manifests::lines(text).with_context(|| format!("cannot read {file}"))?;
            let here: Vec<_> = here.iter().filter_map(|(install, _)| left.remove(install)).collect();
            match write(file, text, &here) {
                Ok(()) => written.extend(here.iter().map(|it| (&it.intent.install, file))),
                Err(error) => worst = by_hand(&format!("{file} is left as it was: {error:#}"), here)?,
            }
        }
        if !left.is_empty() {
            worst = by_hand("cannot find where these stand, as YAML anchors hold their names", left.into_values())?;
        }
        self.conclude(&open, &written, worst == Exit::Fine)?;
        Ok(worst.max(self.exit(&agreed)))
    }

    /// Shows each proposal and asks, once for all that are alike.
    fn ask(&self, proposals: &[Proposal], to_stdout: bool) -> anyhow::Result<Vec<bool>> {
        let mut alike = HashMap::<_, Vec<&NamespacedName>>::new();
        for proposal in proposals {
            alike.entry(proposal.likeness()).or_default().push(&proposal.intent.install);
        }
        let can_ask = !self.yes && !self.dry_run && io::stdin().is_terminal();
        let mut answers = HashMap::new();
        for proposal in proposals {
            let Some(installs) = alike.remove(&proposal.likeness()) else { continue };
            // Whoever is asked must have seen it, wherever standard output leads.
            let show = if to_stdout && !can_ask { output::print } else { output::tell };
            show(&proposal.text(&installs))?;
            let mut answer = String::new();
            if can_ask {
                output::tell("Accept it? [y/N] ")?;
                io::stdin().read_line(&mut answer)?;
            }
            answers
                .insert(proposal.likeness(), self.yes || ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()));
        }
        if !(can_ask || self.yes || self.dry_run || proposals.is_empty()) {
            output::error("nothing is accepted, as there is no terminal to ask on; read the above, then add --yes");
        }
        Ok(proposals.iter().map(|proposal| answers.get(&proposal.likeness()) == Some(&true)).collect())
    }

    fn exit(&self, agreed: &[bool]) -> Exit {
        if self.dry_run || agreed.iter().all(|yes| *yes) { Exit::Fine } else { Exit::Refused }
    }

    fn conclude(
        &self,
        open: &[Proposal],
        written: &HashMap<&NamespacedName, &String>,
        is_fine: bool,
    ) -> io::Result<()> {
        if self.output.format == Format::Json {
            let row = |Proposal { intent, after, .. }: &Proposal| {
                json!({"namespace": intent.install.namespace, "name": intent.install.name, "plugin": after.findings.about,
                       "revision": after.snapshot.revision, "pins": after.snapshot.pins, "inventory": after.digest(),
                       "writtenTo": written.get(&intent.install)})
            };
            return output::print_json(&open.iter().map(row).collect());
        }
        if open.is_empty() && is_fine {
            return output::print("All is accepted already; nothing to write.\n");
        }
        let line = |Proposal { intent, .. }: &Proposal| {
            let file = plugate_core::text::escape(written.get(&intent.install)?);
            Some(format!("{GOOD}Accepted{GOOD:#} {} in {file}\n", intent.install))
        };
        output::print(&open.iter().filter_map(line).collect::<String>())
    }
}

/// Whether `path` is a folder of PluginInstalls. A plugin may bring an example of one, and is still a plugin.
fn is_of_manifests(path: &str) -> anyhow::Result<bool> {
    if !Path::new(path).is_dir() || Path::new(path).join(".claude-plugin").exists() {
        return Ok(false);
    }
    let has_one = |file: &String| fs::read(file).is_ok_and(|it| files::may_hold("PluginInstall", &it));
    Ok(files::expand(&[path.to_owned()])?.iter().any(has_one))
}

/// An `acceptInventory` that is no digest, such as a placeholder, counts as none, since it is about to be overwritten.
fn pass_over_placeholders(intents: &mut [Intent], texts: &[String], folders: &Folders) {
    let is_suspect = |intent: &&mut Intent| intent.wanted.is_err() && intent.accepted.is_none();
    let mut suspects: HashMap<_, _> =
        intents.iter_mut().filter(is_suspect).map(|it| (it.install.to_string(), it)).collect();
    if suspects.is_empty() {
        return;
    }
    let objects = texts.iter().flat_map(|text| installs::parse(text).unwrap_or_default());
    for mut object in objects.filter(|object| object["kind"] == "PluginInstall") {
        installs::drop_nulls(&mut object);
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(installs::DEFAULT_NAMESPACE);
        let install = format!("{namespace}/{}", object["metadata"]["name"].as_str().unwrap_or_default());
        if let Some(intent) = suspects.remove(&install)
            && let Ok(mut spec) = serde_json::from_value::<Spec>(object["spec"].take())
        {
            spec.accept_inventory = None;
            intent.wanted = Intent::new(intent.install.clone(), &spec, folders).wanted;
        }
    }
}

fn is_called(Intent { install, wanted, .. }: &Intent, name: &str) -> bool {
    let entry = wanted.as_ref().ok().and_then(|wanted| wanted.source.plugin.as_deref());
    install.name == name || install.to_string() == name || entry == Some(name)
}

fn write(file: &str, text: &str, proposals: &[&Proposal]) -> anyhow::Result<()> {
    if proposals.is_empty() {
        return Ok(());
    }
    let changes = proposals.iter().map(|it| (it.intent.install.clone(), it.fields())).collect();
    files::replace(file, text, &plugate_manifests::edit(text, &changes)?)
}

fn by_hand<'a>(cause: &str, proposals: impl IntoIterator<Item = &'a Proposal<'a>>) -> io::Result<Exit> {
    output::error(cause);
    for Proposal { intent, wanted, after, .. } in proposals {
        let lines = lines_to_commit(after.digest(), &after.snapshot, wanted);
        output::tell(&format!("Write this under the spec of {}:\n{lines}\n", intent.install))?;
    }
    Ok(Exit::Error)
}

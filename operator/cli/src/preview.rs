//! `plugate preview` and `plugate lint`: two views of one reading.

use std::fmt::Write as _;

use clap::Args;
use futures::{StreamExt, stream};
use plugate_core::{Target, text};
use plugate_engine::{Failure, Findings, Intent, inspect, lines_to_commit};
use plugate_sources::{HostRule, Revision, Sources};
use serde_json::{Value, json};

use crate::fetching::Fetching;
use crate::installs::{self, Install, SpecFlags};
use crate::output::{self, BAD, BOLD, Format, GOOD, Output};
use crate::{Exit, report};

/// Enough to hide the network's delays, and few enough trees in memory.
const AT_ONCE: usize = 16;
const ACCEPT: &str = "\nTo accept it, commit under spec:\n";

/// Show all that a plugin would run, and the digest that accepts it.
///
/// It needs no cluster and runs nothing of the plugin. The digest is the one that the operator computes
/// for the same files and settings. It exits with 0 whenever the plugin could be read.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate preview https://github.com/acme/review-kit --ref v1.3.0
  plugate preview https://github.com/acme/plugins --path plugins/review-kit
  plugate preview ./review-kit -o json | jq -r .inventory.digest
  kubectl get plugininstall review-kit -o yaml | plugate preview -")]
pub(crate) struct Preview {
    #[command(flatten)]
    subject: Subject,
}

/// Show what of a plugin carries over to each target, and what does not.
///
/// On a folder it needs no network. It tries every target, and exits with 3 only if one that you named
/// refuses the plugin.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate lint ./review-kit
  plugate lint ./review-kit --target oz0")]
pub(crate) struct Lint {
    #[command(flatten)]
    subject: Subject,
}

#[derive(Args)]
struct Subject {
    /// A git URL, a folder, or a YAML file of PluginInstalls (- for standard input)
    source: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    spec: SpecFlags,
    #[command(flatten)]
    fetching: Fetching,
}

/// One install that could be read.
struct Read<'a> {
    intent: &'a Intent,
    revision: Revision,
    findings: Findings,
}

impl Preview {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let text = |read: &Read, out: &mut String| {
            let Read { intent, revision, findings } = read;
            let digest = findings.inventory.digest;
            let _ = writeln!(out, "\n{BOLD}Revision {BOLD:#}  {}", text::escape(&revision.to_string()));
            let _ = writeln!(out, "{BOLD}Inventory{BOLD:#}  {digest}");
            let _ = match &intent.wanted {
                _ if intent.accepted == Some(digest) => writeln!(out, "\n{GOOD}This inventory is accepted.{GOOD:#}"),
                // A folder's content digest means nothing to the repository that it is pushed to.
                Ok(wanted) if !intent.install.name.is_empty() || wanted.source.folder.is_none() => {
                    writeln!(out, "{ACCEPT}{}", lines_to_commit(digest, &revision.to_string(), wanted))
                }
                _ => writeln!(out, "{ACCEPT}  acceptInventory: {digest}"),
            };
        };
        let json = |read: &Read| json!({"revision": read.revision.to_string(), "inventory": read.findings.inventory});
        self.subject.run(text, json, |_| Exit::Fine).await
    }
}

impl Lint {
    pub async fn run(mut self) -> anyhow::Result<Exit> {
        let tries_all = self.subject.spec.targets.is_empty() && !installs::is_file(&self.subject.source);
        if tries_all {
            self.subject.spec.targets = Target::ALL.into();
        }
        // If no target takes the plugin, it is broken whichever one was meant.
        let tolerated = if tries_all { Target::ALL.len() - 1 } else { 0 };
        let exit = |read: &Read| if read.findings.errors.len() > tolerated { Exit::Refused } else { Exit::Fine };
        self.subject.run(|_, _| {}, |_| json!({}), exit).await
    }
}

impl Subject {
    /// Prints what both commands show, with what `text` or `json` adds.
    async fn run(
        self,
        text: impl Fn(&Read, &mut String),
        json: impl Fn(&Read) -> Value,
        exit: impl Fn(&Read) -> Exit,
    ) -> anyhow::Result<Exit> {
        let is_file = installs::is_file(&self.source);
        let installs = match is_file {
            true => self.spec.installs_in(std::slice::from_ref(&self.source), &self.fetching.folders())?,
            false => vec![self.spec.install(&self.source, None)?],
        };
        let sources = Sources::new(self.fetching.config(HostRule::command_line));
        let mut outcomes = stream::iter(&installs)
            .map(async |install| (&install.intent, read(&sources, install).await))
            .buffered(AT_ONCE);
        let (mut worst, mut documents) = (Exit::Fine, Vec::new());
        while let Some((intent, outcome)) = outcomes.next().await {
            let outcome = if is_file { outcome } else { Ok(outcome?) };
            worst = worst.max(outcome.as_ref().map_or(Exit::Error, &exit));
            if self.output.format == Format::Json {
                let name = json!({"namespace": intent.install.namespace, "name": intent.install.name});
                let parts = match &outcome {
                    Ok(read) => [json!({"plugin": read.findings.about}), json(read), shared_json(&read.findings)],
                    Err(failure) => {
                        [json!({"error": {"reason": failure.reason, "message": failure.message}}), json!({}), json!({})]
                    }
                };
                let fields =
                    is_file.then_some(name).into_iter().chain(parts).filter_map(|part| part.as_object().cloned());
                documents.push(Value::Object(fields.flatten().collect()));
                continue;
            }
            let mut out = if is_file { format!("{BOLD}== {}{BOLD:#}\n", intent.install) } else { String::new() };
            match &outcome {
                Ok(read) => {
                    report::heading(&mut out, &read.findings);
                    report::inventory(&mut out, &read.findings);
                    report::targets(&mut out, &read.findings, intent.targets.iter().copied());
                    text(read, &mut out);
                }
                Err(failure) => drop(writeln!(out, "{BAD}{}:{BAD:#} {failure}", failure.reason)),
            }
            output::print(&(out + if is_file { "\n" } else { "" }))?;
        }
        if self.output.format == Format::Json {
            output::print_json(&if is_file { documents.into() } else { documents.pop().unwrap_or_default() })?;
        }
        Ok(worst)
    }
}

async fn read<'a>(sources: &Sources, install: &'a Install) -> Result<Read<'a>, Failure> {
    let (revision, reading) = inspect(sources, &install.intent, &install.credentials.clone()?).await?;
    Ok(Read { intent: &install.intent, revision, findings: reading.findings? })
}

fn shared_json(findings: &Findings) -> Value {
    let errors = findings
        .errors
        .iter()
        .map(|(target, error)| json!({"target": target, "reason": error.reason, "message": error.message}));
    json!({"parts": findings.parts, "warnings": Value::from_iter(findings.warning_lines()), "errors": Value::from_iter(errors)})
}

//! `plugate preview` and `plugate lint`: two views of one reading.

use std::fmt::Write as _;

use clap::Args;
use futures::{StreamExt, stream};
use plugate_api::Snapshot;
use plugate_core::{Object, Target, text};
use plugate_engine::{Failure, Findings, Intent, Reading, Visit, lines_to_commit};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::fetching::Fetching;
use crate::installs::{self, SpecFlags};
use crate::output::{self, BAD, BOLD, Format, GOOD, Output};
use crate::surroundings::Local;
use crate::{Exit, report};

/// Enough to hide the network's delays, and few enough trees in memory.
const AT_ONCE: usize = 16;

/// Show all that a plugin would run, and the digest that accepts it.
///
/// It needs no cluster and runs nothing of the plugin. The digest is the one that the operator computes
/// for the same files, pins and settings. It exits with 0 whenever the plugin could be read.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate preview https://github.com/acme/review-kit --ref v1.3.0
  plugate preview https://github.com/acme/marketplace --plugin review-kit
  plugate preview npm:@acme/review-kit@^1
  plugate preview oci://ghcr.io/acme/review-kit:1.3.0
  plugate preview mcp:io.github.acme/notes
  plugate preview ./review-kit -o json | jq -r .inventory.digest
  kubectl get plugininstall review-kit -o yaml | plugate preview -")]
pub(crate) struct Preview {
    #[command(flatten)]
    subject: Subject,
}

/// Show what of a plugin carries over to each target, and what does not.
///
/// It locks no package, so on a folder it needs no network. It tries every target, and exits with 3 if one
/// that you named refuses the plugin, or all do.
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
    /// A folder, a git URL, a zip or tar.gz (file or URL), oci://REFERENCE, npm:PACKAGE, mcp:SERVER, or a
    /// YAML file of PluginInstalls (- for standard input)
    source: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    spec: SpecFlags,
    #[command(flatten)]
    fetching: Fetching,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Preview,
    /// It is fine for this many targets to refuse the plugin.
    Lint {
        tolerated: usize,
    },
}

/// One install that could be read.
struct Read<'a> {
    intent: &'a Intent,
    snapshot: Snapshot,
    findings: Findings,
}

impl Preview {
    pub async fn run(self) -> anyhow::Result<Exit> {
        self.subject.run(View::Preview).await
    }
}

impl Lint {
    pub async fn run(mut self) -> anyhow::Result<Exit> {
        let mut tolerated = 0;
        if self.subject.spec.targets.is_empty() && !installs::is_file(&self.subject.source) {
            self.subject.spec.targets = Target::ALL.into();
            tolerated = Target::ALL.len() - 1;
        }
        self.subject.run(View::Lint { tolerated }).await
    }
}

impl Subject {
    async fn run(self, view: View) -> anyhow::Result<Exit> {
        let (is_file, mut local) = (installs::is_file(&self.source), Local::default());
        let intents = match is_file {
            true => self.spec.installs_in(std::slice::from_ref(&self.source), &self.fetching.folders(), &mut local)?,
            false => vec![self.spec.install(&self.source, None)?],
        };
        let (fetcher, started) = (self.fetching.for_person(), Instant::now());
        let read = async |intent| (intent, Read::of(intent, fetcher.visit(intent, &local, started), view).await);
        let mut outcomes = stream::iter(&intents).map(read).buffered(AT_ONCE);

        let (mut worst, mut documents) = (Exit::Fine, Vec::new());
        while let Some((intent, outcome)) = outcomes.next().await {
            // Among many installs, one that fails is a part of the report.
            let outcome = if is_file { outcome } else { Ok(outcome?) };
            worst = worst.max(match (&outcome, view) {
                (Err(_), _) => Exit::Error,
                (Ok(read), View::Lint { tolerated }) if read.findings.errors.len() > tolerated => Exit::Refused,
                (Ok(_), _) => Exit::Fine,
            });
            let install = &intent.install;
            match (self.output.format, outcome) {
                (Format::Json, outcome) => {
                    let name = [("namespace", &install.namespace), ("name", &install.name)];
                    let mut document: Object =
                        name.into_iter().filter(|_| is_file).map(|(key, it)| (key.into(), json!(it))).collect();
                    match outcome {
                        Ok(read) => document.extend(read.json(view).map(|(key, value)| (key.into(), value))),
                        Err(Failure { reason, message }) => {
                            drop(document.insert("error".into(), json!({"reason": reason, "message": message})))
                        }
                    }
                    documents.push(Value::Object(document));
                }
                (Format::Text, Ok(read)) if !is_file => output::print(&read.text(view))?,
                (Format::Text, outcome) => {
                    let text =
                        outcome.map_or_else(|it| format!("{BAD}{}:{BAD:#} {it}\n", it.reason), |read| read.text(view));
                    output::print(&format!("{BOLD}== {install}{BOLD:#}\n{text}\n"))?;
                }
            }
        }
        if self.output.format == Format::Json {
            output::print_json(&if is_file { documents.into() } else { documents.pop().unwrap_or_default() })?;
        }
        Ok(worst)
    }
}

impl<'a> Read<'a> {
    async fn of(intent: &'a Intent, visit: Visit<'_>, view: View) -> Result<Self, Failure> {
        let (snapshot, tree) = visit.current(view == View::Preview).await?;
        Ok(Self { intent, snapshot, findings: Reading::under(intent, tree).await?.findings? })
    }

    fn json(&self, view: View) -> impl Iterator<Item = (&'static str, Value)> {
        let Self { intent, snapshot, findings } = self;
        let errors = findings
            .errors
            .iter()
            .map(|(target, it)| json!({"target": target, "reason": it.reason, "message": it.message}));
        let accepted = [
            ("revision", json!(snapshot.revision)),
            ("pins", json!(snapshot.pins)),
            ("inventory", json!(findings.inventory)),
        ];
        let converted = [
            ("parts", json!(findings.parts)),
            ("warnings", findings.warning_lines(snapshot, intent).collect()),
            ("errors", errors.collect()),
        ];
        let accepted = accepted.into_iter().filter(move |_| view == View::Preview);
        [("plugin", json!(findings.about))].into_iter().chain(accepted).chain(converted)
    }

    fn text(&self, view: View) -> String {
        let (Self { intent, snapshot, findings }, mut out) = (self, String::new());
        report::heading(&mut out, findings);
        report::inventory(&mut out, findings);
        report::targets(
            &mut out,
            findings,
            &Findings::source_warnings(snapshot, intent),
            intent.targets.iter().copied(),
        );
        let (View::Preview, Ok(wanted), digest) = (view, &intent.wanted, findings.inventory.digest) else { return out };
        let _ = writeln!(out, "\n{BOLD}Revision {BOLD:#}  {}", text::escape(&snapshot.revision));
        let _ = writeln!(out, "{BOLD}Inventory{BOLD:#}  {digest}\n");
        if intent.accepted == Some(digest) {
            return format!("{out}{GOOD}This inventory is accepted.{GOOD:#}\n");
        }
        // The digest of a folder's content means nothing to the repository that it will be pushed to.
        let is_local = intent.install.name.is_empty() && wanted.source.folder.is_some();
        let lines = lines_to_commit(digest, snapshot, wanted);
        let lines: Vec<_> = lines.lines().filter(|line| !is_local || !line.starts_with("  ref:")).collect();
        format!("{out}To accept it, commit under spec:\n{}\n", lines.join("\n"))
    }
}

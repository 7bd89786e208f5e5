//! `plugate preview` and `plugate lint`: two views of one reading.

use std::fmt::Write as _;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use futures::{StreamExt, stream};
use plugate_api::{ConditionType, Reason, Snapshot, Status};
use plugate_core::review::Review;
use plugate_core::{Digest, Limits, Object, Options, Target, text};
use plugate_engine::{Failure, Findings, Intent, Reading, Visit, lines_to_commit};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::cluster::{ClusterFlags, Shown, Side};
use crate::fetching::Fetching;
use crate::installs::{self, SpecFlags};
use crate::output::{self, BAD, BOLD, Format, GOOD, Output};
use crate::readings::AT_ONCE;
use crate::surroundings::Local;
use crate::usage::Usage;
use crate::{Exit, diff, report, sbom};

/// Show all that a plugin would run, and the digest that accepts it.
///
/// It needs no cluster and runs nothing of the plugin. The digest is the one that the operator computes
/// for the same files, pins and settings. It exits with 0 whenever the plugin could be read. Given
/// plugininstall/NAME, it reads the revision that the cluster's status shows, and prints what that cuts short.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate preview https://github.com/acme/review-kit --ref v1.3.0
  plugate preview https://github.com/acme/marketplace --plugin review-kit
  plugate preview npm:@acme/review-kit@^1
  plugate preview oci://ghcr.io/acme/review-kit:1.3.0
  plugate preview mcp:io.github.acme/notes
  plugate preview ./review-kit -o json | jq -r .inventory.digest
  plugate preview plugininstall/review-kit -n team-a
  plugate preview plugininstall/review-kit -n team-a --installed -o cyclonedx")]
pub(crate) struct Preview {
    /// For a person, for a program, or as a CycloneDX bill of materials
    #[arg(short = 'o', long = "output", value_enum, default_value_t, value_name = "FORMAT", ignore_case = true)]
    form: Form,

    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    cluster: ClusterFlags,

    /// Of plugininstall/NAME, show what is served even if there is a candidate
    #[arg(long, help_heading = "Cluster")]
    installed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Form {
    #[default]
    Text,
    Json,
    Cyclonedx,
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
    output: Output,
    #[command(flatten)]
    subject: Subject,
}

#[derive(Args)]
struct Subject {
    /// A folder, a git URL, a zip or tar.gz (file or URL), oci://REFERENCE, npm:PACKAGE, mcp:SERVER, or a
    /// YAML file of PluginInstalls (- for standard input)
    source: String,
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
    /// Why the cluster's policies keep it from being served.
    denial: Option<String>,
}

impl Preview {
    pub async fn run(self) -> anyhow::Result<Exit> {
        if let Some(name) = self.cluster.install(&self.subject.source) {
            return self.in_cluster(name).await;
        }
        ensure!(
            !self.installed,
            Usage::new("--installed is for an install in a cluster; name it as plugininstall/NAME")
        );
        self.subject.run(View::Preview, self.form).await
    }

    async fn in_cluster(&self, name: &str) -> anyhow::Result<Exit> {
        let Subject { spec, fetching, .. } = &self.subject;
        ensure!(
            *spec == SpecFlags::default(),
            Usage::new("an install holds its own settings; --ref and the like are for a source")
        );
        let (cluster, fetcher, folders) = (self.cluster.connect().await?, fetching.for_person(), fetching.folders());
        let install = cluster.get(&cluster.namespace, name).await?;
        let status = install.status.clone().unwrap_or_default();
        let (side, label) = if status.candidate.is_some() && !self.installed {
            (Side::Candidate, "candidate")
        } else if status.withheld.is_some() {
            (Side::Installed, "withheld")
        } else {
            (Side::Installed, "installed")
        };
        let shown = cluster.read(&fetcher, &folders, &install, side).await?;
        let Shown { intent, snapshot, tree, findings, mismatch } =
            shown.with_context(|| match status.condition(ConditionType::Ready) {
                Some(ready) if ready.reason == Reason::PolicyDenied => {
                    format!("{name} has nothing installed: {}", ready.message)
                }
                _ => format!("{name} has nothing installed; `kubectl describe pin {name}` says why"),
            })?;
        let denial = denial(&status, side, findings.inventory.digest);
        let changes = match (self.form, side) {
            (Form::Text, Side::Candidate) => match cluster.read(&fetcher, &folders, &install, Side::Installed).await {
                Ok(None) => String::new(),
                Ok(Some(old)) => {
                    let review =
                        Review::between(Some((&old.findings.inventory, &old.tree)), (&findings.inventory, &tree));
                    format!("\n{BOLD}== Against what is installed{BOLD:#}\n{}", diff::text(&review))
                }
                Err(error) => format!("\nNo comparison: {}\n", text::escape(&format!("{error:#}"))),
            },
            _ => String::new(),
        };
        let read = Read { intent: &intent, snapshot, findings, denial };
        match self.form {
            Form::Text => {
                // Lines to commit would accept something that the operator has not shown.
                let view = if mismatch.is_some() { View::Lint { tolerated: 0 } } else { View::Preview };
                output::print(&format!("{BOLD}== {}, {label}{BOLD:#}\n{}{changes}", intent.install, read.text(view)))?
            }
            Form::Json => output::print_json(&read.json(View::Preview).collect())?,
            Form::Cyclonedx => output::print_json(&sbom::cyclonedx(&read.snapshot, &read.findings))?,
        }
        mismatch.map_or(Ok(Exit::Fine), |mismatch| Err(anyhow::anyhow!(mismatch)))
    }
}

/// What status says of a policy that keeps the revision on `side` from being served.
fn denial(status: &Status, side: Side, digest: Digest) -> Option<String> {
    let condition = match side {
        Side::Installed => status.withheld.as_ref().and(status.condition(ConditionType::Ready)),
        Side::Candidate => {
            // Beside the denial of what is withheld, the operator offers the lines for a candidate that would pass.
            let offer = format!("acceptInventory: {digest}");
            let is_offered = status.conditions.iter().any(|it| it.message.contains(&offer));
            // The condition on an update keeps its own reason, and quotes the denial.
            let mut denials = status
                .conditions
                .iter()
                .filter(|it| it.reason == Reason::PolicyDenied || it.message.contains("denied by the PluginPolicy"));
            denials.next_back().filter(|_| !is_offered)
        }
    };
    condition.map(|it| it.message.clone())
}

impl Lint {
    pub async fn run(mut self) -> anyhow::Result<Exit> {
        let mut tolerated = 0;
        if self.subject.spec.targets.is_empty() && !installs::is_file(&self.subject.source) {
            self.subject.spec.targets = Target::ALL.into();
            tolerated = Target::ALL.len() - 1;
        }
        let form = if self.output.format == Format::Json { Form::Json } else { Form::Text };
        self.subject.run(View::Lint { tolerated }, form).await
    }
}

impl Subject {
    async fn run(self, view: View, form: Form) -> anyhow::Result<Exit> {
        let (is_file, mut local) = (installs::is_file(&self.source), Local::default());
        let intents = match is_file {
            true => self.spec.installs_in(std::slice::from_ref(&self.source), &self.fetching.folders(), &mut local)?,
            false => vec![self.spec.install(&self.source, None)?],
        };
        ensure!(
            form != Form::Cyclonedx || intents.len() == 1,
            Usage::new("a bill of materials is of one plugin; name just one")
        );
        let (fetcher, started) = (self.fetching.for_person(), Instant::now());
        let read = async |intent| {
            (intent, Read::of(intent, fetcher.visit(intent, &local, started), view, fetcher.limits).await)
        };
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
            match (form, outcome) {
                (Form::Cyclonedx, outcome) => {
                    let read = outcome?;
                    output::print_json(&sbom::cyclonedx(&read.snapshot, &read.findings))?
                }
                (Form::Json, outcome) => {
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
                (Form::Text, Ok(read)) if !is_file => output::print(&read.text(view))?,
                (Form::Text, outcome) => {
                    let text =
                        outcome.map_or_else(|it| format!("{BAD}{}:{BAD:#} {it}\n", it.reason), |read| read.text(view));
                    output::print(&format!("{BOLD}== {install}{BOLD:#}\n{text}\n"))?;
                }
            }
        }
        if form == Form::Json {
            output::print_json(&if is_file { documents.into() } else { documents.pop().unwrap_or_default() })?;
        }
        Ok(worst)
    }
}

impl<'a> Read<'a> {
    async fn of(intent: &'a Intent, visit: Visit<'_>, view: View, limits: Limits) -> Result<Self, Failure> {
        let (snapshot, tree) = visit.current(view == View::Preview).await?;
        Ok(Self { intent, snapshot, findings: Reading::under(intent, tree, limits).await?.findings?, denial: None })
    }

    fn json(&self, view: View) -> impl Iterator<Item = (&'static str, Value)> {
        let Self { intent, snapshot, findings, denial } = self;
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
        [("plugin", json!(findings.about))]
            .into_iter()
            .chain(accepted)
            .chain(converted)
            .chain(denial.as_ref().map(|it| ("denial", json!(it))))
    }

    fn text(&self, view: View) -> String {
        let (Self { intent, snapshot, findings, denial }, mut out) = (self, String::new());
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
        if let Some(denial) = denial {
            let lines: Vec<_> = denial.lines().map(text::escape).collect();
            return format!("{out}{BAD}It is not served, accepted or not:{BAD:#} {}\n", lines.join("\n"));
        }
        if intent.accepted == Some(digest) {
            return format!("{out}{GOOD}This inventory is accepted.{GOOD:#}\n");
        }
        if !findings.errors.is_empty() {
            return format!("{out}{BAD}It cannot be installed{BAD:#} until every target takes it.\n");
        }
        // The digest of a folder's content means nothing to the repository that it will be pushed to.
        let is_local = intent.install.name.is_empty() && wanted.source.folder.is_some();
        let lines = lines_to_commit(digest, snapshot, wanted);
        let mut lines: Vec<_> =
            lines.lines().filter(|line| !is_local || !line.starts_with("  ref:")).map(String::from).collect();
        // The digest depends on these flags, so the spec needs their fields too.
        let (given, defaults) = (json!(intent.options), json!(Options::default()));
        let flags = given
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, value)| intent.install.name.is_empty() && defaults[key] != **value);
        lines.extend(flags.map(|(key, value)| format!("  {key}: {}", text::escape_json(&value.to_string()))));
        format!("{out}To accept it, commit under spec:\n{}\n", lines.join("\n"))
    }
}

//! `plugate check`

mod base;
mod markdown;
mod sarif;

use std::collections::HashMap;
use std::fmt::Write as _;
use std::sync::Arc;

use anyhow::Context;
use clap::{Args, ValueEnum};
use futures::future;
use plugate_api::{ConditionType, Reason, Status};
use plugate_core::review::Change;
use plugate_engine::{Engine, Intent, NamespacedName};
use plugate_store::Store;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::base::{Base, Comparison};
use crate::fetching::Fetching;
use crate::installs::SpecFlags;
use crate::output::{self, BAD, GOOD, NOTE};
use crate::surroundings::Local;
use crate::{Exit, build, diff, files, report};

/// Say whether the operator would install these, and what a change brings. It needs no cluster.
///
/// It runs the operator's own reconcile, as on a new cluster, and obeys the PluginPolicies among the files. It
/// exits with 3 if any install is refused, and else with 1 if a source could not be reached.
#[derive(Args)]
#[command(after_long_help = "\
Examples:
  plugate check teams policies
  plugate check teams --base origin/main
  plugate check teams --base origin/main -o markdown > comment.md
  kustomize build teams/a | plugate check - policies -o sarif")]
pub(crate) struct Check {
    /// YAML files of PluginInstalls and PluginPolicies, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,

    /// Show what differs from the plugins that the same files accepted at this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// The same against these files or folders, for manifests that Kustomize or Helm renders. Repeatable
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    base_file: Vec<String>,

    /// For a person, a program, a pull-request comment, or code scanning
    #[arg(short = 'o', long = "output", value_enum, default_value_t, value_name = "FORMAT", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    fetching: Fetching,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

/// The verdict on one install.
struct Row<'a> {
    intent: &'a Intent,
    status: Status,
    reason: Reason,
    message: String,
    /// Set if there is a base, and this install differs from it.
    comparison: Option<Arc<Comparison>>,
}

struct Report<'a> {
    rows: Vec<Row<'a>>,
    /// The installs that only the base has.
    removed: Vec<NamespacedName>,
    /// A line for each policy that is removed or changed, and for each `shareWith` that differs, escaped.
    governance: Vec<String>,
}

impl Check {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let (files, folders, mut local) = (files::expand(&self.files)?, self.fetching.folders(), Local::default());
        let base = match (&self.base, &self.base_file[..]) {
            (Some(revision), _) => Some(Base::at(revision, &self.files, &folders)?),
            (None, []) => None,
            (None, paths) => Some(Base::of(&files::expand(paths)?, &folders)?),
        };
        // A change may remove the last install. Otherwise none at all means a wrong path or a failed render.
        let intents = match base.as_ref().is_some_and(Base::has_installs) {
            true => crate::installs::any_in(&files, &folders, &mut local)?,
            false => SpecFlags::default().installs_in(&files, &folders, &mut local)?,
        };
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let (fetcher, started) = (self.fetching.for_person(), Instant::now());
        let engine = Engine::new(Store::scratch(scratch.path())?, "").within(fetcher.limits);
        intents.iter().for_each(|intent| engine.claims.expect(intent));
        let judge = async |intent| {
            let status = build::reconcile(&engine, intent, &fetcher.visit(intent, &local, started)).await;
            let ready = status.condition(ConditionType::Ready).context("the reconcile gave no verdict")?.clone();
            anyhow::Ok(Row { intent, status, reason: ready.reason, message: ready.message, comparison: None })
        };
        let mut report = Report {
            rows: future::try_join_all(intents.iter().map(judge)).await?,
            removed: Vec::new(),
            governance: Vec::new(),
        };
        if let Some(base) = &base {
            report.governance = base.governance(&intents, &local);
            base.compare(&mut report, &fetcher, &engine).await?;
        }
        match self.format {
            Format::Text => output::print(&report.text())?,
            Format::Json => output::print_json(&report.json())?,
            Format::Markdown => output::print(&markdown::render(&report))?,
            Format::Sarif => output::print_json(&sarif::render(&report, &files))?,
        }
        let has = |exit| report.rows.iter().any(|row| row.exit() == exit);
        Ok([Exit::Refused, Exit::Error].into_iter().find(|exit| has(*exit)).unwrap_or(Exit::Fine))
    }
}

impl Row<'_> {
    fn exit(&self) -> Exit {
        Exit::of(self.reason)
    }
}

impl<'a> Report<'a> {
    /// The installs that there is something to say about, those with the same story together, the worst first.
    fn stories(&self) -> Vec<(&Row<'a>, Vec<&NamespacedName>)> {
        let (mut stories, mut places) = (Vec::<(&Row, Vec<_>)>::new(), HashMap::new());
        for row in self.rows.iter().filter(|row| row.exit() != Exit::Fine || row.comparison.is_some()) {
            let story = (row.reason, &row.message, row.comparison.as_ref().map(Arc::as_ptr));
            let place = *places.entry(story).or_insert(stories.len());
            match stories.get_mut(place) {
                Some((_, installs)) => installs.push(&row.intent.install),
                None => stories.push((row, vec![&row.intent.install])),
            }
        }
        stories.sort_by_key(|(row, _)| {
            let review = row.comparison.as_ref().map(|it| &it.review);
            // Kinds and classes sort by danger.
            let items = review.iter().flat_map(|it| &it.declarations);
            let kind = items.map(|item| (item.change == Change::Removed, item.kind)).min();
            let class = review.iter().flat_map(|it| &it.files).map(|file| file.class).min();
            let is_inert = review.is_none_or(|it| !it.code_may_read);
            (row.exit() == Exit::Fine, kind.is_none(), kind, class.is_none(), class, is_inert)
        });
        stories
    }

    /// `3 would be installed, 1 refused`
    fn tally(&self) -> String {
        let count = |exit| self.rows.iter().filter(|row| row.exit() == exit).count();
        let others = [
            (count(Exit::Refused), "refused"),
            (count(Exit::Error), "could not be fetched"),
            (self.rows.iter().filter(|row| row.comparison.is_some()).count(), "new or changed"),
            (self.removed.len(), "removed"),
        ];
        let others = others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
        format!("{} would be installed{}", count(Exit::Fine), others.collect::<String>())
    }

    fn text(&self) -> String {
        let mut out = String::new();
        for row in self.rows.iter().filter(|row| row.exit() == Exit::Fine && row.comparison.is_none()) {
            let _ = writeln!(out, "{GOOD}{}{GOOD:#} {}: {}", row.reason, row.intent.install, row.message);
        }
        for (row, installs) in self.stories() {
            let style = if row.exit() == Exit::Fine { GOOD } else { BAD };
            let gap = if out.is_empty() { "" } else { "\n" };
            let _ = writeln!(out, "{gap}{style}{}{style:#} {}: {}", row.reason, report::names(&installs), row.message);
            if let Some(comparison) = &row.comparison {
                out.extend(comparison.notes.iter().map(|note| format!("{NOTE}{note}{NOTE:#}\n")));
                out.push_str(&diff::text(&comparison.review));
            }
        }
        out.extend(self.removed.iter().map(|install| format!("{NOTE}Removed{NOTE:#} {install}\n")));
        out.extend(self.governance.iter().map(|change| format!("{NOTE}{change}{NOTE:#}\n")));
        format!("{out}\n{}.{}\n", self.tally(), self.hint())
    }

    fn hint(&self) -> &'static str {
        let is_open = |row: &Row| matches!(row.reason, Reason::InventoryNotAccepted | Reason::InventoryChanged);
        if self.rows.iter().any(is_open) {
            " `plugate accept FILE` shows an inventory and writes its lines."
        } else {
            ""
        }
    }

    fn json(&self) -> Value {
        let row = |Row { intent, status, reason, message, .. }: &Row| {
            let (installed, candidate) = (status.installed.as_ref(), status.candidate.as_ref());
            let inventory = installed.map(|it| &it.inventory).or(candidate.and_then(|it| it.inventory.as_ref()));
            json!({
                "namespace": intent.install.namespace, "name": intent.install.name, "reason": reason, "message": message,
                "revision": status.snapshots().next().map(|it| &it.revision), "inventory": inventory.map(|it| it.digest),
                "warnings": installed.map(|it| &it.warnings).or(candidate.map(|it| &it.warnings)).unwrap_or(&Vec::new()),
            })
        };
        let change = |(row, installs): (&Row, Vec<&NamespacedName>)| {
            let Comparison { notes, review } = row.comparison.as_deref()?;
            let installs: Vec<_> = installs.iter().map(ToString::to_string).collect();
            Some(json!({"installs": installs, "notes": notes, "review": review}))
        };
        json!({
            "installs": self.rows.iter().map(row).collect::<Value>(),
            "changes": self.stories().into_iter().filter_map(change).collect::<Value>(),
            "governance": self.governance,
            "removed": self.removed.iter().map(ToString::to_string).collect::<Value>(),
        })
    }
}

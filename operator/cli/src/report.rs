//! Findings, laid out for a person.

use std::fmt::Write as _;

use plugate_core::inventory::Item;
use plugate_core::{Target, Warning, text};
use plugate_engine::{Findings, NamespacedName};

use crate::output::{BAD, BOLD, DIM, GOOD, KIND, NOTE};

/// A longer ID gets a line to itself, so that one does not push every summary to the right.
const ID_COLUMN: usize = 32;
const KIND_COLUMN: usize = "permission".len();
const FILES_SHOWN: usize = 6;
const NAMES_SHOWN: usize = 3;

/// `a/kit, b/kit, c/kit and 37 more`
pub(crate) fn names(installs: &[&NamespacedName]) -> String {
    // An install that is yet to be written has no name.
    let name = |it: &&NamespacedName| if it.name.is_empty() { "a new install".to_owned() } else { it.to_string() };
    let shown = installs.iter().take(NAMES_SHOWN).map(name).collect::<Vec<_>>().join(", ");
    match installs.len().saturating_sub(NAMES_SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The plugin's name, format and parts.
pub(crate) fn heading(out: &mut String, findings: &Findings) {
    let Findings { about, parts, .. } = findings;
    let version = about.version.as_deref().map_or_default(|version| format!(" {}", text::escape(version)));
    let _ = writeln!(out, "{BOLD}{}{version}{BOLD:#}, read as {} {}", about.name, about.format, about.format_version);
    let prompts = [("skills", &parts.skills), ("commands", &parts.commands), ("agents", &parts.agents)];
    for (label, names) in prompts.into_iter().chain([("servers", &parts.servers), ("hooks", &parts.hook_events)]) {
        if !names.is_empty() {
            let names: Vec<_> = names.iter().map(|name| text::escape(name)).collect();
            let _ = writeln!(out, "  {DIM}{label:KIND_COLUMN$}{DIM:#}  {}", names.join(", "));
        }
    }
    if prompts.iter().any(|(_, names)| !names.is_empty()) {
        let _ = writeln!(
            out,
            "  {DIM}Its prompts are imported from the {} format, and are untrusted.{DIM:#}",
            about.format
        );
    }
}

/// Every item, what starts by itself first.
pub(crate) fn inventory(out: &mut String, findings: &Findings) {
    let items = findings.inventory.by_urgency();
    let _ = writeln!(out, "\n{BOLD}What it runs, reaches or may use{BOLD:#}");
    if items.is_empty() {
        out.push_str("  nothing\n");
    }
    let widths = items.iter().map(|item| text::escape(&item.id).chars().count());
    let width = widths.filter(|width| *width <= ID_COLUMN).max().unwrap_or_default();
    let indent = " ".repeat(2 + KIND_COLUMN + 2 + width + 2);
    for item in items {
        let (kind, id) = (item.kind.to_string(), text::escape(&item.id));
        let gap = if id.chars().count() > width { format!("\n{indent}") } else { "  ".to_owned() };
        let _ = writeln!(out, "  {KIND}{kind:KIND_COLUMN$}{KIND:#}  {BOLD}{id:width$}{BOLD:#}{gap}{}", item.summary());
        for detail in details(item) {
            let _ = writeln!(out, "{indent}{detail}");
        }
    }
}

fn details(item: &Item) -> Vec<String> {
    let mut details = Vec::new();
    if item.unpinned {
        details.push(format!("{BAD}unpinned:{BAD:#} it downloads code that can change without a new acceptance"));
    }
    if item.unused {
        details.push(format!("{NOTE}unused:{NOTE:#} no artifact holds it"));
    }
    for (label, names) in [("secrets", &item.secrets), ("packages", &item.packages)] {
        if !names.is_empty() {
            let names: Vec<_> = names.iter().map(|name| text::escape(name)).collect();
            details.push(format!("{NOTE}{label}:{NOTE:#} {}", names.join(", ")));
        }
    }
    let files = item.files.iter().take(FILES_SHOWN);
    details.extend(files.map(|(path, digest)| format!("{DIM}file {} {}{DIM:#}", text::escape(path), digest.short())));
    if item.files.len() > FILES_SHOWN {
        details.push(format!("{DIM}and {} more files, which `-o json` lists{DIM:#}", item.files.len() - FILES_SHOWN));
    }
    details.extend(item.place.as_ref().map(|place| format!("{DIM}at {place}{DIM:#}")));
    details
}

/// The warnings that hold for every target, and then each target's own.
pub(crate) fn targets(
    out: &mut String,
    findings: &Findings,
    of_source: &[String],
    targets: impl IntoIterator<Item = Target>,
) {
    let of = |target| findings.warnings.iter().filter(move |(its, _)| *its == target).map(|(_, warning)| warning);
    if of(None).next().is_some() || !of_source.is_empty() {
        let _ = writeln!(out, "\n{BOLD}For every target{BOLD:#}");
        out.extend(of_source.iter().map(|line| format!("  {NOTE}-{NOTE:#} {line}\n")));
        of(None).for_each(|it| warning(out, it));
    }
    for target in targets {
        let _ = write!(out, "\n{BOLD}Target {target}:{BOLD:#} ");
        let _ = match findings.errors.iter().find(|(its, _)| *its == target) {
            Some((_, error)) => writeln!(out, "{BAD}refused{BAD:#}\n  {error}"),
            None if of(Some(target)).next().is_some() => {
                writeln!(out, "{NOTE}converts, with these differences{NOTE:#}")
            }
            None => writeln!(out, "{GOOD}converts{GOOD:#}"),
        };
        of(Some(target)).for_each(|it| warning(out, it));
    }
}

fn warning(out: &mut String, warning: &Warning) {
    let _ = writeln!(out, "  {NOTE}-{NOTE:#} {}", warning.message());
    if let Some(place) = &warning.place {
        let _ = writeln!(out, "    {DIM}at {place}{DIM:#}");
    }
}

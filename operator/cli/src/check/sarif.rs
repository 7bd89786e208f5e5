//! The report as SARIF 2.1.0, for code scanning.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plugate_core::{Digest, text};
use serde_json::{Value, json};

use super::{Report, Row};
use crate::Exit;

const CHANGE: &str = "PluginChanged";
const MESSAGE_BYTES: usize = 4000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn render(report: &Report, files: &[String]) -> Value {
    let mut places = HashMap::new();
    // A pipe has been read already, and has no lines that anyone could be led to.
    for file in files.iter().filter(|file| Path::new(file).is_file()) {
        let lines = std::fs::read_to_string(file).ok().and_then(|text| plugate_manifests::lines(&text).ok());
        places.extend(lines.into_iter().flatten().map(|(install, line)| (install, (uri(file), line))));
    }
    let (mut results, mut rules) = (Vec::new(), BTreeSet::new());
    for row in &report.rows {
        let install = &row.intent.install;
        let (uri, line) = places.get(install).map_or(("stdin", 1), |(uri, line)| (uri.as_str(), *line));
        for (rule, level, message) in findings(row) {
            results.push(json!({
                "ruleId": rule,
                "level": level,
                "message": {"text": plain(&format!("{install}: {}", text::cut(&message, MESSAGE_BYTES)))},
                "locations": [{
                    "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
                    "logicalLocations": [{"fullyQualifiedName": install.to_string(), "kind": "resource"}],
                }],
                "partialFingerprints": {"install/v1": Digest::of(format!("{install} {rule}")).hex()},
            }));
            rules.insert(rule);
        }
    }
    let rule = |id: &String| {
        let about = if id == CHANGE { "A plugin is new or has changed".into() } else { format!("Not installed: {id}") };
        json!({"id": id, "shortDescription": {"text": about}})
    };
    let driver = json!({"name": "plugate", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(rule).collect::<Value>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    })
}

fn findings(row: &Row) -> impl Iterator<Item = (String, &'static str, String)> {
    let refusal = (row.exit() != Exit::Fine).then(|| (row.reason.to_string(), "error", row.message.clone()));
    let review = row.comparison.as_ref().map(|it| &it.review).filter(|review| !review.is_empty());
    let change = review.map(|review| {
        let level = if review.prose_only && !review.code_may_read { "note" } else { "warning" };
        (CHANGE.to_owned(), level, format!("what changes: {}", review.headline()))
    });
    refusal.into_iter().chain(change)
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn plain(message: &str) -> String {
    message.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

/// Relative to the working folder, which in CI is the repository's root.
fn uri(file: &str) -> String {
    let (path, here) = (Path::new(file), std::env::current_dir().unwrap_or_default());
    let path = path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path);
    utf8_percent_encode(&path.to_string_lossy(), RESERVED).to_string()
}

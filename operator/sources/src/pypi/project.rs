//! A project's page in the simple API, as JSON or as HTML. Many private indexes have only HTML.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::ErrorKind::FetchFailed;
use crate::error::shown;
use crate::web::Page;

pub(super) const FORMS: &str =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.01";

/// A comment, or a link's or meta tag's name, attributes and text. A quoted value may hold a `>`.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?is-u)<!--.*?(?:-->|\z)|<(a|meta)\s((?:[^<>"']|"[^"]*"|'[^']*')*)>([^<]*)"#));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)([^\s=]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?"#));

#[expect(clippy::expect_used, reason = "the patterns are literals")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

#[derive(Default, Deserialize)]
struct Project {
    #[serde(default)]
    meta: Meta,
    files: Vec<File>,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "api-version")]
    api_version: Option<String>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    /// `true`, or the reason.
    #[serde(default)]
    yanked: Value,
}

/// The names of the files that are not yanked.
pub(super) fn offered_files(page: &Page) -> Result<Vec<String>, Error> {
    let Project { meta, files } = if page.is_html { from_html(&page.bytes()?) } else { page.json()? };
    if let Some(version) = meta.api_version.filter(|version| version.split('.').next() != Some("1")) {
        return Err(FetchFailed.because(format!(
            "{} has version {} of PyPI's simple API; use an index that has version 1",
            page.host,
            shown(version)
        )));
    }
    // Any page is HTML, a login page too.
    if page.is_html && files.is_empty() {
        return Err(FetchFailed.because(format!(
            "{} lists no files for the package; check that the index's URL is that of its simple API",
            page.host
        )));
    }
    let offered = files.into_iter().filter(|file| matches!(file.yanked, Value::Null | Value::Bool(false)));
    Ok(offered.map(|file| file.filename).collect())
}

fn from_html(html: &[u8]) -> Project {
    let mut project = Project::default();
    for tag in TAG.captures_iter(html) {
        let (Some(name), Some(attributes), Some(text)) = (tag.get(1), tag.get(2), tag.get(3)) else { continue };
        let attribute = |wanted: &str| {
            let mut all = ATTRIBUTE.captures_iter(attributes.as_bytes());
            let value = all.find(|found| found[1].eq_ignore_ascii_case(wanted.as_bytes()))?.get(2);
            let value = value.map_or_default(|it| it.as_bytes());
            Some(String::from_utf8_lossy(value).trim_matches(['"', '\'']).to_owned())
        };
        if name.as_bytes().eq_ignore_ascii_case(b"a") {
            let filename = String::from_utf8_lossy(text.as_bytes().trim_ascii()).into_owned();
            if filename.contains('-') {
                project.files.push(File { filename, yanked: attribute("data-yanked").is_some().into() });
            }
        } else if attribute("name").is_some_and(|name| name == "pypi:repository-version") {
            project.meta.api_version = attribute("content");
        }
    }
    project
}

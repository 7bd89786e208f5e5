//! Where an entry's plugin comes from.

use serde_json::Value;

use super::quote;
use crate::{Digest, paths};

/// URLs and package names are as the marketplace wrote them: whoever fetches must apply its own rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntrySource {
    /// Relative to the marketplace's folder, which is the empty string.
    Folder(String),
    Git {
        url: String,
        /// A subfolder, with no `.` or `..` part.
        path: Option<String>,
        reference: Option<String>,
        /// A whole commit ID in lower case. It wins over `reference`.
        sha: Option<String>,
    },
    Npm {
        package: String,
        /// A version, a range or a tag.
        version: Option<String>,
        registry: Option<String>,
    },
    Archive {
        url: String,
        /// 64 hex digits in lower case.
        sha256: Option<String>,
    },
}

/// Fails with the cause.
pub(super) fn read(entry: &Value, plugin_root: Option<&str>, notices: &mut Vec<String>) -> Result<EntrySource, String> {
    let source = &entry["source"];
    let has = |key: &str| [entry, source].iter().any(|holder| !holder[key].is_null());
    if has("headersHelper") {
        return Err("its `headersHelper` is a command, and nothing is run to fetch a plugin".into());
    }
    if has("headers") {
        notices.push("the marketplace entry's `headers` are not sent".into());
    }
    match source {
        Value::String(written) => folder(written, plugin_root).map(EntrySource::Folder),
        Value::Object(_) => remote(source, notices),
        _ => Err("its `source` must be a path such as \"./folder\", or an object".into()),
    }
}

fn folder(written: &str, plugin_root: Option<&str>) -> Result<String, String> {
    if written.is_empty() || written.contains(':') {
        return Err("its `source` is no folder; a URL belongs in an object such as {\"source\": \"url\", …}".into());
    }
    match plugin_root.filter(|_| written != "." && !written.contains('/')) {
        Some(root) => inside(&format!("{root}/{written}")),
        None => inside(written),
    }
}

fn inside(path: &str) -> Result<String, String> {
    let is_plain = !path.contains('\\') && path.split('/').all(|part| part != "..");
    paths::resolve("", path)
        .filter(|_| is_plain)
        .ok_or_else(|| format!("the path {} must be relative, with no `..` or backslash", quote(path)))
}

fn remote(source: &Value, notices: &mut Vec<String>) -> Result<EntrySource, String> {
    let optional = |key: &str| match &source[key] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
        _ => Err(format!("`source.{key}` must be a string")),
    };
    let required = |key: &str| optional(key)?.ok_or_else(|| format!("`source.{key}` is missing"));
    let git = |url: String| {
        let path = optional("path")?.map(|path| inside(&path)).transpose()?.filter(|path| !path.is_empty());
        let sha = optional("sha")?.map(|sha| commit(&sha)).transpose()?;
        Ok::<_, String>(EntrySource::Git { url, path, reference: optional("ref")?, sha })
    };
    let kind = required("source")?;
    let found = match kind.as_str() {
        "github" => git(github(&required("repo")?).ok_or("`source.repo` must be written owner/name")?)?,
        "url" => git(required("url")?)?,
        "git-subdir" => {
            let (url, _) = (required("url")?, required("path")?);
            git(github(&url).unwrap_or(url))?
        }
        "npm" => {
            let (package, version, registry) = (required("package")?, optional("version")?, optional("registry")?);
            EntrySource::Npm { package, version, registry }
        }
        "archive" => {
            let sha256 = optional("sha256")?.map(|written| checksum(&written)).transpose()?;
            EntrySource::Archive { url: required("url")?, sha256 }
        }
        "command" => return Err("its source is a `command`, and nothing is run to fetch a plugin".into()),
        other => {
            let known = "a folder, github, url, git-subdir, npm or archive";
            return Err(format!("its source is of the unknown kind {}; use {known}", quote(other)));
        }
    };
    if let EntrySource::Git { path: Some(path), .. } = &found
        && kind != "git-subdir"
    {
        let path = quote(path);
        notices.push(format!("the entry's folder {path} is installed; Claude Code ignores `path` in a {kind} source"));
    }
    Ok(found)
}

fn github(repo: &str) -> Option<String> {
    let is_name = |part: &str| {
        part.bytes().any(|byte| byte != b'.')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let (owner, name) = repo.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name))?;
    Some(format!("https://github.com/{owner}/{}.git", name.trim_suffix(".git")))
}

fn commit(sha: &str) -> Result<String, String> {
    match sha.len() == 40 && sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(sha.to_ascii_lowercase()),
        false => Err("`source.sha` must be a whole commit ID of 40 hex digits".into()),
    }
}

fn checksum(written: &str) -> Result<String, String> {
    let digest = format!("sha256:{}", written.trim_prefix("sha256:")).parse::<Digest>();
    digest.map(|digest| digest.hex()).map_err(|_| "`source.sha256` must be 64 hex digits".into())
}

//! The hooks of an `oz0` artifact.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use plugate_core::names::OZ0_MANIFEST;
use serde::Deserialize;
use serde_json::Value;

use super::handler::{self, CommandLine, Handler, Scope};
use super::is_guarded;
use super::matcher::Matcher;
use crate::disk;

#[derive(Deserialize)]
struct Hook {
    event: String,
    matcher: Option<String>,
    #[serde(default)]
    exact: bool,
    scope: Sight,
    #[serde(flatten)]
    line: CommandLine,
    timeout: Option<String>,
    on_failure: Option<String>,
}

#[derive(Deserialize)]
struct Sight {
    #[serde(default)]
    tools: Vec<String>,
    #[serde(default)]
    harness: bool,
    jobs: Option<String>,
}

/// `None` if the folder has no manifest. A plugin's own overlay has the same name, and may not say `untrusted`.
pub(super) fn handlers(plugin: &Path, event: &str) -> Result<Option<Vec<Handler>>> {
    let path = plugin.join(OZ0_MANIFEST);
    read(&path, event).with_context(|| format!("cannot read {}", path.display()))
}

fn read(path: &Path, event: &str) -> Result<Option<Vec<Handler>>> {
    let Some(text) = disk::found(fs::read_to_string(path))? else { return Ok(None) };
    let manifest: Value = serde_saphyr::from_str(&text)?;
    if manifest["import"]["untrusted"].is_null() {
        return Ok(None);
    }
    let settings = &manifest["hooks"];
    let Some(runner) = settings["tool"].as_str() else { return Ok(Some(Vec::new())) };
    let hooks = Vec::<Hook>::deserialize(&manifest["tools"][runner]["config"]["hooks"])?;
    let agents = Option::<BTreeMap<String, Value>>::deserialize(&manifest["agents"])?.unwrap_or_default();
    let handlers = hooks.into_iter().filter(|hook| hook.event == event).map(|hook| {
        let timeout = hook.timeout.as_deref().or(settings["timeout"].as_str()).map(duration).transpose()?;
        Ok(Handler {
            matcher: Matcher::expression(hook.matcher.as_deref(), hook.exact),
            scope: match hook.scope {
                Sight { jobs: Some(_), .. } => Scope::Agents(agents.keys().cloned().collect()),
                Sight { harness: true, .. } => Scope::Everything,
                Sight { tools, .. } => Scope::Servers(tools),
            },
            command: Ok(hook.line),
            timeout: handler::timeout(timeout),
            failure_denies: is_guarded(event) || hook.on_failure.as_deref() == Some("deny"),
            on_timeout: handler::on_timeout(event, settings["on_timeout"].as_str()),
        })
    });
    handlers.collect::<Result<_>>().map(Some)
}

fn duration(text: &str) -> Result<Duration> {
    Ok(text.parse::<SignedDuration>()?.try_into()?)
}

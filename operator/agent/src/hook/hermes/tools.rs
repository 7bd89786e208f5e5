//! A tool call of Hermes as the calls that Claude Code would make.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use plugate_core::names::HERMES_FRAGMENT;
use serde_json::{Value, json};

use crate::hook::read_json;

type Call = (String, Value);

pub(super) fn calls(tool: &str, input: &Value, cwd: &str, plugins: &[PathBuf]) -> Result<Vec<Call>> {
    // Hermes's own arguments stay, so that a hook which searches the whole input misses nothing.
    let call = |name: &str, renamed: Value| {
        let mut merged = input.as_object().cloned().unwrap_or_default();
        let present = renamed.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        merged.extend(present.map(|(key, value)| (key.clone(), value.clone())));
        (name.to_owned(), Value::Object(merged))
    };
    let file = json!({"file_path": input["path"].as_str().map(|path| absolute(cwd, path))});
    let mut calls = match tool {
        "terminal" => {
            let millis = input["timeout"].as_u64().map(|seconds| seconds.saturating_mul(1000));
            vec![call("Bash", json!({"timeout": millis, "run_in_background": input["background"]}))]
        }
        // What is typed into a background shell is a command too.
        "process" if input["data"].is_string() => vec![call("Bash", json!({"command": input["data"]}))],
        "read_file" => vec![call("Read", file)],
        "write_file" => vec![call("Write", file)],
        "patch" if input["mode"] == "patch" => {
            let edits = patched(input["patch"].as_str().unwrap_or_default(), cwd);
            edits.into_iter().map(|(name, fields)| call(name, fields)).collect()
        }
        "patch" => vec![call("Edit", file)],
        "search_files" if input["target"] == "files" => vec![call("Glob", json!({}))],
        "search_files" => vec![call("Grep", json!({"glob": input["file_glob"]}))],
        "web_search" => vec![call("WebSearch", json!({}))],
        "web_extract" => {
            let urls = input["urls"].as_array().map_or(std::slice::from_ref(&input["urls"]), Vec::as_slice);
            urls.iter().map(|url| call("WebFetch", json!({"url": url.get("url").unwrap_or(url)}))).collect()
        }
        "browser_navigate" => vec![call("WebFetch", json!({}))],
        "delegate_task" => vec![call("Agent", json!({"prompt": input["goal"]}))],
        "skill_view" => vec![call("Skill", json!({"skill": input["name"]}))],
        "todo" => vec![call("TodoWrite", json!({}))],
        "clarify" => vec![call("AskUserQuestion", json!({}))],
        _ if tool.starts_with("mcp__") => {
            server_tools(tool, plugins)?.iter().map(|name| call(name, json!({}))).collect()
        }
        _ => Vec::new(),
    };
    if calls.is_empty() {
        calls.push(call(tool, json!({})));
    }
    Ok(calls)
}

/// Hermes spells `a-b` and `a_b` alike, so one name can stand for the tools of several servers.
fn server_tools(tool: &str, plugins: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for plugin in plugins {
        let fragment = read_json(&plugin.join(HERMES_FRAGMENT))?;
        for (server, prefix) in fragment["tools"].as_object().into_iter().flatten() {
            let spelled = server.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            if let (Some(function), Some(prefix)) = (tool.strip_prefix(&format!("mcp__{spelled}__")), prefix.as_str()) {
                names.push(format!("{}__{function}", prefix.trim_suffix("__")));
            }
        }
    }
    Ok(names)
}

/// Claude Code's `file_path` is absolute, and guards compare it with that in mind.
fn absolute(cwd: &str, path: &str) -> String {
    let home = path.strip_prefix("~/").zip(env::home_dir()).map(|(rest, home)| home.join(rest));
    let mut plain = PathBuf::new();
    for part in home.unwrap_or_else(|| Path::new(cwd).join(path)).components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain.to_string_lossy().into_owned()
}

/// A call for each file that a patch in the V4A format touches.
fn patched(patch: &str, cwd: &str) -> Vec<(&'static str, Value)> {
    let mut sections: Vec<((&str, &str), Vec<&str>)> = Vec::new();
    for line in patch.lines() {
        match (line.strip_prefix("***").and_then(|header| header.split_once("File:")), sections.last_mut()) {
            (Some(header), _) => sections.push((header, Vec::new())),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    let mut calls = Vec::new();
    for ((action, paths), lines) in sections {
        let side = |mark| lines.iter().filter_map(|line| line.strip_prefix([mark, ' '])).collect::<Vec<_>>().join("\n");
        let paths = if action.trim() == "Move" { paths.split("->").collect() } else { vec![paths] };
        calls.extend(paths.into_iter().map(|path| absolute(cwd, path.trim())).map(|path| match action.trim() {
            "Add" => ("Write", json!({"file_path": path, "content": side('+')})),
            _ => ("Edit", json!({"file_path": path, "old_string": side('-'), "new_string": side('+')})),
        }));
    }
    calls
}

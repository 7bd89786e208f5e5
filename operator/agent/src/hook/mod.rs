//! The hook runner: one event in, one verdict out. A guard that gives no answer denies.

mod answer;
mod claude;
mod handler;
mod hermes;
mod manifest;
mod matcher;
mod orphans;
mod plugin;
mod process;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, path};

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use plugate_core::text;
use serde_json::Value;

use self::answer::{Answer, Decision};
use self::handler::Handler;
pub(crate) use self::hermes::EVENTS as HERMES_EVENTS;
use crate::{disk, layout, signals};

const EVENT_BYTES: u64 = 64 << 20;
/// A matcher can backtrack for longer than the client waits, and the client would then let the call through.
const SELECTION: Duration = Duration::from_secs(5);
/// One call of Hermes can stand for many of Claude Code, each with hooks of its own.
const PROCESSES: usize = 256;

/// Whose form the event and the verdict have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Hermes,
}

/// Whose hooks to run.
#[derive(Debug, Clone)]
pub enum Plugins {
    One(PathBuf),
    /// Those that a synced folder holds at this moment.
    Synced(PathBuf),
}

/// The working folder of the hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workplace {
    Plugin,
    /// The event's `cwd`.
    Project,
}

/// What the runner's process prints, and how it ends.
#[derive(Debug)]
pub struct Reply {
    pub verdict: Value,
    /// For standard error.
    pub remarks: Vec<String>,
    /// Whether to exit with 2.
    pub blocks: bool,
}

/// An event in Claude Code's form.
#[derive(Debug, Clone)]
struct Event {
    fields: Value,
    /// The client wrote each `-` of the tool's name as `_`.
    has_lost_dashes: bool,
}

struct Job {
    plugin: PathBuf,
    handler: Handler,
    event: Event,
}

impl Event {
    fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    fn name(&self) -> &str {
        self.text("hook_event_name").unwrap_or_default()
    }
}

/// Whether the hooks of this event decide if something may happen.
fn is_guarded(event: &str) -> bool {
    matches!(event, "PreToolUse" | "PermissionRequest" | "UserPromptSubmit")
}

/// Runs the hooks for the event in `input`. It ends every child of this process, so call it in a process of its own.
pub async fn run(plugins: Plugins, client: Client, workplace: Workplace, input: impl Read) -> Reply {
    let (name, outcome) = match read_event(input) {
        Ok(sent) => {
            let name = match client {
                Client::ClaudeCode => sent.name(),
                Client::Hermes => hermes::event_name(sent.name()),
            };
            (name.to_owned(), answer(plugins, client, workplace, sent).await)
        }
        // It may have been a tool call.
        Err(error) => ("PreToolUse".to_owned(), Err(error)),
    };
    let answer = outcome.unwrap_or_else(|error| Answer::failure(format!("{error:#}"), is_guarded(&name)));
    let (verdict, blocks) = match client {
        Client::ClaudeCode => (claude::verdict(&name, &answer), answer.decision == Decision::Deny),
        Client::Hermes => (hermes::verdict(&name, &answer), false),
    };
    // With exit code 2, Claude Code takes standard error for the reason.
    let remarks = if blocks { &answer.reasons } else { &answer.failures };
    let remarks = remarks.iter().flat_map(|remark| remark.lines()).map(|line| text::escape(line).into()).collect();
    Reply { verdict, remarks, blocks }
}

fn read_event(input: impl Read) -> Result<Event> {
    let sent = io::read_to_string(input.take(EVENT_BYTES)).context("cannot read the event")?;
    let fields = serde_json::from_str(&sent).context("standard input must be one event in JSON, of at most 64 MiB")?;
    let event = Event { fields, has_lost_dashes: false };
    ensure!(!event.name().is_empty(), "the event has no hook_event_name");
    Ok(event)
}

async fn answer(plugins: Plugins, client: Client, workplace: Workplace, sent: Event) -> Result<Answer> {
    let selecting = tokio::task::spawn_blocking(move || select(&plugins, client, sent));
    let selected = tokio::time::timeout(SELECTION, selecting).await;
    let jobs = selected.context("the hooks' matchers take too long; simplify them")???;
    if jobs.is_empty() {
        return Ok(Answer::default());
    }
    let stop = signals::stop()?;
    orphans::adopt().context("cannot adopt the processes that hooks leave")?;
    let scratch = disk::Scratch::private().context("cannot make a data folder; set TMPDIR to a writable one")?;
    let runs = jobs.iter().enumerate().map(async |(number, job)| {
        let ending = process::run(job, workplace, &scratch.path().join(number.to_string())).await;
        Answer::of(job, client, ending)
    });
    let answers = tokio::select! {
        answers = join_all(runs) => Some(answers),
        () = stop => None,
    };
    orphans::end_all().await;
    Ok(Answer::merge(answers.context("the hook runner was told to stop before the hooks answered")?))
}

fn select(plugins: &Plugins, client: Client, sent: Event) -> Result<Vec<Job>> {
    let folders = match plugins {
        Plugins::One(folder) => {
            let folder = path::absolute(folder)?;
            plugin::check(&folder)?;
            vec![folder]
        }
        Plugins::Synced(folder) => layout::plugins_in(&path::absolute(folder)?)?,
    };
    let events = match client {
        Client::ClaudeCode => vec![sent],
        Client::Hermes => hermes::events(&sent, &folders)?,
    };
    let mut jobs = Vec::new();
    let Some(name) = events.first().map(Event::name) else { return Ok(jobs) };
    for plugin in folders {
        ensure!(plugin.is_dir(), "{} is no folder; name an unpacked plugin", plugin.display());
        let handlers = match manifest::handlers(&plugin, name)? {
            Some(handlers) => handlers,
            None => claude::handlers(&plugin, name)?,
        };
        for handler in handlers {
            for event in events.iter().filter(|event| handler.sees(event)) {
                ensure!(jobs.len() < PROCESSES, "the call needs more than {PROCESSES} runs of hooks; split it");
                jobs.push(Job { plugin: plugin.clone(), handler: handler.clone(), event: event.clone() });
            }
        }
    }
    Ok(jobs)
}

/// `null` for a file that is not there.
fn read_json(path: &Path) -> Result<Value> {
    let read =
        || Ok::<_, anyhow::Error>(disk::found(fs::read(path))?.map(|it| serde_json::from_slice(&it)).transpose()?);
    Ok(read().with_context(|| format!("cannot read {}", path.display()))?.unwrap_or_default())
}

//! A local server's process.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use plugate_core::gateway::fill;
use plugate_core::names::{PLUGIN_DATA, PLUGIN_ROOT};
use rmcp::RoleClient;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::io::InspectReader;

use super::MESSAGE_BYTES;
use super::secrets::COMMON;
use super::upstream::Upstream;
use super::wire::Signals;

/// Between SIGTERM, which a launcher such as `docker run` passes on, and SIGKILL.
const LAST_RITES: Duration = Duration::from_secs(1);
/// For what is still in the pipe of a server that has exited. What it left running can hold that open for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// A server that prints this much without one message is ended.
const NOISE_BYTES: u64 = 4 * MESSAGE_BYTES as u64;
const LINE_WEIGHT: u64 = 4096;
const LOG_LINE_BYTES: u64 = 16 << 10;
const LOG_LINES: usize = 200;
const LOG_WINDOW: Duration = Duration::from_secs(10);

/// A folder that is held open, so that no other can get its inode.
pub(super) struct Folder {
    path: PathBuf,
    inode: u64,
    _held: fs::File,
}

impl Folder {
    fn open(path: PathBuf) -> Result<Self> {
        let held = fs::File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { inode: held.metadata()?.ino(), path, _held: held })
    }

    /// A build replaces the folder, and leaves the server in one that is deleted.
    pub fn is_in_place(&self) -> bool {
        self.path.metadata().is_ok_and(|about| about.ino() == self.inode)
    }
}

/// It starts in the plugin's folder. In the project, a launcher would run what the agent has put there.
pub(super) fn start(
    upstream: &Arc<Upstream>,
    command: &str,
    args: &[String],
    variables: &BTreeMap<String, String>,
    signals: &Arc<Signals>,
) -> Result<(impl Transport<RoleClient> + use<>, Folder)> {
    let (accepted, around) = (&upstream.accepted, &upstream.around);
    let (folder, quarters) = (Folder::open(accepted.root.clone())?, around.sandbox.quarters(&accepted.plugin)?);
    let folders = [(PLUGIN_ROOT, &accepted.root), (PLUGIN_DATA, &quarters.data)];
    let mut values = upstream.secrets.values.clone();
    values.extend(folders.map(|(name, path)| (name.to_owned(), path.to_string_lossy().into_owned())));
    let inherited = |name: &str| Some((name.to_owned(), env::var_os(name)?));

    let mut process = Command::new(fill(command, &values));
    process.args(args.iter().map(|arg| fill(arg, &values))).current_dir(&accepted.root).process_group(0).env_clear();
    process.envs(COMMON.into_iter().filter_map(inherited));
    // In a home that they shared, one plugin could change the packages that another runs.
    process.env("HOME", &quarters.home).env("TMPDIR", &quarters.temporary);
    process.envs(around.options.passed.iter().filter_map(|name| inherited(name))).envs(folders);
    // Python would write `__pycache__` into the plugin, which sync takes for damage.
    process.env("PYTHONDONTWRITEBYTECODE", "1");
    process.envs(variables.iter().map(|(name, value)| (name, fill(value, &values))));
    process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = around.sandbox.spawn(&mut process, &quarters).with_context(|| format!("cannot start {command}"))?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    around.processes.spawn(supervise(child, upstream.clone(), signals.clone()));
    let ((input, output), errors) = pipes.context("it has no pipes")?;
    tokio::spawn(signals.ended.clone().run_until_cancelled_owned(relay(errors, upstream.clone())));

    let (upstream, signals) = (upstream.clone(), signals.clone());
    let output = InspectReader::new(output, move |bytes: &[u8]| {
        let weight = bytes.len() as u64 + LINE_WEIGHT * bytes.iter().filter(|byte| **byte == b'\n').count() as u64;
        if signals.noise.fetch_add(weight, Relaxed) > NOISE_BYTES && !signals.ended.is_cancelled() {
            upstream.log("it floods its output with what is no MCP message, so it is ended");
            signals.ended.cancel();
        }
    });
    Ok((AsyncRwTransport::new_client(output, input).with_max_line_length(MESSAGE_BYTES), folder))
}

async fn supervise(mut child: Child, upstream: Arc<Upstream>, signals: Arc<Signals>) {
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    // It fails when the group is empty already.
    let signal = |signal| _ = group.map(|group| kill_process_group(group, signal));
    match signals.ended.run_until_cancelled(child.wait()).await {
        Some(status) => {
            upstream.log(status.map_or_else(|error| error.to_string(), |status| format!("ended with {status}")));
            signal(Signal::KILL);
            sleep(LAST_WORDS).await;
            signals.ended.cancel();
        }
        None => {
            signal(Signal::TERM);
            let _ = timeout(LAST_RITES, child.wait()).await;
            signal(Signal::KILL);
            let _ = timeout(LAST_RITES, child.wait()).await;
        }
    }
}

/// A line that is too long is left out whole, since a cut could fall inside a secret and hide it from the scrubbing.
async fn relay(errors: ChildStderr, upstream: Arc<Upstream>) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    let (mut window, mut count, mut is_in_long_line) = (Instant::now(), 0, false);
    while (&mut errors).take(LOG_LINE_BYTES).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        if window.elapsed() > LOG_WINDOW {
            (window, count) = (Instant::now(), 0);
        }
        count += 1;
        let is_cut = !line.ends_with(b"\n") && line.len() as u64 == LOG_LINE_BYTES;
        match (count, is_in_long_line, is_cut) {
            (LOG_LINES, ..) => upstream.log("it prints too much, so some lines are left out"),
            // Reading on keeps it from blocking, and the pause keeps it from taking a core.
            (LOG_LINES.., ..) if count % LOG_LINES == 0 => sleep(Duration::from_millis(10)).await,
            (LOG_LINES.., ..) | (_, true, _) => {}
            (_, _, true) => upstream.log("stderr: (a line that is too long to show)"),
            _ => upstream.log(format_args!("stderr: {}", String::from_utf8_lossy(&line).trim_end())),
        }
        is_in_long_line = is_cut;
        line.clear();
    }
}

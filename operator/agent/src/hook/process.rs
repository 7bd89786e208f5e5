//! Running one hook to its end or to its deadline.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, anyhow, bail};
use plugate_core::names::{PLUGIN_DATA, PLUGIN_ROOT, PROJECT_DIR};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::handler::CommandLine;
use super::{Job, Workplace};

const OUTPUT_BYTES: u64 = 8 << 20;
/// How long the pipes may stay open after the hook has exited. What it left running can hold them for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub(super) enum Ending {
    Exited { status: ExitStatus, stdout: String, stderr: String },
    TimedOut,
    Failed(String),
}

pub(super) async fn run(job: &Job, workplace: Workplace, data: &Path) -> Ending {
    let mut child = match start(job, workplace, data) {
        Ok(child) => child,
        Err(error) => return Ending::Failed(format!("cannot be started: {error:#}")),
    };
    let _group = Group(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
    converse(&mut child, job).await.unwrap_or_else(|error| Ending::Failed(format!("failed: {error}")))
}

/// Ends a process group also when the run is cancelled.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        // It fails when the group is empty already.
        let _ = self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

fn start(job: &Job, workplace: Workplace, data: &Path) -> Result<Child> {
    let CommandLine { command, args, shell } = job.handler.command.as_ref().map_err(|why| anyhow!("{why}"))?;
    DirBuilder::new().mode(0o700).create(data)?;
    let project = job.event.text("cwd").map(Path::new).filter(|folder| folder.is_dir());
    let project = project.map_or_else(env::current_dir, |folder| Ok(folder.to_owned()))?;
    let folders = [(PLUGIN_ROOT, job.plugin.as_path()), (PLUGIN_DATA, data), (PROJECT_DIR, &project)];
    // A path that a shell would read as more than text reaches it only as a variable.
    let fill = |text: &str| {
        let paths = folders.iter().map(|(name, folder)| (name, folder.to_string_lossy()));
        let plain = paths.filter(|(_, path)| args.is_some() || shell_words::quote(path) == *path);
        plain.fold(text.to_owned(), |text, (name, path)| text.replace(&format!("${{{name}}}"), &path))
    };
    let (program, args) = match (args, shell.as_deref()) {
        (Some(args), _) => (fill(command), args.iter().map(|word| fill(word)).collect()),
        (None, None) => ("/bin/sh".into(), vec!["-c".into(), fill(command)]),
        (None, Some("bash")) => ("bash".into(), vec!["-c".into(), fill(command)]),
        (None, Some(other)) => bail!("it needs the shell {other}"),
    };
    let folder = if workplace == Workplace::Project { &project } else { &job.plugin };
    let mut process = Command::new(&program);
    process.args(args).envs(folders).current_dir(folder).process_group(0);
    // Python would write `__pycache__` into the plugin, which changes its digest.
    process.env("PYTHONDONTWRITEBYTECODE", "1");
    process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context(program)
}

async fn converse(child: &mut Child, job: &Job) -> io::Result<Ending> {
    let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = {
        let writing = async {
            if let Some(mut input) = input {
                // A hook need not read its event.
                let _ = input.write_all(format!("{}\n", job.event.fields).as_bytes()).await;
            }
            Ok(())
        };
        let mut pipes = pin!(async { tokio::try_join!(writing, read(output, &mut stdout), read(errors, &mut stderr)) });
        let mut exit = pin!(timeout(job.handler.timeout, child.wait()));
        tokio::select! {
            status = &mut exit => {
                timeout(LAST_WORDS, pipes).await.ok().transpose()?;
                status
            }
            closed = &mut pipes => {
                closed?;
                exit.await
            }
        }
    };
    let Ok(status) = status else { return Ok(Ending::TimedOut) };
    let [stdout, stderr] = [stdout, stderr].map(String::from_utf8_lossy_owned);
    Ok(Ending::Exited { status: status?, stdout, stderr })
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) -> io::Result<()> {
    let Some(mut pipe) = pipe.map(|pipe| pipe.take(OUTPUT_BYTES)) else { return Ok(()) };
    while pipe.read_buf(into).await? > 0 {}
    if pipe.limit() == 0 { Err(io::Error::other("it printed 8 MiB or more")) } else { Ok(()) }
}

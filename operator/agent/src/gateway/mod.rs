//! One MCP endpoint for the servers of a folder's plugins.
//!
//! ```text
//! http → session → catalog → upstream → link → wire → process in a sandbox, or a remote server
//! ```
//!
//! The catalog is read again for every call, so nothing has to be told of a withdrawal for it to hold.

mod approval;
mod catalog;
mod causes;
mod http;
mod link;
mod process;
mod registries;
mod sandbox;
mod secrets;
mod session;
mod snapshot;
mod upstream;
mod wire;

use std::env;
use std::fmt::Display;
use std::net::SocketAddr;
use std::path::{self, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use plugate_core::{Digest, text};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::approval::Approvals;
use self::catalog::Servers;
pub use self::catalog::publish;
use self::sandbox::Sandbox;
use crate::disk::Scratch;
use crate::signals;

/// How often the folder is looked at between calls.
const TICK: Duration = Duration::from_millis(250);
/// For one message, in either direction.
const MESSAGE_BYTES: usize = 16 << 20;
const LINE_BYTES: usize = 2048;

pub struct Options {
    pub folder: PathBuf,
    pub listen: SocketAddr,
    pub token_file: PathBuf,
    /// Whether a folder without moved servers has none to serve, in the place of all.
    pub only_moved: bool,
    /// Without one, a folder in the person's home.
    pub state: Option<PathBuf>,
    /// More variables that every local server gets.
    pub passed: Vec<String>,
    /// More folders that every local server may write to.
    pub writable: Vec<PathBuf>,
    pub is_sandboxed: bool,
    /// More names under which clients may reach it.
    pub hosts: Vec<String>,
    pub call_timeout: Duration,
    /// Takes one escaped line.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
}

/// What every part shares.
struct Surroundings {
    options: Options,
    state: PathBuf,
    sandbox: Sandbox,
    /// Sent whenever the list of tools may have changed.
    changed: watch::Sender<()>,
    stop: CancellationToken,
    /// The tasks that end local servers.
    processes: TaskTracker,
}

struct Gateway {
    around: Arc<Surroundings>,
    servers: Servers,
    approvals: Approvals,
}

impl Surroundings {
    fn log(&self, line: impl Display) {
        (self.options.log)(&text::cut(&text::escape(&line.to_string()), LINE_BYTES));
    }
}

/// Serves until it is told to stop, and then ends every server that it started.
pub async fn run(mut options: Options) -> Result<()> {
    // Other processes of this user, the servers among them, could otherwise read every secret from /proc.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    options.folder = path::absolute(&options.folder)?;
    catalog::check(&options.folder)?;
    http::token(&options.token_file)?;
    let state = state_folder(&options)?;
    let temporary = Scratch::private().context("cannot make a temporary folder; set TMPDIR")?;
    let sandbox = Sandbox::new(&options, &state, temporary.path())?;
    let stop_signal = signals::stop()?;
    let listener = TcpListener::bind(options.listen).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {}; give another with --listen", options.listen))?;
    let address = listener.local_addr()?;

    let (changed, stop, processes) = (watch::Sender::new(()), CancellationToken::new(), TaskTracker::new());
    let around = Arc::new(Surroundings { options, state, sandbox, changed, stop, processes });
    let servers = Servers::new(around.clone());
    let gateway = Arc::new(Gateway { around: around.clone(), servers, approvals: Approvals::default() });
    gateway.servers.now();
    around.log(format_args!("listening at http://{address}/mcp"));

    // An answer is several small writes, and each would wait for the last one's acknowledgement.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let watching = async {
        loop {
            tokio::time::sleep(TICK).await;
            gateway.servers.now().iter().for_each(|upstream| upstream.follow());
        }
    };
    let outcome = tokio::select! {
        served = axum::serve(listener, http::routes(gateway.clone(), address)) => served,
        () = watching => Ok(()),
        () = stop_signal => Ok(()),
    };
    around.stop.cancel();
    around.processes.close();
    around.processes.wait().await;
    Ok(outcome?)
}

/// It is outside the plugins' folder, which may be read-only and which a rebuild replaces.
fn state_folder(options: &Options) -> Result<PathBuf> {
    let folder = match &options.state {
        Some(folder) => path::absolute(folder)?,
        None => {
            let base = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|base| base.is_absolute());
            let base = base.or_else(|| Some(env::home_dir()?.join(".local/state")));
            let base = base.context("there is no home folder; set HOME, or give --state-dir")?;
            let plugins = options.folder.canonicalize()?;
            path::absolute(base)?.join("plugate/gateway").join(Digest::of(plugins.as_os_str().as_encoded_bytes()).hex())
        }
    };
    let made = snapshot::private_folder(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    made.with_context(|| format!("cannot write to {}; give another folder with --state-dir", folder.display()))?;
    Ok(folder)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

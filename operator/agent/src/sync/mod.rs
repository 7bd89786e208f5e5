//! Making a folder equal to a plugin set, once or for as long as it runs.

mod archive;
mod cluster;
mod downloads;
mod folder;
mod keeper;
mod mirror;
mod report;
mod server;

use std::future::pending;
use std::path::{self, PathBuf};
use std::pin::pin;
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use plugate_core::Target;
use plugate_sources::AllowedHost;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};
use url::Url;

use self::cluster::Cluster;
use self::downloads::Downloads;
use self::folder::Folder;
use self::keeper::Keeper;
pub use self::report::Report;
use self::server::{Answer, Login, Server};
use crate::home::Home;
use crate::{disk, layout, signals};

/// How often the disk and the clock are looked at.
const TICK: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(2);
/// Keeps a server that holds no request from being asked without pause.
const BREATH: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct Options {
    /// Without one, the kubeconfig's.
    pub namespace: Option<String>,
    pub name: String,
    pub target: Target,
    /// Without one, a folder in the person's home, and their own settings point to it.
    pub folder: Option<PathBuf>,
    /// Where the client sees the folder, if that is elsewhere.
    pub mount: Option<PathBuf>,
    /// With `folder`, the agent's home.
    pub home: Option<PathBuf>,
    pub runner: Option<PathBuf>,
    /// Where the client reaches `plugate gateway`.
    pub gateway: Url,
    pub url: Option<Url>,
    pub token_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub service_account: Option<String>,
    pub allowed_hosts: Vec<AllowedHost>,
    pub watch: bool,
    pub max_stale: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetName {
    pub namespace: String,
    pub name: String,
    pub target: Target,
}

impl fmt::Display for SetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Options {
    fn set(&self, namespace: String) -> Result<SetName> {
        for name in [&namespace, &self.name] {
            ensure!(layout::is_object_name(name), "`{name}` is no Kubernetes name; give the namespace with -n");
        }
        Ok(SetName { namespace, name: self.name.clone(), target: self.target })
    }

    fn places(&self, set: &SetName) -> Result<(PathBuf, Option<Home>)> {
        if let Some(folder) = &self.folder {
            let home = self.home.as_ref().map(path::absolute).transpose()?;
            return Ok((path::absolute(folder)?, home.and_then(|home| Home::managed(&home, set.target))));
        }
        let home = path::absolute(env::home_dir().context("there is no home folder; set HOME, or give --dir")?)?;
        let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|data| data.is_absolute());
        let data = data.unwrap_or_else(|| home.join(".local/share"));
        Ok((data.join(format!("plugate/{}/{set}", set.target)), Home::own(&home, set.target)?))
    }
}

/// What an undo has to say.
#[derive(Debug, Default, Serialize)]
pub struct Undone {
    /// The folder, if there was one.
    pub removed: Option<PathBuf>,
    /// If there was none in the home folder, the sets that are there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub synced: Vec<SetName>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Removes the folder, and all that was added to the home folder.
pub async fn undo(options: &Options) -> Result<Undone> {
    let path = match (&options.folder, &options.namespace) {
        (Some(folder), _) => folder.clone(),
        (None, Some(namespace)) => options.places(&options.set(namespace.clone())?)?.0,
        (None, None) => options.places(&options.set(Cluster::find(None).await?.namespace().to_owned())?)?.0,
    };
    if !Folder::is_ours(&path) {
        // The path ends in TARGET/NAMESPACE/SET.
        let root = path.ancestors().nth(3).filter(|_| options.folder.is_none());
        let mut targets: Vec<_> = root.into_iter().flat_map(disk::children).collect();
        targets.sort();
        let sets = targets.iter().flat_map(|target| folder::sets_in(target));
        let synced = sets.map(|it| SetName { namespace: it.namespace, name: it.name, target: it.target }).collect();
        return Ok(Undone { synced, ..Undone::default() });
    }
    let folder = Folder::open(&path)?;
    let notes = folder.state().home.undo()?;
    folder.delete().with_context(|| format!("cannot remove {}", path.display()))?;
    Ok(Undone { removed: Some(path), notes, ..Undone::default() })
}

/// Calls `tell` with the outcome, and when watching with each one that is news. An `Err` means that nothing began.
pub async fn run(options: &Options, mut tell: impl FnMut(&Report)) -> Result<()> {
    let login = match &options.token_file {
        Some(file) => Login::File(file.clone()),
        None => Login::Cluster(Box::new(Cluster::find(options.service_account.clone()).await?)),
    };
    let namespace = match (&options.namespace, &login) {
        (Some(namespace), _) => namespace.clone(),
        (None, Login::Cluster(cluster)) => cluster.namespace().to_owned(),
        (None, Login::File(_)) => anyhow::bail!("with --token-file, give the namespace with -n"),
    };
    let set = options.set(namespace)?;
    let (path, home) = options.places(&set)?;
    let mut server = Server::new(options, set.clone(), login)?;
    let mut keeper = Keeper::open(options, set, &path, home)?;
    server.remember(keeper.origin());
    // Unless it watches, a signal ends the process as usual. The folder is whole at every moment.
    let mut stop = pin!(if options.watch { signals::stop()?.boxed_local() } else { pending().boxed_local() });

    let wait = (options.max_stale / 3).clamp(Duration::from_secs(1), LONGEST_WAIT);
    let ask = |pause, tag| sleep(pause).then(|()| server.index(tag, wait)).boxed_local();
    let (mut asking, mut tag) = (ask(Duration::ZERO, None), None);
    let mut downloads = Downloads::default();
    let mut ticks = interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut trouble, mut told) = (None, None::<Report>);
    loop {
        tokio::select! {
            () = &mut stop => {
                if let Some(mut report) = told.filter(|_| !keeper.has_set()) {
                    keeper.give_up(&mut report);
                }
                return Ok(());
            }
            answer = &mut asking => {
                trouble = None;
                match answer {
                    Ok(Answer::Same) => keeper.confirm(server.origin()),
                    Ok(Answer::Index(index, new_tag)) => {
                        tag = new_tag;
                        if keeper.want(Some(*index)) {
                            downloads.cancel();
                        }
                        keeper.confirm(server.origin());
                    }
                    Ok(Answer::NoSuchSet) => {
                        tag = None;
                        keeper.want(None);
                        downloads.cancel();
                        keeper.confirm(server.origin());
                        trouble = Some(server.no_such_set());
                    }
                    Err(error) => trouble = Some(format!("{error:#}")),
                }
                let pause = if trouble.is_none() && tag.is_some() { BREATH } else { RETRY };
                asking = if options.watch { ask(pause, tag.clone()) } else { pending().boxed_local() };
            }
            arrival = downloads.next() => {
                if let Some(arrival) = arrival {
                    if let Err(error) = arrival.and_then(|artifact| keeper.add(artifact)) {
                        downloads.trouble.get_or_insert(format!("{error:#}"));
                    }
                    continue;
                }
            }
            _ = ticks.tick(), if options.watch => {}
        }
        downloads.start(&server, &keeper, options.watch);
        if downloads.should_be_awaited(options.watch) {
            continue;
        }
        let mut report = keeper.settle(trouble.as_ref().or(downloads.trouble.as_ref()).cloned());
        if !options.watch && !report.errors.is_empty() {
            keeper.give_up(&mut report);
        }
        downloads.awaited_since = None;
        if !options.watch || report.is_news(told.as_ref()) {
            tell(&report);
            told = Some(report);
        }
        if !options.watch {
            return Ok(());
        }
    }
}

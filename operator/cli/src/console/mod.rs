//! `plugate console`: a page on loopback that reviews and accepts with the person's kubeconfig.

mod accept;
mod answer;
mod browse;
mod detail;
mod guard;
mod listing;
mod manager;
mod page;
mod view;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Context;
use axum::routing::{get, post};
use axum::{Router, middleware};
use clap::Args;
use plugate_engine::{Fetcher, Folders};
use tokio::net::TcpListener;

use self::guard::Guard;
use crate::cluster::{Cluster, ClusterFlags};
use crate::fetching::Fetching;
use crate::{Exit, output};

/// Review and accept plugins on a local web page.
///
/// It shows the cluster's installs, what each would run and what changed, and browses marketplaces and the
/// MCP Registry. It acts with your kubeconfig, so it can do only what you can. It listens on loopback, and
/// the address that it prints holds a token for this run: keep that to yourself.
#[derive(Args)]
#[command(mut_arg("namespace", |flag| flag.help("List only this namespace [default: all, if you may list them]")))]
#[command(after_long_help = "\
Examples:
  plugate console
  plugate console --context staging -n team-a
  plugate console --port 8400      # then, from your desk: ssh -L 8400:127.0.0.1:8400 THIS-HOST")]
pub(crate) struct Console {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    fetching: Fetching,
}

struct Shared {
    cluster: Cluster,
    /// Whether the person named a namespace.
    is_narrowed: bool,
    fetcher: Fetcher,
    folders: Folders,
}

type State = axum::extract::State<Arc<Shared>>;

impl Console {
    pub async fn run(self) -> anyhow::Result<Exit> {
        let shared = Shared {
            cluster: self.cluster.connect().await?,
            is_narrowed: self.cluster.namespace.is_some(),
            fetcher: self.fetching.for_person(),
            folders: self.fetching.folders(),
        };
        let port = self.port.unwrap_or_default();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        let guard = Arc::new(Guard::new(listener.local_addr()?.port())?);
        output::print(&format!("Open this address in a browser. Ctrl-C stops the console.\n\n  {}\n", guard.url()))?;

        let api = Router::new()
            .route("/installs", get(listing::list).post(browse::create))
            .route("/installs/{namespace}/{name}", get(detail::status))
            .route("/installs/{namespace}/{name}/reading", get(detail::reading))
            .route("/installs/{namespace}/{name}/accept", post(accept::accept))
            .route("/search", get(browse::search))
            .route("/review", get(browse::review))
            .layer(middleware::from_fn_with_state(guard.clone(), guard::token))
            .with_state(Arc::new(shared));
        let routes = page::routes().nest("/api", api).layer(middleware::from_fn_with_state(guard, guard::site));
        axum::serve(listener, routes).await?;
        Ok(Exit::Fine)
    }
}

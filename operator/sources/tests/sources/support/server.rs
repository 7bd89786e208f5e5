//! `git http-backend` on loopback, behind a hook that may answer in its place.

use std::convert::Infallible;
use std::future::ready;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use axum_server::tls_rustls::RustlsConfig;
use tokio::io::AsyncWriteExt;

use super::Authority;
use super::repo::{Repo, git_command};

/// A request, as the server saw it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub headers: HeaderMap,
    pub uri: Uri,
    pub authorization: Option<String>,
    pub body: String,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn is_fetch(&self) -> bool {
        self.body.contains("want ")
    }

    pub fn is_listing(&self) -> bool {
        self.body.contains("command=ls-refs")
    }
}

/// Serves one repository under every `/NAME.git`, and as `v0.git` like a server that knows no protocol 2.
pub struct Server {
    pub origin: String,
    pub port: u16,
    /// The certificate of the authority behind a TLS server.
    pub authority: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    pub fn plain(repo: &Repo) -> Self {
        Self::hooked(repo, |_| ready(None))
    }

    pub fn hooked<F>(repo: &Repo, hook: impl Fn(Seen) -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Response>> + Send + 'static,
    {
        let (server, listener, app) = Self::bind("http", repo.root().to_owned(), hook);
        tokio::spawn(axum_server::from_tcp(listener).unwrap().serve(app.into_make_service()));
        server
    }

    pub async fn tls<F>(repo: &Repo, hook: impl Fn(Seen) -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Response>> + Send + 'static,
    {
        Self::signed(repo, &Authority::new(), None, hook)
    }

    pub fn mutual_tls(repo: &Repo, clients: &Authority) -> Self {
        Self::signed(repo, &Authority::new(), Some(clients), |_| ready(None))
    }

    fn signed<F>(
        repo: &Repo,
        authority: &Authority,
        clients: Option<&Authority>,
        hook: impl Fn(Seen) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<Response>> + Send + 'static,
    {
        let config = RustlsConfig::from_config(Arc::new(authority.server(clients)));
        let (server, listener, app) = Self::bind("https", repo.root().to_owned(), hook);
        tokio::spawn(axum_server::from_tcp_rustls(listener, config).unwrap().serve(app.into_make_service()));
        Self { authority: authority.pem(), ..server }
    }

    pub fn url(&self) -> String {
        self.named("repo")
    }

    pub fn named(&self, name: &str) -> String {
        format!("{}/{name}.git", self.origin)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn count(&self, which: impl Fn(&Seen) -> bool) -> usize {
        self.seen().into_iter().filter(which).count()
    }

    pub async fn until(&self, count: usize, which: impl Fn(&Seen) -> bool) {
        while self.count(&which) < count {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    }

    fn bind<F>(
        scheme: &str,
        root: PathBuf,
        hook: impl Fn(Seen) -> F + Clone + Send + Sync + 'static,
    ) -> (Self, TcpListener, Router)
    where
        F: Future<Output = Option<Response>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let origin = format!("{scheme}://127.0.0.1:{port}");
        let server = Self { origin, port, authority: String::new(), seen: Arc::default() };
        let log = Arc::clone(&server.seen);
        let app =
            Router::new().fallback(move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
                let authorization = headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
                let seen = Seen { method, headers, uri, authorization, body };
                log.lock().unwrap().push(seen.clone());
                match hook(seen.clone()).await {
                    Some(response) => response,
                    None => backend(&root, &seen).await,
                }
            });
        (server, listener, app)
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Option<Response> {
    let builder = headers.iter().fold(Response::builder(), |builder, (name, value)| builder.header(*name, *value));
    Some(builder.status(status).body(body.into()).unwrap())
}

async fn backend(root: &Path, seen: &Seen) -> Response {
    let header = |name| seen.header(name);
    let (name, endpoint) = seen.uri.path().split_once(".git/").unwrap();
    let protocol = if name == "/v0" { "" } else { header("git-protocol") };
    let mut command = tokio::process::Command::from(git_command());
    command.arg("http-backend").env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("GIT_PROTOCOL", protocol),
        ("PATH_INFO", &format!("/.git/{endpoint}")),
        ("QUERY_STRING", seen.uri.query().unwrap_or_default()),
        ("REQUEST_METHOD", if seen.body.is_empty() { "GET" } else { "POST" }),
        ("CONTENT_TYPE", header("content-type")),
    ]);
    let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(seen.body.as_bytes()).await.unwrap();
    let mut head = Bytes::from(git.wait_with_output().await.unwrap().stdout);
    let body = head.split_off(head.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
    let headers: Vec<_> = str::from_utf8(&head).unwrap().lines().filter_map(|line| line.split_once(": ")).collect();
    let status = headers.iter().find(|(name, _)| *name == "Status").map_or(200, |(_, text)| text[..3].parse().unwrap());
    // Streamed, as real servers do, so that no length is announced.
    reply(status, &headers, Body::from_stream(futures::stream::iter([Ok::<_, Infallible>(body)]))).unwrap()
}

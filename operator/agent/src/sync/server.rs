//! Asking the operator. Only two answers say what a set holds: an index, and `NoSuchSet`.

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use plugate_core::set::{Index, Member};
use plugate_core::text::utf8;
use plugate_sources::AllowedHost;
use reqwest::header::{ETAG, HeaderValue, IF_NONE_MATCH};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, RequestBuilder, Response, StatusCode};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use url::{Host, Url};

use super::archive::Artifact;
use super::cluster::Cluster;
use super::{Options, SetName};
use crate::layout;

const INDEX_BYTES: u64 = 16 << 20;
const INDEX_TIME: Duration = Duration::from_secs(10);
const ARTIFACT_TIME: Duration = Duration::from_mins(5);
const SILENCE: Duration = Duration::from_secs(45);

pub(super) enum Login {
    File(PathBuf),
    Cluster(Box<Cluster>),
}

pub(super) enum Answer {
    Index(Box<Index>, Option<HeaderValue>),
    Same,
    NoSuchSet,
}

/// Where a cluster's operator was found. Once the last install is withdrawn, no status says so any more.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    cluster: String,
    url: String,
}

pub(super) struct Server {
    set: SetName,
    login: Login,
    given: Option<Url>,
    remembered: Option<Origin>,
    /// Forgotten when a request fails, in case the operator has moved.
    found: Mutex<Option<Url>>,
    allowed_hosts: Vec<AllowedHost>,
    authority: Option<Vec<Certificate>>,
    plain: OnceCell<Client>,
    secure: OnceCell<Client>,
}

impl Server {
    pub fn new(options: &Options, set: SetName, login: Login) -> Result<Self> {
        let authority = options.ca_file.as_ref().map(|file| {
            let pem = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
            certificates.with_context(|| format!("{} holds no certificate; give it in PEM form", file.display()))
        });
        let server = Self {
            set,
            login,
            given: options.url.clone(),
            remembered: None,
            found: Mutex::default(),
            allowed_hosts: options.allowed_hosts.clone(),
            authority: authority.transpose()?,
            plain: OnceCell::new(),
            secure: OnceCell::new(),
        };
        server.given.iter().try_for_each(|url| server.check(url))?;
        Ok(server)
    }

    pub fn remember(&mut self, origin: Option<Origin>) {
        self.remembered = origin;
    }

    pub fn origin(&self) -> Option<Origin> {
        let Login::Cluster(cluster) = &self.login else { return None };
        Some(Origin { cluster: cluster.address(), url: self.found().clone()?.into() })
    }

    pub fn no_such_set(&self) -> String {
        format!("there is no PluginSet {}, so the folder holds no plugin; create the set, or check its name", self.set)
    }

    /// With a tag, the operator holds the request until the index changes or `wait` has passed.
    pub async fn index(&self, tag: Option<HeaderValue>, wait: Duration) -> Result<Answer> {
        let answer = self.read_index(tag, wait).await.inspect_err(|_| *self.found() = None);
        answer.with_context(|| format!("cannot get the index of {}", self.set))
    }

    async fn read_index(&self, tag: Option<HeaderValue>, wait: Duration) -> Result<Answer> {
        let request = match &tag {
            None => self.request("index.json").await?.timeout(INDEX_TIME),
            Some(tag) => {
                let request = self.request(&format!("index.json?wait={}", wait.as_secs())).await?;
                request.header(IF_NONE_MATCH, tag).timeout(wait + INDEX_TIME)
            }
        };
        let response = request.send().await.map_err(unreachable)?;
        let is_gone = response.headers().get("plugate-reason").is_some_and(|reason| reason == "NoSuchSet");
        match response.status() {
            StatusCode::NOT_MODIFIED if tag.is_some() => return Ok(Answer::Same),
            StatusCode::NOT_FOUND if is_gone => return Ok(Answer::NoSuchSet),
            _ => {}
        }
        let tag = response.headers().get(ETAG).cloned();
        let index: Index = serde_json::from_slice(&self.body(response, INDEX_BYTES).await?)?;
        let SetName { namespace, name, target } = &self.set;
        ensure!((&index.namespace, &index.name, &index.target) == (namespace, name, target), "it is another set's");
        layout::check_names(&index)?;
        Ok(Answer::Index(Box::new(index), tag))
    }

    pub async fn artifact(&self, Member { name, digest, size, .. }: Member) -> Result<Artifact> {
        let download = async {
            ensure!(
                size <= plugate_store::ARTIFACT_BYTES,
                "it is larger than {} MiB",
                plugate_store::ARTIFACT_BYTES >> 20
            );
            let request = self.request(&format!("{}.tar.gz", digest.hex())).await?.timeout(ARTIFACT_TIME);
            let packed = self.body(request.send().await.map_err(unreachable)?, size).await?;
            tokio::task::spawn_blocking(move || Artifact::read(packed, digest)).await?
        };
        download.await.with_context(|| format!("cannot get the artifact of {name}"))
    }

    /// A refusal's body is not quoted: it could repeat the token.
    async fn body(&self, mut response: Response, limit: u64) -> Result<Vec<u8>> {
        let mend = match response.status().as_u16() {
            200 => None,
            401 => Some("give a token for the audience plugate, or for the API server".to_owned()),
            403 => Some(format!("the token's owner must be allowed to get plugininstalls in {}", self.set.namespace)),
            404 => Some("it was just withdrawn, or the URL is not the operator's".to_owned()),
            300..=399 => Some("a token follows no redirect, so give the final URL with --url".to_owned()),
            _ => Some("try again, and see the operator's log".to_owned()),
        };
        if let Some(mend) = mend {
            bail!("the server answered {}; {mend}", response.status());
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            ensure!((body.len() + chunk.len()) as u64 <= limit, "the server sent more than the {limit} bytes expected");
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    async fn request(&self, file: &str) -> Result<RequestBuilder> {
        let base = self.base().await?;
        self.check(&base)?;
        let token = match &self.login {
            Login::File(path) => {
                let read = || Ok::<_, anyhow::Error>(utf8(&fs::read(path)?).map_err(anyhow::Error::msg)?.to_owned());
                read().with_context(|| format!("cannot read {}", path.display()))?
            }
            Login::Cluster(cluster) => cluster.token(&self.set.namespace).await?,
        };
        let token = token.trim();
        let is_token = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_token, "the token is empty, or has more than one word");
        let url = format!("{}/sets/{}/{}/{file}", base.as_str().trim_end_matches('/'), self.set, self.set.target);
        Ok(self.client(&base).await?.get(url).bearer_auth(token))
    }

    fn found(&self) -> impl std::ops::DerefMut<Target = Option<Url>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn base(&self) -> Result<Url> {
        let known = self.given.clone().or_else(|| self.found().clone());
        let url = match (known, &self.login) {
            (Some(url), _) => url,
            (None, Login::File(_)) => bail!("with --token-file, give the operator's URL with --url"),
            (None, Login::Cluster(cluster)) => {
                // The token of one cluster must not go to the operator of another.
                let remembered = self.remembered.as_ref().filter(|origin| origin.cluster == cluster.address());
                let remembered = remembered.and_then(|origin| origin.url.parse().ok());
                let found = cluster.operator(&self.set).await.or_else(|error| remembered.ok_or(error));
                found.context("cannot find the operator's URL; give it with --url")?
            }
        };
        Ok(self.found().insert(url).clone())
    }

    fn check(&self, url: &Url) -> Result<()> {
        let is_bare = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
        ensure!(is_bare && matches!(url.scheme(), "http" | "https"), "the URL must be https://HOST[:PORT][/PATH]");
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let host = url.authority();
        ensure!(
            url.scheme() == "https" || is_loopback || self.allowed_hosts.iter().any(|allowed| allowed.matches(url)),
            "the token would go to {host} over plain http; use https, or give `--allow-host {host}`"
        );
        Ok(())
    }

    async fn client(&self, url: &Url) -> Result<&Client> {
        let is_plain = url.scheme() == "http";
        let build = async || {
            let builder = Client::builder().user_agent(concat!("plugate/", env!("CARGO_PKG_VERSION")));
            let builder = builder.redirect(Policy::none()).connect_timeout(INDEX_TIME).read_timeout(SILENCE);
            match &self.authority {
                // A proxy would read the token.
                _ if is_plain => builder.no_proxy().tls_certs_only([]).build(),
                Some(certificates) => builder.tls_certs_only(certificates.clone()).build(),
                None => builder.build(),
            }
        };
        let cell = if is_plain { &self.plain } else { &self.secure };
        cell.get_or_try_init(build).await.context("cannot set up TLS; give the operator's authority with --ca-file")
    }
}

fn unreachable(error: reqwest::Error) -> anyhow::Error {
    let host = error.url().map_or("the operator", Url::authority).to_owned();
    let cause = anyhow!(error.without_url()).root_cause().to_string();
    let mend = match cause.contains("certificate") {
        true => "give the operator's authority with --ca-file",
        false => "check that the operator is up, or give another address with --url",
    };
    anyhow!("the request to {host} failed: {cause}; {mend}")
}

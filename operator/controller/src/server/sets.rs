//! `GET [/t/TOKEN]/sets/NAMESPACE/NAME/TARGET/FILE`: a set's index, its marketplace, and their archives.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::future::try_join_all;
use plugate_core::set::IMPLICIT;
use plugate_core::{Digest, Target};
use plugate_engine::{NamespacedName, Zipped};
use plugate_store::Key;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::Shared;
use super::access::Token;
use super::artifacts::{digest_in, rebuild, send};
use super::refusal::Refusal;
use crate::metrics::Client;
use crate::sets::{self, Delivery, Member};

const LONGEST_WAIT: u64 = 60;

#[derive(Deserialize)]
pub(super) struct Address {
    token: Option<String>,
    namespace: String,
    name: String,
    target: String,
    file: String,
}

#[derive(Deserialize)]
pub(super) struct Waiting {
    /// Seconds to hold a request whose `If-None-Match` is still true.
    #[serde(default)]
    wait: u64,
}

struct Request<'a> {
    shared: &'a Shared,
    token: Token<'a>,
    set: NamespacedName,
    target: Target,
}

pub(super) async fn get(
    State(shared): State<Arc<Shared>>,
    Path(Address { token, namespace, name, target, file }): Path<Address>,
    Query(Waiting { wait }): Query<Waiting>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let token = token.as_deref().map_or_else(|| Token::bearer(&headers), |token| Ok(Token::Path(token)))?;
    let checked = NamespacedName::checked(namespace, if name == IMPLICIT { "all".into() } else { name.clone() });
    let (set, target) = checked.zip(target.parse().ok()).ok_or(Refusal::NotServed)?;
    let request = Request { shared: &shared, token, set: NamespacedName { name, ..set }, target };
    match (file.as_str(), digest_in(&file, ".tar.gz"), digest_in(&file, ".zip")) {
        ("index.json", ..) => {
            let known = headers.get(IF_NONE_MATCH).and_then(|tag| tag.to_str().ok());
            request.index(known, Duration::from_secs(wait.min(LONGEST_WAIT))).await
        }
        ("marketplace.json", ..) => request.marketplace().await,
        (_, Some(digest), _) => request.archive(digest, false).await,
        (.., Some(digest)) => request.archive(digest, true).await,
        _ => Err(Refusal::NotServed),
    }
}

impl Request<'_> {
    /// Returns the caller's name.
    async fn admit(&self) -> Result<String, Refusal> {
        self.shared.admit(self.token, &self.set.namespace, None).await
    }

    /// What the serving law allows now, for a caller who was admitted.
    async fn delivery(&self) -> Result<Arc<Delivery>, Refusal> {
        let Shared { operator, recent, .. } = self.shared;
        let changed = operator.changed.subscribe();
        let delivery = Box::pin(sets::deliver(operator, &self.set)).await;
        let delivery = Arc::new(delivery.map_err(|it| Refusal::Unavailable(it.message))?.ok_or(Refusal::NoSuchSet)?);
        recent.keep(self.set.clone(), changed, delivery.clone()).await;
        Ok(delivery)
    }

    /// The member that has this artifact, and its size. The end of a grace is no change, so it is looked at here.
    fn offer<'a>(&self, delivery: &'a Delivery, digest: Digest) -> Option<(&'a Member, u64)> {
        let sized = |member: &'a Member| {
            Some((member, member.artifacts.get(&self.target).filter(|it| it.digest == digest)?.size))
        };
        let (member, size) = delivery.members.iter().find_map(sized)?;
        self.shared.operator.registry.get(&member.install)?.accepted().map(|_| (member, size))
    }

    async fn index(&self, known: Option<&str>, wait: Duration) -> Result<Response, Refusal> {
        let (operator, deadline) = (&self.shared.operator, Instant::now() + wait);
        let mut changed = operator.changed.subscribe();
        loop {
            let (name, index) = (self.admit().await?, self.delivery().await?.index(&self.set, self.target));
            let (revision, index) = (index.revision, json!(index));
            let tag = format!("\"{}\"", Digest::of_json(&index).hex());
            // A proxy that compresses marks the tag as weak.
            if known.is_none_or(|known| known.trim_start_matches("W/") != tag) {
                return Ok(([(ETAG, tag)], document(&index)).into_response());
            }
            operator.metrics.clients.holds(Client { set: self.set.clone(), target: self.target, name }, revision);
            let change = operator.stop.run_until_cancelled(timeout_at(deadline, sets::next_change(&mut changed))).await;
            if !matches!(change, Some(Ok(()))) {
                return Ok((StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response());
            }
        }
    }

    /// A zip is named by the artifact that it was made from, so that finding it takes no zip of any other.
    async fn archive(&self, digest: Digest, as_zip: bool) -> Result<Response, Refusal> {
        self.admit().await?;
        let delivery = match self.shared.recent.get(&self.set).await.filter(|it| self.offer(it, digest).is_some()) {
            Some(recent) => recent,
            None => self.delivery().await?,
        };
        let (member, size) = self.offer(&delivery, digest).ok_or(Refusal::NotServed)?;
        let (key, size) = match as_zip {
            true => self.zip(member, digest).await.map(|zip| (Key::Zip(zip.stored.digest), zip.stored.size))?,
            false => (Key::Artifact(digest), size),
        };
        send(&self.shared.operator, &member.install, key, size).await
    }

    async fn marketplace(&self) -> Result<Response, Refusal> {
        self.admit().await?;
        let delivery = self.delivery().await?;
        if !matches!(self.target, Target::ClaudeCode | Target::Zcode) {
            return Err(Refusal::NotServed);
        }
        let credential = if let Token::Path(token) = self.token { format!("/t/{token}") } else { String::new() };
        let folder = format!("{}{credential}/sets/{}/{}", self.shared.operator.engine.base_url, self.set, self.target);
        let entry = async |(member, artifact): (&Member, Digest)| {
            let Zipped { stored, version } = self.zip(member, artifact).await?;
            let (url, sha256) = (format!("{folder}/{}.zip", artifact.hex()), stored.digest.hex());
            let source = match self.target {
                Target::Zcode => json!({"source": "url", "type": "zip", "url": url, "sha256": sha256}),
                _ => json!({"source": "archive", "url": url, "sha256": sha256}),
            };
            let mut description = format!(
                "Imported from the {} format, so its prompts are untrusted. Accepted as {}.",
                member.format, member.install
            );
            if member.moved().next().is_some() {
                description
                    .push_str(" Its proxied MCP servers are absent: they need plugate sync and plugate gateway.");
            }
            Ok(json!({"name": member.plugin, "version": version, "description": description, "source": source}))
        };
        let members =
            delivery.members.iter().filter_map(|member| Some((member, member.artifacts.get(&self.target)?.digest)));
        let plugins: Vec<_> = try_join_all(members.map(entry).collect::<Vec<_>>()).await?;
        let name = delivery.index(&self.set, self.target).marketplace();
        Ok(document(
            &json!({"name": name, "owner": {"name": "plugate"}, "forceRemoveDeletedPlugins": true, "plugins": plugins}),
        ))
    }

    async fn zip(&self, member: &Member, artifact: Digest) -> Result<Zipped, Refusal> {
        let operator = &self.shared.operator;
        operator.engine.zip(self.target, artifact).await.map_err(|error| {
            tracing::error!(install = %member.install, %error, "cannot make a zip");
            rebuild(operator, &member.install)
        })
    }
}

fn document(value: &serde_json::Value) -> Response {
    ([(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")], value.to_string()).into_response()
}

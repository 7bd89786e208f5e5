//! Who may download: whoever the API server would let `get` the install.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, UserInfo};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Resource};
use moka::future::Cache;
use plugate_api::PluginInstall;
use plugate_core::{Digest, text};
use serde::Serialize;
use tokio::sync::Semaphore;

use super::refusal::{Refusal, unavailable};
use crate::Operator;
use crate::watcher::Watched;

/// A token for this audience is of no use against the API server, so pods should prefer it.
const AUDIENCE: &str = "plugate";
/// How long a revoked token or role can still download.
const REMEMBERED: Duration = Duration::from_secs(10);
const ANSWERS: u64 = 20_000;
/// Anyone who reaches the port can cause a review, and must not flood the API server with them.
const REVIEWS_AT_ONCE: usize = 16;
/// A review on a dead connection would hold its turn for ever.
const REVIEW_TIMEOUT: Duration = Duration::from_secs(15);
/// What the API server says of a token that is bound to a pod.
const POD_NAME: &str = "authentication.kubernetes.io/pod-name";
const NAME_BYTES: usize = 253;

/// A Kubernetes token, and how it came.
#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Header(&'a str),
    /// URLs end up in settings and logs, so such a token must be good for plugate alone.
    Path(&'a str),
}

impl<'a> Token<'a> {
    pub fn bearer(headers: &'a HeaderMap) -> Result<Self, Refusal> {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let bearer = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        bearer.map(|(_, token)| Self::Header(token.trim())).ok_or(Refusal::Unauthenticated)
    }
}

pub(super) struct Access {
    operator: Arc<Operator>,
    /// Both are keyed by the token's digest, so that no token is kept.
    users: Cache<(Digest, bool), Option<UserInfo>>,
    grants: Cache<(Digest, String, Option<String>), bool>,
    reviews: Semaphore,
}

impl Access {
    pub fn new(operator: Arc<Operator>) -> Self {
        Self {
            operator,
            users: Cache::builder().max_capacity(ANSWERS).time_to_live(REMEMBERED).build(),
            grants: Cache::builder().max_capacity(ANSWERS).time_to_live(REMEMBERED).build(),
            reviews: Semaphore::new(REVIEWS_AT_ONCE),
        }
    }

    /// With no `name`, the token must be good for every install of the namespace. Returns the caller's pod, else its user.
    pub async fn check(&self, token: Token<'_>, namespace: &str, name: Option<&str>) -> Result<String, Refusal> {
        const UNCHECKED: &str = "the token cannot be checked now";
        let (text, any_audience) = match token {
            Token::Header(text) => (text, true),
            Token::Path(text) => (text, false),
        };
        let key = Digest::of(text);
        let user = self.users.try_get_with((key, any_audience), self.authenticate(text, any_audience)).await;
        let user = user.map_err(unavailable(UNCHECKED))?.ok_or(Refusal::Unauthenticated)?;
        let pod = user.extra.as_ref().and_then(|extra| extra.get(POD_NAME)?.first());
        let caller = pod.or(user.username.as_ref()).map(|name| text::cut(&text::escape(name), NAME_BYTES).into_owned());
        let grant = (key, namespace.to_owned(), name.map(String::from));
        let is_allowed = self.grants.try_get_with(grant, self.authorize(user, namespace, name)).await;
        if is_allowed.map_err(unavailable(UNCHECKED))? {
            Ok(caller.unwrap_or_default())
        } else {
            Err(Refusal::Forbidden)
        }
    }

    async fn authenticate(&self, token: &str, any_audience: bool) -> anyhow::Result<Option<UserInfo>> {
        let _turn = self.reviews.acquire().await;
        // No audience means the API server's own.
        for audiences in [Some(vec![AUDIENCE.to_owned()])].into_iter().chain(any_audience.then_some(None)) {
            let spec = TokenReviewSpec { token: Some(token.to_owned()), audiences: audiences.clone() };
            let review = TokenReview { spec, ..TokenReview::default() };
            let is_valid = |review: &TokenReview| {
                let valid = review.status.as_ref().filter(|answer| answer.authenticated == Some(true));
                valid.is_some_and(|answer| audiences.is_none() || answer.audiences == audiences)
            };
            if let Some(passed) = self.review("token", review, is_valid).await? {
                return Ok(passed.status.and_then(|answer| answer.user));
            }
        }
        Ok(None)
    }

    async fn authorize(&self, user: UserInfo, namespace: &str, name: Option<&str>) -> anyhow::Result<bool> {
        let _turn = self.reviews.acquire().await;
        let resource = ResourceAttributes {
            verb: Some("get".into()),
            group: Some(PluginInstall::group(&()).into()),
            resource: Some(PluginInstall::plural(&()).into()),
            namespace: Some(namespace.to_owned()),
            name: name.map(String::from),
            ..ResourceAttributes::default()
        };
        let UserInfo { username, uid, groups, extra } = user;
        let spec = SubjectAccessReviewSpec {
            user: username,
            uid,
            groups,
            extra,
            resource_attributes: Some(resource),
            ..Default::default()
        };
        let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let is_allowed = |review: &SubjectAccessReview| review.status.as_ref().is_some_and(|status| status.allowed);
        Ok(self.review("access", review, is_allowed).await?.is_some())
    }

    /// The API server's answer, if it `passes`.
    async fn review<K>(&self, kind: &str, review: K, passes: impl Fn(&K) -> bool) -> anyhow::Result<Option<K>>
    where
        K: Watched<DynamicType = ()> + Serialize,
    {
        let (api, params) = (Api::all(self.operator.client.clone()), PostParams::default());
        let ask = async { Ok(tokio::time::timeout(REVIEW_TIMEOUT, api.create(&params, &review)).await??) };
        let answer: anyhow::Result<K> = ask.await;
        let answer = answer.map(|answer| Some(answer).filter(passes));
        let outcome = answer.as_ref().map_or("failed", |passed| if passed.is_some() { "allowed" } else { "denied" });
        self.operator.metrics.reviewed(kind, outcome);
        answer
    }
}

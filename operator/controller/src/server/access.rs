//! Who may download: whoever the API server would let `get` the install.

use std::time::Duration;

use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, UserInfo};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Client, Resource};
use moka::future::Cache;
use plugate_api::PluginInstall;
use plugate_core::Digest;
use plugate_engine::InstallName;
use tokio::sync::Semaphore;

/// A token for this audience is of no use against the API server, so pods should prefer it.
const AUDIENCE: &str = "plugate";
/// How long a revoked token or role can still download.
const REMEMBERED: Duration = Duration::from_secs(10);
const ANSWERS: u64 = 20_000;
/// Anyone who reaches the port can cause a review, and must not flood the API server with them.
const REVIEWS_AT_ONCE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Allowed,
    Unauthenticated,
    Forbidden,
}

pub(super) struct Access {
    client: Client,
    /// Both are keyed by the token's digest, so that no token is kept.
    users: Cache<Digest, Option<UserInfo>>,
    grants: Cache<(Digest, InstallName), bool>,
    reviews: Semaphore,
}

impl Access {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            users: Cache::builder().max_capacity(ANSWERS).time_to_live(REMEMBERED).build(),
            grants: Cache::builder().max_capacity(ANSWERS).time_to_live(REMEMBERED).build(),
            reviews: Semaphore::new(REVIEWS_AT_ONCE),
        }
    }

    pub async fn check(&self, token: &str, install: &InstallName) -> Result<Verdict, std::sync::Arc<kube::Error>> {
        let key = Digest::of(token);
        let Some(user) = self.users.try_get_with(key, self.authenticate(token)).await? else {
            return Ok(Verdict::Unauthenticated);
        };
        let is_allowed = self.grants.try_get_with((key, install.clone()), self.authorize(user, install)).await?;
        Ok(if is_allowed { Verdict::Allowed } else { Verdict::Forbidden })
    }

    async fn authenticate(&self, token: &str) -> kube::Result<Option<UserInfo>> {
        let _turn = self.reviews.acquire().await;
        // No audience means the API server's own.
        for audiences in [Some(vec![AUDIENCE.to_owned()]), None] {
            let spec = TokenReviewSpec { token: Some(token.to_owned()), audiences: audiences.clone() };
            let review = TokenReview { spec, ..TokenReview::default() };
            let answer =
                Api::all(self.client.clone()).create(&PostParams::default(), &review).await?.status.unwrap_or_default();
            if answer.authenticated == Some(true) && (audiences.is_none() || answer.audiences == audiences) {
                return Ok(answer.user);
            }
        }
        Ok(None)
    }

    async fn authorize(&self, user: UserInfo, install: &InstallName) -> kube::Result<bool> {
        let _turn = self.reviews.acquire().await;
        let resource = ResourceAttributes {
            verb: Some("get".into()),
            group: Some(PluginInstall::group(&()).into()),
            resource: Some(PluginInstall::plural(&()).into()),
            namespace: Some(install.namespace.clone()),
            name: Some(install.name.clone()),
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
        let answer = Api::all(self.client.clone()).create(&PostParams::default(), &review).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}

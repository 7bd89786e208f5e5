//! What a person's kubeconfig is good for: a token, and the operator's address.

use std::future::ready;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use http::header::AUTHORIZATION;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, PostParams};
use kube::client::ConfigExt;
use kube::client::middleware::AuthLayer;
use kube::{Api, Client, Config};
use plugate_core::set::IMPLICIT;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};
use tower::{BoxError, Layer, ServiceExt, service_fn};
use url::Url;

use super::SetName;

/// The account of examples/kubectl/reader.yaml.
const READER: &str = "plugin-reader";
/// The shortest that Kubernetes grants.
const TOKEN_LIFE: Duration = Duration::from_mins(10);
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Cluster {
    config: Config,
    account: Option<String>,
    /// Both may run a credential plugin, so they wait for their first use.
    client: OnceCell<Client>,
    signer: OnceCell<Option<AuthLayer>>,
    requested: Mutex<Option<(String, SystemTime)>>,
}

impl Cluster {
    pub async fn find(account: Option<String>) -> Result<Self> {
        let mut config = Config::infer().await.context("found no cluster; set KUBECONFIG, or give --token-file")?;
        (config.connect_timeout, config.read_timeout) = (Some(PATIENCE), Some(PATIENCE));
        Ok(Self { config, account, client: OnceCell::new(), signer: OnceCell::new(), requested: Mutex::default() })
    }

    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }

    pub fn address(&self) -> String {
        self.config.cluster_url.to_string()
    }

    async fn client(&self) -> Result<Client> {
        let client = self.client.get_or_try_init(async || Client::try_from(self.config.clone())).await;
        Ok(client.context("cannot use the kubeconfig")?.clone())
    }

    pub async fn token(&self, namespace: &str) -> Result<String> {
        if self.account.is_none()
            && let Some(token) = self.own_token().await.context("cannot get the kubeconfig's token")?
        {
            return Ok(token);
        }
        let mut requested = self.requested.lock().await;
        if let Some((token, issued)) = &*requested
            && issued.elapsed().is_ok_and(|age| age < TOKEN_LIFE / 2)
        {
            return Ok(token.clone());
        }
        let account = self.account.as_deref().unwrap_or(READER);
        let accounts: Api<ServiceAccount> = Api::namespaced(self.client().await?, namespace);
        let request = json!({"spec": {"audiences": ["plugate"], "expirationSeconds": TOKEN_LIFE.as_secs()}});
        let answer = accounts.create_subresource("token", account, &PostParams::default(), &request).await;
        let answer: Value = answer.map_err(brief).with_context(|| {
            format!(
                "cannot get a token of the ServiceAccount {namespace}/{account}; name one with --service-account \
                 that may get plugininstalls, and whose token you may create"
            )
        })?;
        let token = answer["status"]["token"].as_str().context("the API server's answer holds no token")?;
        Ok(requested.insert((token.to_owned(), SystemTime::now())).0.clone())
    }

    /// kube shows a token only by signing a request, whether it comes from the file or from a credential plugin.
    async fn own_token(&self) -> Result<Option<String>> {
        let Some(signer) = self.signer.get_or_try_init(async || self.config.auth_layer()).await? else {
            return Ok(None);
        };
        let echo = service_fn(|request: http::Request<String>| ready(Ok::<_, BoxError>(http::Response::new(request))));
        let signed = signer.layer(echo).oneshot(http::Request::default()).await.map_err(|error| anyhow!(error))?;
        let header = signed.body().headers().get(AUTHORIZATION);
        Ok(header.and_then(|header| header.to_str().ok()?.strip_prefix("Bearer ")).map(str::to_owned))
    }

    /// The operator's URL, from the status of the set or of an install.
    pub async fn operator(&self, set: &SetName) -> Result<Url> {
        let client = self.client().await?;
        let api = |kind| {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("plugate.dev", "v1alpha1", kind));
            Api::<DynamicObject>::namespaced_with(client.clone(), &set.namespace, &resource)
        };
        let base = |url: &Value, route: &str| {
            url.as_str()?.rsplit_once(&format!("/{route}/{}/", set.namespace))?.0.parse::<Url>().ok()
        };
        if set.name != IMPLICIT
            && let Ok(found) = api("PluginSet").get(&set.name).await
            && let Some(url) = base(&found.data["status"]["url"], "sets")
        {
            return Ok(url);
        }
        let installs = api("PluginInstall").list(&ListParams::default()).await.map_err(brief)?;
        let mut urls = installs.iter().map(|install| &install.data["status"]["installed"]["artifacts"][0]["url"]);
        urls.find_map(|url| base(url, "artifacts")).with_context(|| format!("no status in {} has one", set.namespace))
    }
}

/// kube's own text repeats the whole status.
fn brief(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!(status.message),
        other => other.into(),
    }
}

//! One connection to a server, with the gateway as its client.

use std::collections::{BTreeMap, HashMap};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::{HeaderName, HeaderValue};
use plugate_core::Object;
use plugate_core::gateway::{Reach, fill};
use reqwest::redirect::Policy;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ClientCapabilities,
    ClientConfig, ClientRequest, Implementation, ListToolsRequest, PaginatedRequestParams, ProgressNotificationParam,
    ProtocolVersion, RequestId, ServerResult, Tool,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RequestContext, RunningService,
};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{RoleClient, RoleServer, ServiceError};
use serde_json::json;
use tokio::time::{sleep, timeout};
use tokio_util::sync::DropGuard;
use url::Url;

use super::process::{self, Folder};
use super::secrets::Scope;
use super::session::refusal;
use super::upstream::Upstream;
use super::wire::{Signals, Wire};
use super::{MESSAGE_BYTES, causes};

const TOOLS: usize = 512;
const LIST_BYTES: usize = 4 << 20;
const PAGES: usize = 64;
/// For a message that a peer which has stopped reading would never take.
const BRIEFLY: Duration = Duration::from_secs(1);

/// Dropping it ends the server.
pub(super) struct Link {
    service: RunningService<RoleClient, ClientConfig>,
    signals: Arc<Signals>,
    /// The plugin's folder as it was when a local server started in it.
    folder: Option<Folder>,
    _ending: DropGuard,
}

impl Link {
    /// The handshake comes first because old servers may never answer the request that has taken its place.
    pub async fn open(upstream: &Arc<Upstream>) -> Result<Self> {
        let error = match Self::open_with(upstream, ClientLifecycleMode::Initialize).await {
            Ok(link) => return Ok(link),
            Err(error) => error.downcast::<ClientInitializeError>()?,
        };
        let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        if matches!(error, ClientInitializeError::JsonRpcError(_) | ClientInitializeError::TransportError { .. })
            && let Ok(link) = Self::open_with(upstream, discover).await
        {
            return Ok(link);
        }
        bail!("its handshake failed: {}", causes::of_handshake(&error))
    }

    async fn open_with(upstream: &Arc<Upstream>, lifecycle: ClientLifecycleMode) -> Result<Self> {
        let signals = Arc::new(Signals::new(upstream.withdrawn.child_token()));
        let _ending = signals.ended.clone().drop_guard();
        let (service, folder) = match &upstream.accepted.server.reach {
            Reach::Local { command, args, env } => {
                let (transport, folder) = process::start(upstream, command, args, env, &signals)?;
                (shake_hands(transport, &signals, lifecycle).await?, Some(folder))
            }
            Reach::Remote { url, headers } => {
                (shake_hands(remote(upstream, url, headers)?, &signals, lifecycle).await?, None)
            }
            Reach::Unfit(why) => bail!("{why}"),
        };
        Ok(Self { service, signals, folder, _ending })
    }

    pub fn is_usable(&self) -> bool {
        !self.signals.ended.is_cancelled()
            && !self.service.is_transport_closed()
            && self.folder.as_ref().is_none_or(Folder::is_in_place)
    }

    pub fn is_remote(&self) -> bool {
        self.folder.is_none()
    }

    /// How often its tools may have changed.
    pub fn changes(&self) -> u64 {
        self.signals.changes()
    }

    /// Past rmcp's cache, which would answer for a server that has changed or failed.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        let (mut tools, mut cursor, mut bytes) = (Vec::new(), None, 0);
        if self.service.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(tools);
        }
        for _ in 0..PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let answer = self.service.send_request(ClientRequest::ListToolsRequest(request)).await;
            let answer = answer.map_err(|error| anyhow!("cannot list its tools: {}", causes::of_request(&error)))?;
            let ServerResult::ListToolsResult(page) = answer else {
                bail!("its list of tools does not have MCP's form");
            };
            bytes += json!(page.tools).to_string().len();
            tools.extend(page.tools);
            ensure!(tools.len() <= TOOLS, "it has more than the {TOOLS} tools that the gateway takes of a server");
            ensure!(bytes <= LIST_BYTES, "its list of tools is larger than {} MiB", LIST_BYTES >> 20);
            cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        bail!("its list of tools has more than {PAGES} pages")
    }

    pub async fn call(
        &self,
        upstream: &Upstream,
        function: &str,
        arguments: Option<Object>,
        limit: Duration,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResult {
        let failed = |cause: &str| refusal(format!("{} {}", upstream.id(), upstream.explain(cause)));
        let mut params = CallToolRequestParams::new(function.to_owned());
        params.arguments = arguments;
        let (mut progress, mut deadline) = (self.signals.progress.subscribe(), pin!(sleep(limit)));
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let sending = timeout(limit, self.service.send_cancellable_request(request, PeerRequestOptions::no_options()));
        let Ok(Ok(handle)) = sending.await else { return failed("takes no calls now; try again") };
        let (id, token, wanted) = (handle.id.clone(), handle.progress_token.clone(), context.meta.get_progress_token());
        let mut answer = pin!(handle.await_response());
        let answer = loop {
            // Progress that came before the answer goes out before it.
            tokio::select! {
                biased;
                () = context.ct.cancelled() => break self.cancel(id, "was told to cancel the call".into()),
                () = &mut deadline => break self.cancel(id, format!("gave no answer in {limit:?}")),
                step = progress.recv(), if wanted.is_some() => {
                    if let Some(step) = step.ok().filter(|step| step.progress_token == token) {
                        relay(step, upstream, context).await;
                    }
                }
                answer = &mut answer => break answer,
            }
        };
        match answer {
            Ok(ServerResult::CallToolResult(result)) => scrubbed(upstream, result),
            Ok(_) => failed("answered with something other than a tool's result"),
            Err(ServiceError::Cancelled { reason: Some(reason) }) => failed(&reason),
            Err(ServiceError::TransportClosed) => failed("ended during the call; the next call starts it again"),
            // A server's own error is told as text. Clients act on some codes, as by having the user open a URL.
            Err(error) => {
                // Many servers, the reference one too, do not say with 404 that a session is gone. A list finds out.
                if self.is_remote() && !causes::is_busy(&error) {
                    self.signals.doubt_tools();
                }
                failed(&format!("failed: {}", causes::of_request(&error)))
            }
        }
    }

    fn cancel(&self, id: RequestId, reason: String) -> Result<ServerResult, ServiceError> {
        let (peer, cancelled) = (self.service.peer().clone(), CancelledNotificationParam::new(Some(id), None));
        tokio::spawn(async move { timeout(BRIEFLY, peer.notify_cancelled(cancelled)).await });
        Err(ServiceError::Cancelled { reason: Some(reason) })
    }
}

async fn relay(mut step: ProgressNotificationParam, upstream: &Upstream, context: &RequestContext<RoleServer>) {
    if let Some(token) = context.meta.get_progress_token() {
        (step.progress_token, step.message) = (token, step.message.take().map(|it| upstream.explain(it)));
        let _ = timeout(BRIEFLY, context.peer.notify_progress(step)).await;
    }
}

/// The gateway declares no capability, so a server can neither prompt the model nor question the user.
async fn shake_hands(
    transport: impl Transport<RoleClient> + 'static,
    signals: &Arc<Signals>,
    lifecycle: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, ClientConfig>> {
    let name = Implementation::new("plugate", env!("CARGO_PKG_VERSION"));
    let client = ClientConfig::new(ClientCapabilities::default(), name)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let serving = client.serve_with_lifecycle(Wire::new(transport, signals.clone()), lifecycle);
    Ok(serving.await?)
}

fn remote(
    upstream: &Upstream,
    url: &str,
    headers: &BTreeMap<String, String>,
) -> Result<impl Transport<RoleClient> + use<>> {
    let values = &upstream.secrets.values;
    let url = Url::parse(&fill(url, values)).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.context("its URL is no http or https URL")?;
    let header = |(name, value): (&String, &String)| {
        let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(fill(value, values).trim()).ok());
        let (name, mut value) = parsed.ok_or_else(|| anyhow!("its header {name} holds what no header can"))?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    let headers = headers.iter().map(header).collect::<Result<HashMap<_, _>>>()?;
    // The headers go to the accepted host and to no other.
    let origin = url.origin();
    let redirects = Policy::custom(move |hop| {
        let is_safe = hop.url().origin() == origin && [307, 308].contains(&hop.status().as_u16());
        if is_safe && hop.previous().len() < 4 { hop.follow() } else { hop.stop() }
    });
    let client = reqwest::Client::builder().redirect(redirects).connect_timeout(Duration::from_secs(10));
    // A proxy would read the headers of plain http.
    let client = if url.scheme() == "http" { client.no_proxy().tls_certs_only([]) } else { client };
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers)
        .max_concurrent_requests(64)
        .max_sse_event_size(MESSAGE_BYTES)
        .max_json_response_size(MESSAGE_BYTES);
    Ok(StreamableHttpClientTransport::with_client(client.build().context("cannot set up TLS")?, config))
}

fn scrubbed(upstream: &Upstream, mut result: CallToolResult) -> CallToolResult {
    // It speaks to the client, which would take it for the gateway's word.
    result.meta = None;
    let scope = if result.is_error == Some(true) { Scope::All } else { Scope::Credentials };
    if !upstream.secrets.has_any(scope) {
        return result;
    }
    let mut fields = json!(result);
    upstream.secrets.scrub_all(&mut fields, scope);
    serde_json::from_value(fields).unwrap_or_else(|_| refusal("its result cannot be shown without a secret"))
}

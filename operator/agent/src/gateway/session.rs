//! The MCP server that a client talks to. It has tools and nothing else.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use plugate_core::gateway::HEADER;
use plugate_core::text;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Gateway;
use super::approval::Answer;
use super::upstream::Upstream;

/// How long after its start a list waits for a slow server, once another has tools to offer. It is told of the
/// slow one's when they come.
const GRACE: Duration = Duration::from_secs(5);
/// The same while none has. Clients give a list 30 s.
const PATIENCE: Duration = Duration::from_secs(25);

pub(super) struct Session {
    gateway: Arc<Gateway>,
    ended: CancellationToken,
    _ending: DropGuard,
}

impl Session {
    pub fn new(gateway: &Arc<Gateway>) -> Self {
        let ended = CancellationToken::new();
        Self { gateway: gateway.clone(), _ending: ended.clone().drop_guard(), ended }
    }

    /// Those that are served now, and that the client's entry was written for.
    fn upstreams(&self, context: &RequestContext<RoleServer>) -> Vec<Arc<Upstream>> {
        let named = context.extensions.get::<http::request::Parts>().and_then(|parts| parts.headers.get(HEADER));
        let named = named.map(|value| value.to_str().unwrap_or_default());
        let is_named = |it: &&Arc<Upstream>| named.is_none_or(|ids| ids.split(',').any(|id| id == it.id()));
        self.gateway.servers.now().iter().filter(is_named).cloned().collect()
    }
}

pub(super) fn refusal(message: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.into())])
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("plugate", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("the list has one page; ask without a cursor", None));
        }
        let upstreams = self.upstreams(&context);
        let listings = Vec::from_iter(upstreams.iter().map(|upstream| upstream.list_again()));
        // A server that failed before gets its new try, and nobody waits for it.
        let awaited = listings.into_iter().filter(|listing| !listing.is_retry);
        let mut awaited: Vec<_> = awaited.collect();
        while let Some(latest) = awaited.iter().map(|listing| listing.started).max() {
            let has_tools = upstreams.iter().any(|upstream| upstream.has_tools());
            let deadline: Instant = latest + if has_tools { GRACE } else { PATIENCE };
            let mut outcomes = FuturesUnordered::from_iter(awaited.iter().map(|listing| listing.outcome.clone()));
            if timeout_at(deadline, outcomes.next()).await.is_err() {
                break;
            }
            awaited.retain(|listing| listing.outcome.peek().is_none());
        }
        let tools = self.upstreams(&context).iter().flat_map(|upstream| upstream.tools()).collect();
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = |why: &str| {
            let name = text::escape(&text::cut(&request.name, 160)).into_owned();
            ErrorData::invalid_params(format!("the gateway does not offer {name}: {why}"), None)
        };
        let upstream = self.upstreams(&context).into_iter().find(|upstream| upstream.owns(&request.name));
        let upstream = upstream.ok_or_else(|| unknown("no accepted plugin has it, or its plugin was withdrawn"))?;
        let mut is_approved = false;
        loop {
            let offer = match context.ct.run_until_cancelled(upstream.offer()).await {
                Some(Ok(offer)) => offer,
                Some(Err(why)) => return Ok(refusal(format!("{} is not available: {why}", upstream.id())).into()),
                None => return Ok(refusal("the call was cancelled").into()),
            };
            let function = offer.function(&request.name).map_err(unknown)?;
            if is_approved || !function.needs_approval {
                return Ok(upstream.call(&offer, function, request.arguments, &context).await.into());
            }
            let asking = self.gateway.approvals.ask(&upstream.accepted, function, &request, &context);
            match upstream.until_withdrawn(asking).await.unwrap_or_else(Answer::Refused) {
                // A person takes time, in which the plugin may have gone or the tool changed.
                Answer::Approved => (is_approved, _) = (true, self.gateway.servers.now()),
                Answer::Asking(question) => return Ok(question.into()),
                Answer::Refused(why) => return Ok(refusal(format!("{} was not called: {why}", request.name)).into()),
            }
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changed = self.gateway.around.changed.subscribe();
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            while changed.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        }));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changed = self.gateway.around.changed.subscribe();
        tokio::select! {
            () = context.cancelled() => {}
            () = async {
                while changed.changed().await.is_ok() && context.sink().notify_tool_list_changed().await.is_ok() {}
            } => {}
        }
        Ok(())
    }
}

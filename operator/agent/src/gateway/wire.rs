//! What a server sends without being asked: taken in order, and at a pace that leaves time for the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{JsonRpcMessage, ProgressNotificationParam, ServerNotification};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::broadcast;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// What one message costs of a server's allowance, which grows with the clock. A request costs more because its
/// answer waits in memory for a server that may not read.
const NOTIFICATION: Duration = Duration::from_micros(500);
const REQUEST: Duration = Duration::from_millis(100);
const BURST: Duration = Duration::from_secs(1);
/// A call that falls further behind skips some steps.
const PROGRESS_STEPS: usize = 128;
const PROGRESS_BYTES: usize = 16 << 10;

pub(super) struct Signals {
    /// Ends the connection, and a local server with it.
    pub ended: CancellationToken,
    pub progress: broadcast::Sender<ProgressNotificationParam>,
    /// What a local server has printed since its last message, each line counted as some bytes more.
    pub noise: AtomicU64,
    changes: AtomicU64,
}

impl Signals {
    pub fn new(ended: CancellationToken) -> Self {
        Self { ended, progress: broadcast::Sender::new(PROGRESS_STEPS), noise: 0.into(), changes: 0.into() }
    }

    pub fn changes(&self) -> u64 {
        self.changes.load(Relaxed)
    }

    pub fn doubt_tools(&self) {
        self.changes.fetch_add(1, Relaxed);
    }
}

/// rmcp would start a task for each notification, without bound and in no order.
pub(super) struct Wire<T> {
    transport: T,
    signals: Arc<Signals>,
    /// When the allowance is whole again.
    rested: Instant,
}

impl<T: Transport<RoleClient>> Wire<T> {
    pub fn new(transport: T, signals: Arc<Signals>) -> Self {
        Self { transport, signals, rested: Instant::now() }
    }

    fn spend(&mut self, cost: Duration) {
        self.rested = self.rested.max(Instant::now()) + cost;
    }

    async fn next(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        loop {
            if self.rested > Instant::now() + BURST {
                sleep_until(self.rested - BURST).await;
            }
            let message = self.transport.receive().await?;
            self.signals.noise.store(0, Relaxed);
            let JsonRpcMessage::Notification(sent) = message else {
                self.spend(if matches!(message, JsonRpcMessage::Request(_)) { REQUEST } else { Duration::ZERO });
                return Some(message);
            };
            self.spend(NOTIFICATION);
            match sent.notification {
                ServerNotification::ToolListChangedNotification(_) => self.signals.doubt_tools(),
                ServerNotification::ProgressNotification(mut step) => {
                    step.params.meta = None;
                    step.params.message.take_if(|message| message.len() > PROGRESS_BYTES);
                    drop(self.signals.progress.send(step.params));
                }
                _ => {}
            }
        }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Wire<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleClient>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.transport.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        let ended = self.signals.ended.clone();
        ended.run_until_cancelled(self.next()).await.flatten()
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}

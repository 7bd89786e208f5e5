//! The bound on open connections, each of which takes memory before it has shown a token.

use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::{Extension, Router};
use axum_server::accept::Accept;
use plugate_core::limits::Limit;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

/// Closes a connection at once if there is no room for it. One that waited would hold a descriptor too.
#[derive(Clone)]
pub(super) struct Connections {
    room: Arc<Semaphore>,
    limit: usize,
    /// So that a flood is one line of the log.
    is_reported: Arc<AtomicBool>,
}

impl Connections {
    pub fn up_to(limit: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(limit)), limit, is_reported: Arc::default() }
    }

    fn admit(&self, stream: TcpStream, routes: Router) -> io::Result<(TcpStream, Router)> {
        let Ok(place) = self.room.clone().try_acquire_owned() else {
            if !self.is_reported.swap(true, Ordering::Relaxed) {
                let mend = Limit::Connections.or_raise();
                tracing::warn!("closing connections past the limit of {}; add replicas, {mend}", self.limit);
            }
            return Err(io::ErrorKind::ConnectionRefused.into());
        };
        if self.room.available_permits() >= self.limit / 2 {
            self.is_reported.store(false, Ordering::Relaxed);
        }
        stream.set_nodelay(true)?;
        // The routes are dropped with their connection, and so give its place back.
        Ok((stream, routes.layer(Extension(Arc::new(place)))))
    }
}

impl Accept<TcpStream, Router> for Connections {
    type Stream = TcpStream;
    type Service = Router;
    type Future = Ready<io::Result<(TcpStream, Router)>>;

    fn accept(&self, stream: TcpStream, routes: Router) -> Self::Future {
        ready(self.admit(stream, routes))
    }
}

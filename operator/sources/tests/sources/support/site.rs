//! A loopback server whose pages a test sets.

use std::collections::HashMap;
use std::future::ready;
use std::sync::{Arc, Mutex};

use axum::response::Response;

use super::{Repo, Seen, Server, reply};

pub struct Site {
    pub server: Server,
    pages: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Site {
    pub fn new() -> Self {
        Self::guarded(|_| None)
    }

    /// `guard` may answer in the place of a page.
    pub fn guarded(guard: impl Fn(&Seen) -> Option<Response> + Clone + Send + Sync + 'static) -> Self {
        let pages = Arc::<Mutex<HashMap<String, Vec<u8>>>>::default();
        let served = Arc::clone(&pages);
        let server = Server::hooked(&Repo::empty(), move |seen| {
            let page = served.lock().unwrap().get(seen.uri.path()).cloned();
            ready(guard(&seen).or_else(|| page.map_or_else(|| reply(404, &[], ""), |page| reply(200, &[], page))))
        });
        Self { server, pages }
    }

    /// Returns the page's URL.
    pub fn put(&self, path: &str, page: impl Into<Vec<u8>>) -> String {
        self.pages.lock().unwrap().insert(path.to_owned(), page.into());
        self.url(path)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server.origin)
    }

    pub fn hits(&self, part: &str) -> usize {
        self.server.count(|seen| seen.uri.path().contains(part))
    }

    pub fn logins(&self) -> Vec<String> {
        self.server.seen().into_iter().filter_map(|seen| seen.authorization).collect()
    }
}

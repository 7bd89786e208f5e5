//! Work is done once, and one repository's trouble stays its own.

use std::future::{pending, ready};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::join_all;
use plugate_sources::ErrorKind::FetchFailed;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use crate::support::{Repo, Seen, Server, at, commit, fails, newest, none, paths, reply, sources};

/// Far below the 60 s that a wait behind a hanging request would take.
const SOON: Duration = Duration::from_secs(20);

/// A server that holds the requests that `which` picks until the semaphore is closed.
fn gated(repo: &Repo, which: fn(&Seen) -> bool) -> (Server, Arc<Semaphore>) {
    let gate = Arc::new(Semaphore::new(0));
    let held = Arc::clone(&gate);
    let server = Server::hooked(repo, move |seen| {
        let held = Arc::clone(&held);
        async move {
            if which(&seen) {
                held.acquire().await.unwrap_err();
            }
            None
        }
    });
    (server, gate)
}

#[tokio::test]
async fn many_plugins_of_one_repository_cost_one_fetch_and_two_listings_at_most() {
    let files: Vec<_> = (0..91).map(|n| format!("plugins/{n}/file")).collect();
    let repo = Repo::with(&files.iter().map(String::as_str).collect::<Vec<_>>());
    let (server, sources, credentials) = (Server::plain(&repo), sources(), none());
    let locations: Vec<_> = (0..91).map(|n| at(&server.url(), &format!("plugins/{n}"))).collect();
    let trees = join_all(locations.iter().map(|location| newest(&sources, location, &credentials))).await;
    for (tree, file) in trees.into_iter().zip(&files) {
        assert_eq!(tree.unwrap().files["file"].bytes(), file);
    }
    assert!(server.count(Seen::is_listing) <= 2);
    sources.tree(&locations[0], &commit(&repo.head()), &credentials).await.unwrap();
    assert_eq!(server.count(Seen::is_fetch), 1);
}

#[tokio::test]
async fn a_listing_is_reused_unless_a_newer_one_is_asked_for_and_listings_keep_apart() {
    let repo = Repo::with(&["a"]);
    let (location, sources, start) = (at(&Server::plain(&repo).url(), ""), sources(), Instant::now());
    let old = sources.head(&location, None, &none(), start).await.unwrap();
    let new = repo.commit();
    assert_eq!(sources.head(&location, None, &none(), start).await.unwrap(), old);
    assert_eq!(sources.head(&location, None, &none(), Instant::now()).await.unwrap().id, new);
    assert!(start.elapsed() >= Duration::from_millis(250));
}

#[tokio::test]
async fn a_listing_under_way_does_not_answer_who_wants_a_later_one() {
    let repo = Repo::with(&["a"]);
    let (server, gate) = gated(&repo, Seen::is_listing);
    let (location, sources, credentials) = (at(&server.url(), ""), sources(), none());
    let second = async {
        server.until(1, Seen::is_listing).await;
        let asked = Instant::now();
        gate.close();
        sources.head(&location, None, &credentials, asked).await
    };
    let (first, second) = tokio::join!(sources.head(&location, None, &credentials, Instant::now()), second);
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(server.count(Seen::is_listing), 2);
}

#[tokio::test]
async fn a_fetch_outlives_the_caller_that_started_it() {
    let repo = Repo::with(&["a"]);
    let (server, gate) = gated(&repo, Seen::is_fetch);
    let (location, sources, revision, credentials) = (at(&server.url(), ""), sources(), commit(&repo.head()), none());
    tokio::select! {
        outcome = sources.tree(&location, &revision, &credentials) => panic!("not held: {outcome:?}"),
        () = server.until(1, Seen::is_fetch) => gate.close(),
    }
    assert_eq!(paths(&sources.tree(&location, &revision, &credentials).await.unwrap()), ["a"]);
    assert_eq!(server.count(Seen::is_fetch), 1);
}

#[tokio::test]
async fn a_failure_is_shared_by_those_who_wait_and_then_forgotten() {
    let repo = Repo::with(&["a"]);
    let down = Arc::new(AtomicBool::new(true));
    let is_down = Arc::clone(&down);
    let server = Server::hooked(&repo, move |_| ready(reply(503, &[], "").filter(|_| is_down.load(Ordering::SeqCst))));
    let (location, sources, revision, credentials) = (at(&server.url(), ""), sources(), commit(&repo.head()), none());
    let start = Instant::now();
    for outcome in join_all((0..10).map(|_| sources.tree(&location, &revision, &credentials))).await {
        fails(outcome, FetchFailed, "503");
    }
    for outcome in join_all((0..10).map(|_| sources.head(&location, None, &credentials, start))).await {
        fails(outcome, FetchFailed, "503");
    }
    // One fetch and one listing, each sent three times.
    assert_eq!(server.seen().len(), 6);
    down.store(false, Ordering::SeqCst);
    assert_eq!(sources.head(&location, None, &credentials, start).await.unwrap().id, revision.id);
    assert_eq!(paths(&sources.tree(&location, &revision, &credentials).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_repository_that_hangs_delays_no_other_on_its_host() {
    let repo = Repo::with(&["a"]);
    let hangs = |seen: &Seen| seen.uri.path().starts_with("/hang");
    let ((server, _gate), sources) = (gated(&repo, hangs), sources());
    for n in 0..600 {
        let (sources, location) = (sources.clone(), at(&server.named("hang"), ""));
        tokio::spawn(async move { sources.tree(&location, &commit(&format!("{n:040}")), &none()).await });
    }
    server.until(4, hangs).await;
    let tree = timeout(SOON, newest(&sources, &at(&server.url(), ""), &none())).await.unwrap();
    assert_eq!(paths(&tree.unwrap()), ["a"]);
    assert_eq!(server.count(hangs), 4);
}

#[tokio::test]
async fn a_host_that_hangs_delays_no_other_host() {
    let repo = Repo::with(&["a"]);
    let (hanging, healthy, sources) = (Server::hooked(&repo, |_| pending()), Server::plain(&repo), sources());
    for n in 0..600 {
        let (sources, location) = (sources.clone(), at(&hanging.named(&n.to_string()), ""));
        tokio::spawn(async move { newest(&sources, &location, &none()).await });
    }
    hanging.until(64, |_| true).await;
    let tree = timeout(SOON, newest(&sources, &at(&healthy.url(), ""), &none())).await.unwrap();
    assert_eq!(paths(&tree.unwrap()), ["a"]);
    assert_eq!(hanging.seen().len(), 64);
}

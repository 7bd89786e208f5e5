//! What hosts do that git's own server does not.

use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use plugate_sources::ErrorKind::FetchFailed;
use tokio::io::{AsyncReadExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Repo, Seen, Server, at, commit, fails, newest, none, paths, reply, secret, sources};

#[tokio::test]
async fn a_host_that_stumbles_is_asked_again_and_one_that_refuses_is_not() {
    let repo = Repo::with(&["a"]);
    for (status, passes) in [(502, true), (429, true), (403, false), (501, false)] {
        let count = Arc::new(AtomicUsize::new(0));
        let server = Server::hooked(&repo, move |seen| {
            ready(reply(status, &[], "").filter(|_| seen.is_fetch() && count.fetch_add(1, Ordering::Relaxed) == 0))
        });
        let outcome = newest(&sources(), &at(&server.url(), ""), &none()).await;
        assert_eq!((outcome.is_ok(), server.count(Seen::is_fetch)), (passes, 1 + usize::from(passes)), "{status}");
    }
}

#[tokio::test]
async fn a_request_whose_connection_is_dropped_is_sent_again() {
    let repo = Repo::with(&["a"]);
    let (port, listener) = (Server::plain(&repo).port, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}/repo.git", listener.local_addr().unwrap());
    tokio::spawn(async move {
        listener.accept().await.unwrap().0.read_u8().await.unwrap();
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut near, &mut far).await });
        }
    });
    assert_eq!(paths(&newest(&sources(), &at(&url, ""), &none()).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn one_accounts_rate_limit_holds_up_no_other() {
    let repo = Repo::with(&["a"]);
    let server = Server::hooked(&repo, |seen| {
        ready(reply(403, &[("retry-after", "600")], "").filter(|_| seen.header("authorization") == "Bearer spent"))
    });
    let (sources, token) = (sources(), |token| secret(&[("bearerToken", token)]).unwrap());
    for name in ["one", "two"] {
        fails(newest(&sources, &at(&server.named(name), ""), &token("spent")).await, FetchFailed, "asked for none");
    }
    assert_eq!(server.seen().len(), 1);
    for credentials in [token("fresh"), none()] {
        newest(&sources, &at(&server.url(), ""), &credentials).await.unwrap();
    }
}

#[tokio::test]
async fn a_strict_server_of_the_old_protocol_gives_an_older_commit_through_its_branch() {
    let repo = Repo::with(&["old"]);
    let old = repo.head();
    repo.write("new", "");
    let new = repo.commit();
    let line = format!("{new} refs/heads/main\0 multi_ack multi_ack_detailed side-band-64k no-done shallow\n");
    let refs = format!("001e# service=git-upload-pack\n0000{:04x}{line}0000", line.len() + 4);
    let server = Server::hooked(&repo, move |seen| {
        ready(match seen.is_fetch() {
            true => reply(400, &[], "").filter(|_| !seen.body.contains(&new) || seen.body.contains("agent=")),
            false => reply(200, &[("content-type", "application/x-git-upload-pack-advertisement")], refs.clone()),
        })
    });
    let tree = sources().tree(&at(&server.named("v0"), ""), &commit(&old), &none()).await;
    assert_eq!(paths(&tree.unwrap()), ["old"]);
    // Some hosts serve git's protocol only to clients that call themselves git.
    assert_eq!(server.count(|seen| !seen.header("user-agent").starts_with("git/")), 0);
}

//! Credentials, certificates, redirects and the host rule.

use std::future::{Ready, ready};

use axum::response::Response;
use plugate_sources::ErrorKind::{FetchFailed, HostDenied};
use plugate_sources::{Config, HostRule, Sources};
use tokio::time::Instant;

use crate::support::{Repo, Seen, Server, at, commit, fails, newest, none, paths, reply, secret, sources};

const LOGIN: [(&str, &str); 2] = [("username", "me"), ("password", "hunter2\n")];

fn private(seen: Seen) -> Ready<Option<Response>> {
    ready(match seen.authorization.as_deref() {
        Some("Basic bWU6aHVudGVyMg==" | "Bearer hunter2") => None,
        other => reply(401, &[], format!("who is {other:?}?")),
    })
}

fn redirect_to(origin: &str) -> impl Fn(Seen) -> Ready<Option<Response>> + Clone + use<> {
    let origin = origin.to_owned();
    move |seen| ready(reply(302, &[("location", &format!("{origin}{}", seen.uri.path_and_query().unwrap()))], ""))
}

fn ruled(rule: fn(Vec<plugate_sources::AllowedHost>) -> HostRule, allowed: &[&str]) -> Sources {
    let hosts = rule(allowed.iter().map(|host| host.parse().unwrap()).collect());
    Sources::new(Config::new(hosts))
}

#[tokio::test]
async fn a_password_or_a_token_opens_a_private_repository() {
    let repo = Repo::with(&["a"]);
    let location = at(&Server::hooked(&repo, private).url(), "");
    for keys in [&LOGIN[..], &[("bearerToken", "hunter2\n")]] {
        assert_eq!(paths(&newest(&sources(), &location, &secret(keys).unwrap()).await.unwrap()), ["a"]);
    }
}

#[tokio::test]
async fn no_cache_gives_others_what_one_login_has_read() {
    let repo = Repo::with(&["a"]);
    let (location, sources, start) = (at(&Server::hooked(&repo, private).url(), ""), sources(), Instant::now());
    newest(&sources, &location, &secret(&LOGIN).unwrap()).await.unwrap();
    let wrong = secret(&[("bearerToken", "guess")]).unwrap();
    for (credentials, words) in [(none(), "give credentials with source.secretRef"), (wrong, "refused the credentials")]
    {
        fails(sources.head(&location, None, &credentials, start).await, FetchFailed, words);
        let message = fails(sources.tree(&location, &commit(&repo.head()), &credentials).await, FetchFailed, words);
        assert!(!message.contains("guess"));
    }
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_by_those_who_bring_it() {
    let repo = Repo::with(&["a"]);
    let (server, other) = (Server::tls(&repo, |_| ready(None)).await, Server::tls(&repo, |_| ready(None)).await);
    let (location, sources) = (at(&server.url(), ""), sources());
    for key in ["ca.crt", "caFile"] {
        let trusting = secret(&[(key, &server.authority)]).unwrap();
        assert_eq!(paths(&newest(&sources, &location, &trusting).await.unwrap()), ["a"]);
    }
    for credentials in [none(), secret(&[("ca.crt", &other.authority)]).unwrap()] {
        fails(sources.tree(&location, &commit(&repo.head()), &credentials).await, FetchFailed, "`ca.crt`");
    }
}

#[tokio::test]
async fn a_redirect_within_the_origin_keeps_the_login() {
    let repo = Repo::with(&["a"]);
    let server = Server::hooked(&repo, |seen| match seen.uri.to_string().strip_prefix("/old.git") {
        Some(rest) => ready(reply(301, &[("location", &format!("/new.git{rest}"))], "")),
        None => private(seen),
    });
    let tree = newest(&sources(), &at(&server.named("old"), ""), &secret(&LOGIN).unwrap()).await;
    assert_eq!(paths(&tree.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_followed_without_the_login() {
    let repo = Repo::with(&["a"]);
    let second = Server::plain(&repo);
    let first = Server::hooked(&repo, redirect_to(&second.origin));
    let tree = newest(&sources(), &at(&first.url(), ""), &secret(&LOGIN).unwrap()).await;
    assert_eq!(paths(&tree.unwrap()), ["a"]);
    assert_eq!(first.count(|seen| seen.authorization.is_none()), 0);
    assert_eq!(second.count(|seen| seen.authorization.is_some()), 0);
}

#[tokio::test]
async fn a_redirect_loop_ends() {
    let repo = Repo::empty();
    let server = Server::hooked(&repo, redirect_to(""));
    fails(newest(&sources(), &at(&server.url(), ""), &none()).await, FetchFailed, "redirects more than 5 times");
    assert_eq!(server.seen().len(), 6);
}

#[tokio::test]
async fn plain_http_needs_an_allowed_host_under_both_rules() {
    let repo = Repo::with(&["a"]);
    let server = Server::plain(&repo);
    for rule in [HostRule::operator, HostRule::command_line] {
        let mend = format!("--allow-host 127.0.0.1:{}", server.port);
        fails(newest(&ruled(rule, &[]), &at(&server.url(), ""), &none()).await, HostDenied, &mend);
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn the_operator_reaches_loopback_only_when_allowed_however_it_is_spelled() {
    let repo = Repo::with(&["a"]);
    let server = Server::tls(&repo, |_| ready(None)).await;
    let credentials = secret(&[("ca.crt", &server.authority)]).unwrap();
    let location = |host| at(&format!("https://{host}:{}/repo.git", server.port), "");
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        fails(newest(&ruled(HostRule::operator, &[]), &location(host), &credentials).await, HostDenied, "--allow-host");
    }
    assert!(server.seen().is_empty());
    for sources in [ruled(HostRule::operator, &["LocalHost"]), ruled(HostRule::command_line, &[])] {
        assert_eq!(paths(&newest(&sources, &location("localhost"), &credentials).await.unwrap()), ["a"]);
    }
}

#[tokio::test]
async fn the_rule_holds_on_every_hop_and_for_the_allowed_port_alone() {
    let repo = Repo::with(&["a"]);
    let (plain, tls) = (Server::plain(&repo), Server::tls(&repo, |_| ready(None)).await);
    for target in [plain.origin.clone(), tls.origin.clone(), format!("https://localhost:{}", tls.port)] {
        let first = Server::tls(&repo, redirect_to(&target)).await;
        let sources = ruled(HostRule::operator, &[&format!("localhost:{}", first.port)]);
        let location = at(&format!("https://localhost:{}/repo.git", first.port), "");
        let credentials = secret(&[("ca.crt", &first.authority)]).unwrap();
        fails(newest(&sources, &location, &credentials).await, HostDenied, "redirects, and");
    }
    assert!(plain.seen().is_empty() && tls.seen().is_empty());
}

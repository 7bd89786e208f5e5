//! Mirrors, proxies, client certificates, pauses and progress.

use std::future::ready;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use plugate_sources::ErrorKind::{FetchFailed, HostDenied, InvalidSpec};
use plugate_sources::{Config, HostRule, Mirror, Progress, Sources};

use crate::support::proxy::Proxy;
use crate::support::{Authority, Repo, Server, at, commit, config, fails, newest, none, paths, reply, secret, sources};

fn allowing(hosts: &[String]) -> Config {
    Config::new(HostRule::operator(hosts.iter().map(|host| host.parse().unwrap()).collect()))
}

#[tokio::test]
async fn a_mirror_stands_in_for_its_prefix_without_the_login_and_needs_no_allowed_host() {
    let repo = Repo::with(&["a"]);
    let (upstream, mirror) = (Server::plain(&repo), Server::plain(&repo));
    let over_ssh = format!("ssh://git@127.0.0.1:{}", upstream.port);
    let mirrors =
        [&upstream.origin, &over_ssh].map(|prefix| format!("{prefix}/={}/copy", mirror.origin).parse().unwrap());
    let sources = Sources::new(Config { mirrors: mirrors.into(), ..allowing(&[]) });
    for url in [upstream.url(), format!("{over_ssh}/repo.git")] {
        let tree = newest(&sources, &at(&url, ""), &secret(&[("bearerToken", "hunter2")]).unwrap()).await;
        assert_eq!(paths(&tree.unwrap()), ["a"]);
    }
    assert!(upstream.seen().is_empty());
    assert_eq!(mirror.count(|seen| seen.authorization.is_some() || !seen.uri.path().starts_with("/copy/repo.git/")), 0);
    fails(newest(&sources, &at(&mirror.url(), ""), &none()).await, HostDenied, "--allow-host");
}

#[test]
fn a_mirror_is_two_plain_urls() {
    for text in ["https://a.example", "a.example=b.example", "https://a.example=https://me:hunter2@b.example"] {
        assert!(!fails(text.parse::<Mirror>(), InvalidSpec, "PREFIX=REPLACEMENT").contains("hunter2"));
    }
}

#[tokio::test]
async fn a_proxy_carries_the_requests_and_alone_gets_its_login() {
    let repo = Repo::with(&["a"]);
    let server = Server::tls(&repo, |_| ready(None)).await;
    let proxy = Proxy::to(server.port).await;
    let (address, with_login) = (proxy.address(), proxy.address().replace("//", "//me:a%2540@"));
    let flux = vec![("address", address.as_str()), ("proxyUsername", "me"), ("proxyPassword", "a%40")];
    for mut keys in [flux, vec![("proxy", &with_login)]] {
        keys.push(("ca.crt", &server.authority));
        let before = proxy.requests().len();
        assert_eq!(paths(&newest(&sources(), &at(&server.url(), ""), &secret(&keys).unwrap()).await.unwrap()), ["a"]);
        assert!(proxy.requests()[before].contains("Basic bWU6YSU0MA=="), "{:?}", proxy.requests());
    }
    assert_eq!(server.count(|seen| seen.authorization.is_some()), 0);
}

#[tokio::test]
async fn the_host_rule_judges_both_the_proxy_and_the_target() {
    let repo = Repo::with(&["a"]);
    let server = Server::tls(&repo, |_| ready(None)).await;
    let proxy = Proxy::to(server.port).await;
    let [near, far] = [proxy.port, server.port].map(|port| format!("127.0.0.1:{port}"));
    let [near_by_name, far_by_name] = [proxy.port, server.port].map(|port| format!("localhost:{port}"));
    for (allowed, address, target, denied) in [
        (&near, proxy.address(), &far, &far),
        (&near, proxy.address(), &far_by_name, &far_by_name),
        (&far, proxy.address(), &far, &near),
        (&far, format!("https://{near_by_name}"), &far, &near_by_name),
    ] {
        let sources = Sources::new(allowing(std::slice::from_ref(allowed)));
        let (location, credentials) = (at(&format!("https://{target}/repo.git"), ""), secret(&[("proxy", &address)]));
        fails(newest(&sources, &location, &credentials.unwrap()).await, HostDenied, &format!("--allow-host {denied}"));
    }
    assert!(proxy.requests().is_empty());
}

#[tokio::test]
async fn a_client_certificate_opens_the_named_origin_and_no_other() {
    let (repo, authority) = (Repo::with(&["a"]), Authority::new());
    let server = Server::mutual_tls(&repo, &authority);
    let ((certificate, key), trust) = (authority.issue(), ("ca.crt", server.authority.as_str()));
    let (own, sources) = (secret(&[trust, ("tls.crt", &certificate), ("tls.key", &key)]).unwrap(), sources());
    assert_eq!(paths(&newest(&sources, &at(&server.url(), ""), &own).await.unwrap()), ["a"]);

    let (served, origin) = (server.seen().len(), server.origin.clone());
    let other =
        Server::hooked(&repo, move |seen| ready(reply(302, &[("location", &format!("{origin}{}", seen.uri))], "")));
    fails(newest(&sources, &at(&other.url(), ""), &own).await, FetchFailed, "redirects, and");
    fails(newest(&sources, &at(&server.url(), ""), &secret(&[trust]).unwrap()).await, FetchFailed, "failed");
    assert_eq!(server.seen().len(), served);
}

#[tokio::test]
async fn a_short_pause_is_waited_out() {
    let (repo, asked) = (Repo::with(&["a"]), Arc::new(AtomicBool::new(false)));
    let server = Server::hooked(&repo, move |_| {
        ready(reply(503, &[("retry-after", "1")], "").filter(|_| !asked.swap(true, Ordering::Relaxed)))
    });
    let started = Instant::now();
    assert_eq!(paths(&newest(&sources(), &at(&server.url(), ""), &none()).await.unwrap()), ["a"]);
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_long_pause_fails_everyone_at_once_and_spares_other_hosts() {
    let repo = Repo::with(&["a"]);
    for pause in [u64::MAX.to_string(), httpdate::fmt_http_date(SystemTime::now() + Duration::from_mins(5))] {
        let (busy, sources) =
            (Server::hooked(&repo, move |_| ready(reply(429, &[("retry-after", &pause)], ""))), sources());
        for name in ["one", "two"] {
            fails(newest(&sources, &at(&busy.named(name), ""), &none()).await, FetchFailed, "asked for none until 20");
        }
        assert_eq!(busy.seen().len(), 1);
        newest(&sources, &at(&Server::plain(&repo).url(), ""), &none()).await.unwrap();
    }
}

#[tokio::test]
async fn a_pause_that_comes_through_one_tenants_proxy_binds_no_other() {
    let repo = Repo::with(&["a"]);
    let real = Server::tls(&repo, |_| ready(None)).await;
    let fake = Server::tls(&repo, |_| ready(reply(429, &[("retry-after", "600")], ""))).await;
    let (proxy, location, sources) = (Proxy::to(fake.port).await, at(&real.url(), ""), sources());
    let proxied = secret(&[("proxy", &proxy.address()), ("ca.crt", &fake.authority)]).unwrap();
    fails(newest(&sources, &location, &proxied).await, FetchFailed, "asked for none until");
    newest(&sources, &location, &secret(&[("ca.crt", &real.authority)]).unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_host_that_always_asks_for_no_pause_is_given_up_on() {
    let repo = Repo::empty();
    let server = Server::hooked(&repo, |_| ready(reply(429, &[("retry-after", "0")], "")));
    fails(newest(&sources(), &at(&server.url(), ""), &none()).await, FetchFailed, "try again later");
    assert_eq!(server.seen().len(), 3);
}

#[tokio::test]
async fn every_download_reports_its_host_its_bytes_and_its_end() {
    let (repo, reports) = (Repo::with(&["a"]), Arc::new(Mutex::new(Vec::<Progress>::new())));
    let (server, log) = (Server::plain(&repo), Arc::clone(&reports));
    let config = Config { progress: Some(Arc::new(move |report| log.lock().unwrap().push(report))), ..config() };
    Sources::new(config).tree(&at(&server.url(), ""), &commit(&repo.head()), &none()).await.unwrap();
    let mut reports = reports.lock().unwrap().clone();
    reports.sort_by_key(|report| report.download);
    let downloads: Vec<_> = reports.chunk_by(|one, next| one.download == next.download).collect();
    assert_eq!(downloads.len(), 2);
    for download in downloads {
        assert_eq!(download.iter().position(|report| report.done), Some(download.len() - 1));
        assert!(download.is_sorted_by_key(|report| report.bytes) && download[0].bytes > 0);
        assert!(server.origin.ends_with(&download[0].host));
    }
}

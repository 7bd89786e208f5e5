//! Git over SSH, and servers that give out only what their refs point at.

use std::fs;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use plugate_sources::ErrorKind::{FetchFailed, HostDenied, LimitExceeded, RevisionUnavailable};
use plugate_sources::{Config, Credentials, GitUrl, HostRule, Limits, Revision, Sources};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use crate::support::sshd::{HOST_KEY, Sshd, USER_KEY, private_key, public_key};
use crate::support::{Repo, at, commit, fails, limited, newest, none, paths, secret, sources};

fn knowing(known_hosts: &str) -> Credentials {
    secret(&[("identity", &private_key(USER_KEY)), ("known_hosts", known_hosts)]).unwrap()
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    aws_lc_rs::rand::fill(&mut noise).unwrap();
    noise
}

#[test]
fn an_ssh_url_has_one_spelling_that_reads_back() {
    for (text, shown) in [
        ("git@GitHub.com:acme/kit.git/", "git@github.com:acme/kit.git"),
        ("git@[::1]:100% a", "git@[::1]:100% a"),
        ("me@example.com:/srv/kit", "ssh://me@example.com/srv/kit"),
        ("git+ssh://git@example.com:22/kit", "ssh://git@example.com/kit"),
        ("ssh://example.com:2222/~me/kit", "ssh://example.com:2222/~me/kit"),
    ] {
        let url: GitUrl = text.parse().unwrap();
        assert_eq!((url.to_string().as_str(), shown.parse()), (shown, Ok(url)));
    }
}

#[tokio::test]
async fn a_key_opens_a_repository_in_both_protocols_and_under_each_key_name() {
    let repo = Repo::empty();
    repo.write("large", noise(3 << 20));
    repo.commit();
    for (protocol, name) in [("v0", "identity"), ("v2", "sshPrivateKey"), ("v2", "ssh-privatekey")] {
        let sshd = Sshd::start(&repo, protocol).await;
        let credentials = secret(&[(name, &private_key(USER_KEY)), ("known_hosts", &sshd.known_hosts())]).unwrap();
        assert_eq!(paths(&newest(&sources(), &at(&sshd.url, ""), &credentials).await.unwrap()), ["large"]);
    }
}

#[tokio::test]
async fn a_host_without_curve25519_is_reached() {
    let repo = Repo::with(&["a"]);
    for exchange in [russh::kex::DH_GEX_SHA256, russh::kex::ECDH_SHA2_NISTP256] {
        let sshd = Sshd::exchanging(&repo, "v0", exchange).await;
        let tree = sources().tree(&at(&sshd.url, ""), &commit(&repo.head()), &knowing(&sshd.known_hosts())).await;
        assert_eq!(paths(&tree.unwrap()), ["a"]);
    }
}

#[tokio::test]
async fn a_host_is_known_by_a_hash_a_list_or_a_pattern() {
    let repo = Repo::with(&["a"]);
    let sshd = Sshd::start(&repo, "v2").await;
    let name = format!("[127.0.0.1]:{}", sshd.port);
    let hash = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &[7; 20]), name.as_bytes());
    let hashed = format!("|1|{}|{}", BASE64_STANDARD.encode([7; 20]), BASE64_STANDARD.encode(hash));
    for hosts in [hashed, format!("other,{name}"), "[127.0.?.1]:*".to_owned()] {
        let file = format!("# note\nnonsense\n{name} {}\n{hosts} {} note\n", public_key(9), public_key(HOST_KEY));
        assert_eq!(paths(&newest(&sources(), &at(&sshd.url, ""), &knowing(&file)).await.unwrap()), ["a"]);
    }
}

#[tokio::test]
async fn a_host_whose_key_is_missing_revoked_or_wrong_is_not_signed_in_to() {
    let repo = Repo::with(&["a"]);
    let sshd = Sshd::start(&repo, "v2").await;
    let (location, key, port) = (at(&sshd.url, ""), public_key(HOST_KEY), sshd.port);
    let mend = format!("`ssh-keyscan -p {port} 127.0.0.1`");
    let revoked = format!("{}@revoked * {key}", sshd.known_hosts());
    for file in [String::new(), format!("127.0.0.1 {key}"), format!("*,!*:{port} {key}"), revoked] {
        fails(newest(&sources(), &location, &knowing(&file)).await, FetchFailed, &mend);
    }
    let wrong = knowing(&format!("* {}", public_key(9)));
    assert!(fails(newest(&sources(), &location, &wrong).await, FetchFailed, &mend).contains("impostor"));
    assert!(sshd.log().is_empty());
}

#[tokio::test]
async fn a_key_that_is_missing_unreadable_or_refused_gets_its_mend() {
    let repo = Repo::with(&["a"]);
    let sshd = Sshd::start(&repo, "v2").await;
    let (location, sources) = (at(&sshd.url, ""), sources());
    newest(&sources, &location, &knowing(&sshd.known_hosts())).await.unwrap();
    fails(newest(&sources, &location, &none()).await, FetchFailed, "`identity` and `known_hosts`");
    for (key, words) in [("hunter2", "is not an Ed25519"), (&private_key(9), "took no")] {
        let credentials = secret(&[("identity", key), ("known_hosts", &sshd.known_hosts())]).unwrap();
        fails(sources.tree(&location, &commit(&repo.head()), &credentials).await, FetchFailed, words);
    }
}

#[tokio::test]
async fn a_path_reaches_the_server_as_text() {
    let repo = Repo::with(&["a"]);
    repo.git("clone -q --bare . copy");
    fs::rename(repo.root().join("copy"), repo.root().join("it's $(a); b!")).unwrap();
    let sshd = Sshd::start(&repo, "v2").await;
    let credentials = knowing(&sshd.known_hosts());
    let location = |path| at(&format!("ssh://127.0.0.1:{}/~/{path}", sshd.port), "");
    assert_eq!(paths(&newest(&sources(), &location("it's $(a); b!"), &credentials).await.unwrap()), ["a"]);
    assert_eq!(sshd.log()[..2], ["git", r"git-upload-pack '~/it'\''s $(a); b'\!''"]);
    fails(newest(&sources(), &location("gone"), &credentials).await, FetchFailed, "does not appear to be a git");
}

#[tokio::test]
async fn the_host_rule_and_the_cap_hold_over_ssh() {
    let repo = Repo::empty();
    repo.write("large", noise(100_000));
    repo.commit();
    let sshd = Sshd::start(&repo, "v2").await;
    let credentials = knowing(&format!("* {}", public_key(HOST_KEY)));
    let strict = Sources::new(Config::new(HostRule::operator(vec!["127.0.0.1:1".parse().unwrap()])));
    for host in ["127.0.0.1", "localhost", "0x7f.1"] {
        let location = at(&sshd.url.replace("127.0.0.1", host), "");
        fails(newest(&strict, &location, &credentials).await, HostDenied, "--allow-host");
    }
    assert!(sshd.log().is_empty());
    let capped = limited(Limits { download_bytes: 50_000, ..Limits::default() });
    fails(newest(&capped, &at(&sshd.url, ""), &credentials).await, LimitExceeded, "50000 bytes");
}

#[tokio::test]
async fn a_host_that_falls_silent_times_out_and_is_hung_up_on() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let location = at(&format!("ssh://git@{}/kit", listener.local_addr().unwrap()), "");
    let host = tokio::spawn(async move {
        let (mut stream, _) = listener.accept().await.unwrap();
        tokio::io::AsyncWriteExt::write_all(&mut stream, b"SSH-2.0-silent\r\n").await.unwrap();
        stream.read_to_end(&mut Vec::new()).await
    });
    let sources = limited(Limits { timeout: Duration::from_millis(500), ..Limits::default() });
    let credentials = knowing(&format!("* {}", public_key(HOST_KEY)));
    fails(newest(&sources, &location, &credentials).await, FetchFailed, "timed out");
    assert!(tokio::time::timeout(Duration::from_secs(10), host).await.is_ok());
}

#[tokio::test]
async fn a_commit_that_is_not_given_by_id_is_found_in_the_history_of_its_branch_or_of_any() {
    let repo = Repo::with(&["old"]);
    let old = repo.head();
    repo.write("new", "");
    for _ in 0..20 {
        repo.commit();
    }
    repo.git("branch long");
    repo.git("checkout -q --orphan unrelated");
    repo.commit();
    let sshd = Sshd::start(&repo, "v0").await;
    let (location, credentials) = (at(&sshd.url, ""), knowing(&sshd.known_hosts()));
    for name in [Some("long"), Some("deleted"), None] {
        let revision = Revision { name: name.map(str::to_owned), id: old.clone() };
        assert_eq!(paths(&sources().tree(&location, &revision, &credentials).await.unwrap()), ["old"]);
    }
    fails(
        sources().tree(&location, &commit(&"1".repeat(40)), &credentials).await,
        RevisionUnavailable,
        "has no commit",
    );
}

#[tokio::test]
async fn a_history_beyond_the_limits_is_given_up_and_a_tag_mends_it() {
    let repo = Repo::with(&["a"]);
    let revision = Revision { name: Some("v1".to_owned()), id: repo.head() };
    repo.write("large", noise(100_000));
    repo.commit();
    let sshd = Sshd::start(&repo, "v0").await;
    let (location, credentials) = (at(&sshd.url, ""), knowing(&sshd.known_hosts()));
    let sources = limited(Limits { download_bytes: 50_000, ..Limits::default() });
    fails(sources.tree(&location, &revision, &credentials).await, RevisionUnavailable, "tag the commit");
    repo.git(&format!("tag -m note v1 {}", revision.id));
    assert_eq!(paths(&sources.tree(&location, &revision, &credentials).await.unwrap()), ["a"]);
}

//! The kinds of credentials that a Secret holds, and where each may go.

use std::collections::HashSet;
use std::future::ready;
use std::sync::LazyLock;
use std::time::Duration;

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use plugate_sources::Credentials;
use plugate_sources::ErrorKind::{FetchFailed, InvalidSpec};
use rcgen::{KeyPair, PKCS_RSA_SHA256};
use serde_json::{Value, json};

use crate::support::{Authority, Repo, Seen, Server, at, fails, newest, paths, reply, secret, sources};

static APP_KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate_for(&PKCS_RSA_SHA256).unwrap());

fn app(more: &[(&str, &str)]) -> Credentials {
    secret(&[&[("githubAppID", "7"), ("githubAppPrivateKey", APP_KEY.serialize_pem().as_str())], more].concat())
        .unwrap()
}

fn is_from_the_app(seen: &Seen) -> Option<()> {
    let (text, signature) = seen.authorization.as_ref()?.strip_prefix("Bearer ")?.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, APP_KEY.public_key_raw());
    key.verify(text.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    let claim: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(text.split_once('.')?.1).ok()?).ok()?;
    let now = Timestamp::now().as_second();
    (claim["iss"] == "7" && claim["iat"].as_i64()? <= now && (now..now + 600).contains(&claim["exp"].as_i64()?))
        .then_some(())
}

/// GitHub Enterprise Server, where App 7 is installed for `acme` as number 42.
fn github(repo: &Repo, token_life: Duration) -> Server {
    Server::hooked(repo, move |seen| {
        let login = format!("Basic {}", BASE64_STANDARD.encode("x-access-token:minted"));
        let token = json!({"token": "minted", "expires_at": (Timestamp::now() + token_life).to_string()});
        ready(match seen.uri.path().strip_prefix("/api/v3/") {
            None => reply(401, &[], "").filter(|_| seen.authorization != Some(login)),
            Some(_) if is_from_the_app(&seen).is_none() => reply(401, &[], ""),
            Some("users/acme/installation") => reply(200, &[], r#"{"id": 42}"#),
            Some("app/installations/42/access_tokens") if seen.body.contains("read") => {
                reply(201, &[], token.to_string())
            }
            Some(_) => reply(404, &[], ""),
        })
    })
}

#[tokio::test]
async fn a_github_app_gets_a_token_and_keeps_it_until_it_nearly_expires() {
    let repo = Repo::with(&["a"]);
    for (installation, minutes, tokens) in
        [(("githubAppInstallationID", "42"), 60, 1), (("githubAppInstallationOwner", "acme"), 2, 2)]
    {
        let server = github(&repo, Duration::from_mins(minutes));
        assert_eq!(paths(&newest(&sources(), &at(&server.url(), ""), &app(&[installation])).await.unwrap()), ["a"]);
        assert_eq!(server.count(|seen| seen.uri.path().ends_with("access_tokens")), tokens);
    }
}

#[tokio::test]
async fn a_github_app_signs_in_only_to_the_api_of_the_named_host() {
    let repo = Repo::with(&["a"]);
    let (server, other) = (github(&repo, Duration::ZERO), github(&repo, Duration::ZERO));
    let location = at(&server.url(), "");
    let elsewhere =
        app(&[("githubAppInstallationID", "42"), ("githubAppBaseURL", &format!("{}/api/v3", other.origin))]);
    fails(newest(&sources(), &location, &elsewhere).await, FetchFailed, "`githubAppBaseURL` is not the API");
    assert!(other.seen().is_empty());
    let unknown = app(&[("githubAppInstallationID", "43")]);
    fails(newest(&sources(), &location, &unknown).await, FetchFailed, "check `githubAppInstallationID`");
}

#[test]
fn every_key_of_a_secret_changes_the_fingerprint() {
    let ((one, one_key), (two, two_key)) = (Authority::new().issue(), Authority::new().issue());
    let secrets: [&[_]; 11] = [
        &[("identity", "a")],
        &[("identity", "b")],
        &[("identity", "a"), ("password", "b")],
        &[("identity", "a"), ("known_hosts", "b")],
        &[("tls.crt", &one), ("tls.key", &one_key)],
        &[("tls.crt", &two), ("tls.key", &two_key)],
        &[(".dockerconfigjson", r#"{"auths": {"a": {"auth": "YTpi"}}}"#)],
        &[(".dockerconfigjson", r#"{"auths": {"b": {"auth": "YTpi"}}}"#)],
        &[("proxy", "http://a")],
        &[("proxy", "http://b")],
        &[("proxy", "http://a"), ("proxyUsername", "a"), ("proxyPassword", "b")],
    ];
    let apps = ["1", "2"].map(|number| app(&[("githubAppInstallationID", number)]));
    let all = secrets.map(|keys| secret(keys).unwrap()).into_iter().chain(apps);
    assert_eq!(all.map(|credentials| credentials.fingerprint()).collect::<HashSet<_>>().len(), 13);
}

#[test]
fn half_of_a_credential_names_the_other_half() {
    let (certificate, key) = Authority::new().issue();
    for (keys, words) in [
        (&[("tls.key", "hunter2")][..], "only one of `tls.crt`"),
        (&[("tls.crt", "hunter2"), ("tls.key", "hunter2")], "PEM"),
        (&[("tls.crt", &certificate), ("tls.key", &key), ("proxy", "https://a")], "use an http proxy"),
        (&[("proxy", "socks5://me:hunter2@a")], "http://HOST:PORT"),
        (&[("proxy", "http://a"), ("proxyPassword", "hunter2")], "`proxyUsername`"),
        (&[(".dockerconfigjson", "hunter2")], "`auths`"),
        (&[("githubAppID", "7")], "`githubAppPrivateKey`"),
        (&[("githubAppID", "7"), ("githubAppPrivateKey", "hunter2")], "`githubAppInstallationID`"),
        (&[("githubAppID", "7"), ("githubAppPrivateKey", &key), ("githubAppInstallationID", "1")], "no RSA key"),
    ] {
        assert!(!fails(secret(keys), InvalidSpec, words).contains("hunter2"));
    }
}

#[test]
fn another_origin_gets_only_the_authority_and_the_proxy() {
    let (certificate, key) = Authority::new().issue();
    let shared = [("ca.crt", certificate.as_str()), ("proxy", "http://proxy.example")];
    let own = [("bearerToken", "a"), ("identity", "b"), ("tls.crt", &certificate), ("tls.key", &key)];
    let (all, shared) = (secret(&[&shared[..], &own].concat()).unwrap(), secret(&shared).unwrap());
    for (named, other, expected) in [
        ("https://a.example/x", "https://A.example:443/y", &all),
        ("git@a.example:x", "ssh://git@a.example:22/y", &all),
        ("https://a.example/x", "https://b.a.example/x", &shared),
        ("https://a.example/x", "https://a.example:8443/x", &shared),
        ("https://a.example/x", "http://a.example:443/x", &shared),
        ("git@a.example:x", "git@b.example:x", &shared),
    ] {
        let given = all.for_origin(&at(named, "").origin, &at(other, "").origin);
        assert_eq!(given.fingerprint(), expected.fingerprint(), "{other}");
    }
}

#[test]
fn a_docker_config_gives_each_registry_its_own_login() {
    let config = json!({"auths": {
        "https://index.docker.io/v1/": {"auth": BASE64_STANDARD.encode("me:a:b")},
        "registry.example:5000": {"username": "me", "password": "c"},
    }});
    let (authority, _) = Authority::new().issue();
    let all = secret(&[(".dockerconfigjson", &config.to_string()), ("ca.crt", &authority)]).unwrap();
    for (host, password) in [("registry-1.docker.io", "a:b"), ("registry.example:5000", "c")] {
        let expected = secret(&[("username", "me"), ("password", password), ("ca.crt", &authority)]).unwrap();
        assert_eq!(all.docker_login(host).unwrap().fingerprint(), expected.fingerprint());
    }
    assert!(all.docker_login("registry.example").is_none());
}

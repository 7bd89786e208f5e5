//! How hosted OCI registries count requests and take logins.

use axum::http::Method;
use plugate_core::Digest;
use plugate_sources::ErrorKind::FetchFailed;
use plugate_sources::{Config, Credentials, Sources};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::oci::{BASIC, kit, push_files, with_tokens};
use crate::support::{Seen, Site, config, fails, newest, none, paths, reply, secret, sources};

fn docker(logins: &[(&Site, Value)]) -> Credentials {
    let auths: Value =
        logins.iter().map(|(site, it)| (format!("127.0.0.1:{}", site.server.port), it.clone())).collect();
    secret(&[(".dockerconfigjson", &json!({"auths": auths}).to_string())]).unwrap()
}

fn login() -> Value {
    json!({"auth": BASIC[6..]})
}

fn challenge(seen: &Seen) -> Option<axum::response::Response> {
    reply(401, &[("www-authenticate", &format!(r#"Bearer realm="http://{}/token""#, seen.header("host")))], "")
}

#[tokio::test]
async fn a_poll_downloads_no_manifest_where_the_registry_tells_its_digest() {
    let told = Digest::of("told").to_string();
    for (status, media_type, is_believed) in [
        (200, "application/vnd.oci.image.index.v1+json; charset=utf-8", true),
        (200, "text/html", false),
        (405, "text/plain", false),
    ] {
        let digest = told.clone();
        let site = Site::guarded(move |seen| {
            let headers = [("content-type", media_type), ("docker-content-digest", digest.as_str())];
            reply(status, &headers, "").filter(|_| seen.method == Method::HEAD)
        });
        let real = push_files(&site, &["a"])["digest"].take();
        let revision = sources().head(&kit(&site), None, &none(), Instant::now()).await.unwrap();
        let expected = if is_believed { (told.as_str(), 0) } else { (real.as_str().unwrap(), 1) };
        assert_eq!((revision.id.as_str(), site.server.count(|seen| seen.method == Method::GET)), expected);
    }
}

#[tokio::test]
async fn a_password_is_sent_only_in_the_way_that_the_registry_asks_for() {
    let by_token = Site::guarded(|seen| match (seen.uri.path(), seen.header("authorization")) {
        ("/token", BASIC) => reply(200, &[], r#"{"token": "granted"}"#),
        (_, "Bearer granted") => None,
        (_, "") => challenge(seen),
        _ => reply(403, &[], ""),
    });
    let by_password = [401, 404].map(|status| {
        Site::guarded(move |seen| {
            reply(status, &[("www-authenticate", r#"Basic realm="r""#)], "")
                .filter(|_| seen.header("authorization") != BASIC)
        })
    });
    for site in by_password.iter().chain([&by_token]) {
        push_files(site, &["a"]);
        assert_eq!(paths(&newest(&sources(), &kit(site), &docker(&[(site, login())])).await.unwrap()), ["a"]);
    }
}

#[tokio::test]
async fn a_token_service_elsewhere_gets_the_login_only_if_the_secret_has_the_same_for_it() {
    let realm = Site::guarded(|seen| {
        reply(200, &[], json!({"token": if seen.authorization.is_some() { "granted" } else { "none" }}).to_string())
    });
    let site = with_tokens(Some(realm.url("/jwt/auth")));
    let other = docker(&[(&site, login()), (&realm, json!({"username": "me", "password": "other"}))]);
    fails(newest(&sources(), &kit(&site), &other).await, FetchFailed, "the same login for both hosts");
    assert_eq!(realm.logins(), [""; 0]);
    let same = docker(&[(&site, login()), (&realm, login())]);
    assert_eq!(paths(&newest(&sources(), &kit(&site), &same).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn an_identity_token_is_traded_in_a_form_that_no_redirect_carries_away() {
    const FORM: &str =
        "grant_type=refresh_token&client_id=plugate&scope=repository%3Aacme%2Fkit%3Apull&refresh_token=s3%2Bcret";
    let (identity, elsewhere) = (json!({"auth": "MDA6", "identitytoken": "s3+cret"}), Site::new());
    for moved in [None, Some(elsewhere.url("/token"))] {
        let stays = moved.is_none();
        let site = Site::guarded(move |seen| match (seen.uri.path(), &moved) {
            ("/token", Some(moved)) => reply(307, &[("location", moved)], ""),
            ("/token", None) if seen.body == FORM => reply(200, &[], r#"{"access_token": "granted"}"#),
            _ => challenge(seen).filter(|_| seen.header("authorization") != "Bearer granted"),
        });
        push_files(&site, &["a"]);
        let outcome = newest(&sources(), &kit(&site), &docker(&[(&site, identity.clone())])).await;
        assert_eq!(outcome.is_ok(), stays, "{outcome:?}");
    }
    assert_eq!((elsewhere.hits("/token"), elsewhere.server.count(|seen| seen.body.contains("cret"))), (1, 0));
}

#[tokio::test]
async fn a_mirror_is_asked_for_a_token_under_its_own_name_for_the_repository() {
    let upstream = Site::new();
    push_files(&upstream, &["a"]);
    let origin = upstream.url("/v2");
    let mirror = Site::guarded(move |seen| match (seen.uri.path().strip_prefix("/v2/cache"), seen.uri.query()) {
        (None, Some("scope=repository%3Acache%2Facme%2Fkit%3Apull")) => reply(200, &[], r#"{"token": "granted"}"#),
        (Some(rest), _) if seen.authorization.is_some() => reply(307, &[("location", &format!("{origin}{rest}"))], ""),
        _ => challenge(seen),
    });
    let mirrors =
        vec![format!("https://127.0.0.1:{}/v2={}", upstream.server.port, mirror.url("/v2/cache")).parse().unwrap()];
    let tree = newest(&Sources::new(Config { mirrors, ..config() }), &kit(&upstream), &none()).await;
    assert_eq!((paths(&tree.unwrap()), upstream.logins()), (vec!["a"], vec![]));
}

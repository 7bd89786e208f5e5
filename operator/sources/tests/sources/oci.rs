//! Artifacts and images in an OCI registry.

use plugate_core::{Digest, Tree};
use plugate_sources::ErrorKind::{
    FetchFailed, HostDenied, InvalidPlugin, InvalidSpec, LimitExceeded, RevisionUnavailable,
};
use plugate_sources::{Config, Error, HostRule, Location, OciRepository, Origin, Sources};
use serde_json::{Value, json};

use crate::support::packing::{tar_gz, zip};
use crate::support::{Site, config, fails, newest, none, paths, read, reply, secret, sources, top};

const IMAGE: &str = "application/vnd.oci.image.config.v1+json";
const ARTIFACT: &str = "application/vnd.oci.empty.v1+json";
const TITLE: &str = "org.opencontainers.image.title";
pub const BASIC: &str = "Basic bWU6czNjcmV0";

fn store(site: &Site, kind: &str, bytes: impl Into<Vec<u8>>) -> Value {
    let bytes = bytes.into();
    let descriptor = json!({"digest": Digest::of(&bytes), "size": bytes.len()});
    site.put(&format!("/v2/acme/kit/{kind}/{}", Digest::of(&bytes)), bytes);
    descriptor
}

fn layer(site: &Site, bytes: impl Into<Vec<u8>>, annotations: Value) -> Value {
    let mut descriptor = store(site, "blobs", bytes);
    descriptor["annotations"] = annotations;
    descriptor
}

fn tag(site: &Site, manifest: &Value) -> Value {
    site.put("/v2/acme/kit/manifests/latest", manifest.to_string());
    store(site, "manifests", manifest.to_string())
}

fn push(site: &Site, config: &str, layers: &[Value]) -> Value {
    tag(site, &json!({"config": {"mediaType": config, "digest": Digest::of("{}"), "size": 2}, "layers": layers}))
}

pub fn push_files(site: &Site, files: &[&str]) -> Value {
    push(site, "application/vnd.cncf.flux.config.v1+json", &[store(site, "blobs", tar_gz(files))])
}

pub fn kit(site: &Site) -> Location {
    top(Origin::Oci(format!("oci://127.0.0.1:{}/acme/kit", site.server.port).parse().unwrap()))
}

async fn pull(site: &Site) -> Result<Tree, Error> {
    newest(&sources(), &kit(site), &none()).await
}

/// Sends those without the token `granted` to `realm`, or to its own, which wants a login.
pub fn with_tokens(realm: Option<String>) -> Site {
    let own = std::sync::Arc::new(std::sync::OnceLock::new());
    let named = own.clone();
    let site = Site::guarded(move |seen| match (seen.uri.path(), seen.authorization.as_deref()) {
        ("/token", Some(BASIC)) => reply(200, &[], r#"{"access_token": "granted"}"#),
        (_, Some("Bearer granted")) => None,
        _ => reply(401, &[("www-authenticate", &format!(r#"Bearer realm="{}",service="r""#, named.get()?))], ""),
    });
    own.set(realm.unwrap_or_else(|| site.url("/token"))).unwrap();
    push_files(&site, &["a"]);
    site
}

#[tokio::test]
async fn a_tag_is_locked_to_its_digest_and_its_layers_are_downloaded_once() {
    let (site, sources) = (Site::new(), sources());
    let first = push_files(&site, &["a"])["digest"].take();
    let (revision, _) = read(&sources, &kit(&site), "", &none()).await.unwrap();
    assert_eq!((revision.name.as_deref(), &revision.id[..]), (Some("latest"), first.as_str().unwrap()));
    push_files(&site, &["b"]);
    let (_, tree) = read(&sources, &kit(&site), &revision.to_string(), &none()).await.unwrap();
    assert_eq!((paths(&tree), site.hits("/blobs/")), (vec!["a"], 1));
    assert_eq!(paths(&newest(&sources, &kit(&site), &none()).await.unwrap()), ["b"]);
    fails(read(&sources, &kit(&site), "v9", &none()).await, RevisionUnavailable, "has no `v9` in acme/kit");
}

#[tokio::test]
async fn an_oras_artifact_has_files_by_title_and_folders_as_archives() {
    let site = Site::new();
    let folder = layer(&site, tar_gz(&["skills/a"]), json!({TITLE: "skills", "io.deis.oras.content.unpack": "true"}));
    let titled = |title: &str, bytes: &[u8]| layer(&site, bytes, json!({TITLE: title}));
    let archive = titled("data.zip", &zip(&[("kit/inner", "")]));
    push(&site, ARTIFACT, &[folder.clone(), titled("bin/run", b"#!/bin/sh"), archive.clone()]);
    let tree = pull(&site).await.unwrap();
    assert_eq!((paths(&tree), tree.files["bin/run"].executable()), (vec!["bin/run", "data.zip", "skills/a"], true));

    push(&site, ARTIFACT, &[archive]);
    assert_eq!(paths(&pull(&site).await.unwrap()), ["inner"]);
    for (title, words) in
        [("skills/a", "two different entries"), ("../a", "leaves its root"), (".git/config", "`.git`")]
    {
        push(&site, ARTIFACT, &[folder.clone(), titled(title, b"other")]);
        fails(pull(&site).await, InvalidPlugin, words);
    }
}

#[tokio::test]
async fn an_image_is_its_layers_in_order_with_their_whiteouts() {
    let site = Site::new();
    let lower = tar_gz(&["/kept", "gone/a", "replaced", "opaque/deep/old", "merged/a", "again"]);
    let upper =
        tar_gz(&["./replaced", ".wh.gone", "opaque/deep/new", "opaque/.wh..wh..opq", "merged/b", "again", ".wh.again"]);
    push(&site, IMAGE, &[store(&site, "blobs", lower), store(&site, "blobs", upper)]);
    let tree = pull(&site).await.unwrap();
    assert_eq!(paths(&tree), ["again", "kept", "merged/a", "merged/b", "opaque/deep/new", "replaced"]);
    assert_eq!(tree.files["replaced"].bytes(), "./replaced");
}

#[tokio::test]
async fn an_index_leads_to_the_same_manifest_on_every_machine() {
    let site = Site::new();
    let manifests = [("unknown", "unknown"), ("linux", "arm64"), ("linux", "amd64")].map(|(os, architecture)| {
        let mut descriptor = push_files(&site, &[architecture]);
        descriptor["platform"] = json!({"os": os, "architecture": architecture});
        descriptor
    });
    for (count, chosen) in [(3, "amd64"), (2, "arm64")] {
        let index = tag(&site, &json!({"manifests": manifests[..count]}));
        let (revision, tree) = read(&sources(), &kit(&site), "", &none()).await.unwrap();
        assert_eq!((&revision.id[..], paths(&tree)), (index["digest"].as_str().unwrap(), vec![chosen]));
    }
    let note = json!({"mediaType": "application/xml", "digest": Digest::of(""), "size": 0});
    tag(&site, &json!({"manifests": [note, manifests[1]]}));
    assert_eq!(paths(&pull(&site).await.unwrap()), ["arm64"]);
    tag(&site, &json!({"manifests": manifests, "layers": []}));
    fails(pull(&site).await, InvalidPlugin, "either layers or manifests");
}

#[tokio::test]
async fn content_that_does_not_match_its_digest_or_the_limit_is_refused() {
    let site = Site::new();
    let mut blob = store(&site, "blobs", tar_gz(&["a"]));
    let manifest = push(&site, IMAGE, &[blob.clone()]);
    for other in [vec![1], vec![1; 4096]] {
        site.put(&format!("/v2/acme/kit/blobs/{}", blob["digest"].as_str().unwrap()), other);
        fails(pull(&site).await, FetchFailed, "the layer that the registry sent");
    }
    site.put(&format!("/v2/acme/kit/manifests/{}", manifest["digest"].as_str().unwrap()), r#"{"layers": []}"#);
    fails(pull(&site).await, FetchFailed, "the manifest that the registry sent");
    blob["size"] = u64::MAX.into();
    push(&site, IMAGE, &[blob.clone(), blob]);
    fails(pull(&site).await, LimitExceeded, "512 MiB");
}

#[tokio::test]
async fn a_login_is_traded_for_a_token_at_the_registrys_own_realm() {
    let (site, sources) = (with_tokens(None), sources());
    let docker = json!({"auths": {format!("127.0.0.1:{}", site.server.port): {"auth": BASIC[6..]}}}).to_string();
    for keys in [&[("username", "me"), ("password", "s3cret")][..], &[(".dockerconfigjson", &docker)]] {
        assert_eq!(paths(&newest(&sources, &kit(&site), &secret(keys).unwrap()).await.unwrap()), ["a"]);
    }
    assert_eq!(site.server.seen()[1].uri, "/token?service=r&scope=repository%3Aacme%2Fkit%3Apull");
    fails(newest(&sources, &kit(&site), &none()).await, FetchFailed, "give a login");
    let wrong = secret(&[("username", "me"), ("password", "wrong")]).unwrap();
    fails(newest(&sources, &kit(&site), &wrong).await, FetchFailed, "refused the credentials");
}

#[tokio::test]
async fn a_realm_elsewhere_is_asked_without_the_login_and_under_the_host_rule() {
    let (realm, login) = (Site::new(), secret(&[("username", "me"), ("password", "s3cret")]).unwrap());
    let site = with_tokens(Some(realm.put("/token", r#"{"token": "granted"}"#)));
    assert_eq!(paths(&newest(&sources(), &kit(&site), &login).await.unwrap()), ["a"]);
    realm.put("/token", r#"{"token": "anonymous"}"#);
    fails(newest(&sources(), &kit(&site), &login).await, FetchFailed, "`bearerToken`");
    assert_eq!(realm.logins(), [""; 0]);

    let hosts = HostRule::operator(vec![format!("127.0.0.1:{}", site.server.port).parse().unwrap()]);
    fails(newest(&Sources::new(Config::new(hosts)), &kit(&site), &login).await, HostDenied, "gets its tokens from");
}

#[tokio::test]
async fn a_mirror_gets_a_token_of_its_own_and_never_the_login() {
    let (named, realm) = (Site::new(), Site::new());
    let mirror = with_tokens(Some(realm.put("/token", r#"{"token": "granted"}"#)));
    let mirrors = vec![format!("https://127.0.0.1:{}/={}", named.server.port, mirror.url("/")).parse().unwrap()];
    let login = secret(&[("username", "me"), ("password", "s3cret")]).unwrap();
    let tree = newest(&Sources::new(Config { mirrors, ..config() }), &kit(&named), &login).await.unwrap();
    assert_eq!((paths(&tree), realm.logins()), (vec!["a"], vec![]));
    assert!(mirror.logins().iter().all(|login| login == "Bearer granted"));
}

#[tokio::test]
async fn plain_http_needs_an_allowed_host() {
    let site = Site::new();
    let sources = Sources::new(Config::new(HostRule::command_line(vec![])));
    fails(newest(&sources, &kit(&site), &none()).await, HostDenied, "--allow-host");
    assert_eq!(site.hits("/v2"), 0);
}

#[test]
fn a_name_is_read_as_docker_reads_it_and_may_hold_the_ref() {
    let digest = Digest::of("").to_string();
    for (text, shown) in [
        ("kit", "oci://docker.io/library/kit"),
        ("acme/kit:v1", "oci://docker.io/acme/kit:v1"),
        ("index.docker.io/kit", "oci://docker.io/library/kit"),
        ("localhost/kit", "oci://localhost/kit"),
        ("http://registry/a/b/kit", "http://registry/a/b/kit"),
        (&format!("r.example:5000/kit:v1@{digest}"), &format!("oci://r.example:5000/kit:v1@{digest}")),
    ] {
        let repository: OciRepository = text.parse().unwrap();
        assert_eq!((repository.to_string().as_str(), shown.parse()), (shown, Ok(repository)));
    }
    for text in
        ["", "r.example/Kit", "r.example/a/../b", "r.example/kit:", "kit@v1", "me:s3cret@r.example/kit", "ftp://r/kit"]
    {
        assert!(!fails(text.parse::<OciRepository>(), InvalidSpec, "OCI").contains("s3cret"));
    }
    let tagged = Origin::Oci("r.example/kit:v1".parse().unwrap());
    assert_eq!(tagged.reference(None).unwrap().to_string(), "v1");
    assert_eq!(tagged.reference(Some(&digest)).unwrap().to_string(), format!("v1@{digest}"));
    fails(tagged.reference(Some("v2")), InvalidSpec, "says `v1` and ref says `v2`");
    fails(tagged.reference(Some("sha256:12")), InvalidSpec, "not an OCI reference");
}

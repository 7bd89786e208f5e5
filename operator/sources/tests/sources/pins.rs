//! What a floating package stands for.

use futures::future::try_join_all;
use plugate_core::launch::Ecosystem::{Npm, Pypi};
use plugate_core::launch::{Ecosystem, Package};
use plugate_sources::ErrorKind::{FetchFailed, InvalidSpec, RevisionUnavailable};
use plugate_sources::{Config, Registries, Sources};
use serde_json::json;
use tokio::time::Instant;

use crate::npm::{DOCUMENT, publish};
use crate::support::packing::gzip;
use crate::support::{Site, config, fails, reply};

fn pinning(site: &Site) -> Sources {
    let (npm, pypi) = (site.url("/npm/").parse().unwrap(), site.url("/simple").parse().unwrap());
    Sources::new(Config { registries: Registries { npm, pypi, ..Registries::default() }, ..config() })
}

fn package(ecosystem: Ecosystem, name: &str, version: &str) -> Package {
    Package { ecosystem, name: name.to_owned(), version: Some(version.to_owned()).filter(|text| !text.is_empty()) }
}

#[tokio::test]
async fn an_npm_package_is_pinned_as_npx_would_by_one_shared_request() {
    let site = Site::new();
    publish(
        &site,
        &[("1.0.0", 9), ("1.1.0", 0), ("1.2.0", 0), ("2.0.0", 0)],
        json!({"latest": "1.1.0", "next": "2.0.0"}),
    );
    let (sources, now) = (pinning(&site), Instant::now());
    let asked = ["", "latest", "next", "^1", ">1.1 <2", "=7.0.0"].map(|version| package(Npm, "@acme/kit", version));
    let pinned = try_join_all(asked.iter().map(|package| sources.pin(package, now))).await.unwrap();
    assert_eq!(pinned, ["1.1.0", "1.1.0", "2.0.0", "1.1.0", "1.2.0", "7.0.0"]);
    assert_eq!(site.hits(DOCUMENT), 1);

    publish(&site, &[("3.0.0-rc.1", 0)], json!({"latest": "3.0.0-rc.1"}));
    assert_eq!(sources.pin(&asked[0], Instant::now()).await.unwrap(), "3.0.0-rc.1");
}

#[tokio::test]
async fn a_pypi_package_is_pinned_by_pep_440_and_never_to_a_yanked_release() {
    let site = Site::new();
    let files = [
        ("my-kit-0.9-1.tar.gz", json!(false)),
        ("my_kit-1.9-py3-none-any.whl", json!(false)),
        ("my_kit-1.10.tar.gz", json!(true)),
        ("my_kit-1.10-py3-none-any.whl", json!(null)),
        ("my_kit-1.11-py3-none-any.whl", json!("broken")),
        ("my_kit-2.0rc1.tar.gz", json!(false)),
        ("my_kit-3.0.win32.exe", json!(false)),
    ];
    let files = files.map(|(filename, yanked)| json!({"filename": filename, "yanked": yanked}));
    site.put("/simple/my-kit/", json!({"files": files}).to_string());
    site.put("/simple/page/", "<html></html>");
    let (sources, now) = (pinning(&site), Instant::now());
    let pin = async |name, version| sources.pin(&package(Pypi, name, version), now).await;
    for (version, pinned) in [
        ("", "1.10"),
        ("latest", "1.10"),
        (">=1,!=1.10", "1.9"),
        ("==1.*", "1.10"),
        ("<1", "0.9.post1"),
        (">=1.0a1", "2.0rc1"),
        (">1.11", "2.0rc1"),
        ("==1.11", "1.11"),
    ] {
        assert_eq!(pin("my-kit[cli]", version).await.unwrap(), pinned, "{version}");
    }
    fails(pin("my-kit", "~=1.11").await, RevisionUnavailable, "not yanked");
    fails(pin("my-kit", "^1").await, InvalidSpec, "not a version");
    fails(pin("absent", "").await, RevisionUnavailable, "has no PyPI package");
    fails(pin("page", "").await, FetchFailed, "not the JSON");
}

#[tokio::test]
async fn an_npm_registry_without_the_short_form_is_asked_for_the_long_one() {
    let site = Site::guarded(|seen| reply(404, &[], "").filter(|_| seen.header("accept").contains("install-v1")));
    publish(&site, &[("1.0.0", 0)], json!({"latest": "1.0.0"}));
    assert_eq!(pinning(&site).pin(&package(Npm, "@acme/kit", ""), Instant::now()).await.unwrap(), "1.0.0");
}

#[tokio::test]
async fn an_index_that_has_only_html_gives_the_same_pins() {
    const LINKS: &str = r#"<!DOCTYPE html><meta name="pypi:repository-version" content="1.1"><h1>Links for kit</h1>
        <a href="../../p/kit-1.0.tar.gz#sha256=00" title="not data-yanked">kit-1.0.tar.gz</a><br/>
        <A data-requires-python=">=3.9" HREF='kit-1.1-py3-none-any.whl'>
            kit-1.1-py3-none-any.whl
        </A>
        <a href="kit-1.2.tar.gz" data-yanked>kit-1.2.tar.gz</a> <a data-yanked="" href=x>kit-1.3.tar.gz</a>
        <!-- <a href="kit-1.4.tar.gz">kit-1.4.tar.gz</a> -->"#;
    let site = Site::guarded(|seen| {
        let page = match seen.uri.path() {
            _ if !seen.header("accept").contains("text/html") => return reply(406, &[], ""),
            "/simple/kit/" => gzip(LINKS.as_bytes()),
            "/simple/next/" => LINKS.replace(r#""1.1""#, r#""2.0""#).into(),
            _ => r#"<a href="/login">Sign in</a>"#.into(),
        };
        reply(200, &[("content-type", "text/html; charset=UTF-8")], page)
    });
    let (sources, now) = (pinning(&site), Instant::now());
    let pin = async |name, version| sources.pin(&package(Pypi, name, version), now).await;
    assert_eq!([pin("kit", "").await.unwrap(), pin("kit", "<1.1").await.unwrap()], ["1.1", "1.0"]);
    fails(pin("next", "").await, FetchFailed, "version 2.0 of");
    fails(pin("private", "").await, FetchFailed, "lists no files");
}

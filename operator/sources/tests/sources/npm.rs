//! npm packages as a source.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use plugate_sources::ErrorKind::{FetchFailed, InvalidPlugin, InvalidSpec, RevisionUnavailable};
use plugate_sources::{Config, Location, NpmPackage, Origin, Registries, Sources};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::support::packing::{gzip, tar_gz};
use crate::support::{Site, config, fails, none, paths, read, secret, sources, top};

pub const DOCUMENT: &str = "/npm/@acme%2Fkit";

/// Publishes `(version, age in days)`, and returns the package's document.
pub fn publish(site: &Site, releases: &[(&str, i64)], tags: Value) -> Value {
    let mut document = json!({"dist-tags": tags, "time": {"unpublished": {}}});
    for (version, days) in releases {
        let tarball = tar_gz(&[&format!("package/{version}")]);
        let integrity = format!("sha1-AAAA sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&tarball)));
        let url = site.put(&format!("/npm/kit-{version}.tgz"), tarball);
        document["versions"][version] = json!({"dist": {"tarball": url, "integrity": integrity}});
        document["time"][version] = (Timestamp::now() - SignedDuration::from_hours(days * 24)).to_string().into();
    }
    site.put(DOCUMENT, gzip(document.to_string().as_bytes()));
    document
}

fn kit(site: &Site) -> Location {
    top(Origin::Npm(site.url("/npm/@acme/kit").parse().unwrap()))
}

#[tokio::test]
async fn a_ref_takes_the_release_that_npm_would_of_those_a_week_old() {
    let (site, sources) = (Site::new(), sources());
    let old = [("1.2.0", 90), ("1.2.5", 80), ("1.3.0", 70), ("1.4.0", 7), ("1.5.0-rc.1", 9), ("3.0.0", 50)];
    let mut document = publish(
        &site,
        &[&old[..], &[("1.5.0", 6), ("2.0.0", 1)]].concat(),
        json!({"latest": "2.0.0", "next": "1.5.0", "rc": "1.5.0-rc.1"}),
    );
    document["versions"]["1.2.5"]["deprecated"] = "use 1.3".into();
    site.put(DOCUMENT, document.to_string());
    for (reference, found) in [
        ("", "latest@1.4.0"),
        ("^1", "^1@1.4.0"),
        ("1.2", "1.2@1.2.0"),
        (">=1 <1.4 || ^9", ">=1 <1.4 || ^9@1.3.0"),
        ("rc", "rc@1.5.0-rc.1"),
        ("v1.3.0", "1.3.0"),
        ("latest@1.2.0", "latest@1.2.0"),
    ] {
        let (revision, tree) = read(&sources, &kit(&site), reference, &none()).await.unwrap();
        assert_eq!((revision.to_string().as_str(), paths(&tree)), (found, vec![revision.id.as_str()]));
        assert_eq!((tree.folder.as_deref(), tree.notices.len()), (Some("kit"), 0));
    }
    assert_eq!((site.hits(DOCUMENT), site.hits("1.4.0.tgz")), (1, 1));

    let (_, tree) = read(&sources, &kit(&site), "1.2.5", &none()).await.unwrap();
    assert_eq!(tree.notices, ["@acme/kit@1.2.5 is deprecated: use 1.3"]);
    for reference in ["2.0.0", "next", "^2"] {
        fails(read(&sources, &kit(&site), reference, &none()).await, RevisionUnavailable, "less than seven days old");
    }
    for reference in ["9.0.0", "beta", "^4"] {
        fails(read(&sources, &kit(&site), reference, &none()).await, RevisionUnavailable, "`latest` is 2.0.0");
    }
}

#[tokio::test]
async fn a_release_that_cannot_be_checked_is_refused() {
    let site = Site::new();
    let good = publish(&site, &[("1.0.0", 30)], json!({"latest": "1.0.0"}));
    let other = site.put("/other.tgz", tar_gz(&["package/other"]));
    for (pointer, value, kind, words) in [
        ("/time", json!({"1.0.0": "recently"}), RevisionUnavailable, "does not say when"),
        ("/versions/1.0.0/dist/integrity", json!("sha1-AAAA"), InvalidPlugin, "no sha512"),
        ("/versions/1.0.0/dist/tarball", json!(other), FetchFailed, "does not match"),
        ("/versions/1.0.0/dist/tarball", json!("file:///kit.tgz"), FetchFailed, "no usable tarball"),
    ] {
        let mut document = good.clone();
        *document.pointer_mut(pointer).unwrap() = value;
        site.put(DOCUMENT, document.to_string());
        fails(read(&sources(), &kit(&site), "", &none()).await, kind, words);
    }
    fails(read(&sources(), &kit(&Site::new()), "", &none()).await, RevisionUnavailable, "has no npm package @acme/kit");
}

#[tokio::test]
async fn a_registry_without_dates_serves_with_a_warning_unless_it_stands_for_the_public_one() {
    let site = Site::new();
    let mut document = publish(&site, &[("1.0.0", 0)], json!({"latest": "1.0.0"}));
    document["time"] = Value::Null;
    document["versions"]["0.1.0"] = json!({"dist": null});
    document["versions"]["0.2.0"] = json!({"dist": {"integrity": false}});
    site.put(DOCUMENT, document.to_string());
    let (_, tree) = read(&sources(), &kit(&site), "", &none()).await.unwrap();
    assert!(tree.notices[0].ends_with("no publishing dates, so @acme/kit@1.0.0 may be less than seven days old"));

    let registries = Registries { npm: site.url("/npm").parse().unwrap(), ..Registries::default() };
    let mirrored = Sources::new(Config { registries, ..config() });
    for location in [kit(&site), top(Origin::Npm("@acme/kit".parse().unwrap()))] {
        fails(read(&mirrored, &location, "", &none()).await, RevisionUnavailable, "does not say when");
    }
}

#[tokio::test]
async fn a_token_goes_to_the_registry_and_not_to_a_tarball_host_elsewhere() {
    let (site, elsewhere) = (Site::new(), Site::new());
    let mut document = publish(&site, &[("1.0.0", 30)], json!({}));
    document["versions"]["2.0.0"] = publish(&elsewhere, &[("2.0.0", 30)], json!({}))["versions"]["2.0.0"].take();
    document["time"]["2.0.0"] = document["time"]["1.0.0"].clone();
    site.put(DOCUMENT, document.to_string());
    let (sources, token) = (sources(), secret(&[("bearerToken", "s3cret")]).unwrap());
    for version in ["1.0.0", "2.0.0"] {
        read(&sources, &kit(&site), version, &token).await.unwrap();
    }
    assert_eq!(site.logins(), ["Bearer s3cret"; 2]);
    assert_eq!((elsewhere.hits(".tgz"), elsewhere.logins()), (1, vec![]));
}

#[tokio::test]
async fn a_bare_name_is_read_from_the_configured_registry() {
    let site = Site::new();
    publish(&site, &[("1.0.0", 30)], json!({"latest": "1.0.0"}));
    let registries = Registries { npm: site.url("/npm").parse().unwrap(), ..Registries::default() };
    let location = top(Origin::Npm("npm:@acme/kit".parse().unwrap()));
    let (_, tree) = read(&Sources::new(Config { registries, ..config() }), &location, "", &none()).await.unwrap();
    assert_eq!(paths(&tree), ["1.0.0"]);
}

#[test]
fn names_and_refs_are_read_by_npms_rules() {
    for (text, shown) in [
        ("kit", "npm:kit"),
        ("npm:@acme/kit", "npm:@acme/kit"),
        ("https://r.example/kit/", "https://r.example/kit"),
        ("https://r.example/a/b/@acme%2Fkit", "https://r.example/a/b/@acme/kit"),
    ] {
        let package: NpmPackage = text.parse().unwrap();
        assert_eq!((package.to_string().as_str(), shown.parse()), (shown, Ok(package)));
    }
    assert_eq!(NpmPackage::new("@acme/kit", Some("https://r.example/a")), "https://r.example/a/@acme/kit".parse());
    for text in
        ["", "..", "a/b", "@acme", "kit@1", "https://r.example", "https://me:s3cret@r.example/kit", "me:s3cret@kit"]
    {
        assert!(!fails(text.parse::<NpmPackage>(), InvalidSpec, "npm").contains("s3cret"));
    }
    for reference in ["latest@^1", "git+https://r.example/kit", "a b", "é"] {
        fails(Origin::Npm("kit".parse().unwrap()).reference(Some(reference)), InvalidSpec, "`1.4.0`");
    }
}

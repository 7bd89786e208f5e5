//! Finding an entry in a marketplace's list.

use plugate_core::Error;
use plugate_core::marketplace::{Entry, EntrySource, Marketplace};
use serde_json::{Value, json};

use crate::kit::assert_says;

fn shelf(mut list: Value) -> Marketplace {
    list["name"] = "shelf".into();
    Marketplace::parse(list.to_string().as_bytes()).unwrap()
}

fn from(source: Value) -> Result<Entry, Error> {
    shelf(json!({"metadata": {"pluginRoot": "./kits"}, "plugins": [{"name": "kit", "source": source}]})).find("kit")
}

fn git(url: &str, path: Option<&str>) -> EntrySource {
    EntrySource::Git { url: url.into(), path: path.map(Into::into), reference: None, sha: None }
}

#[test]
fn only_a_bare_name_lies_below_the_plugin_root() {
    for (written, folder) in [("kit", "kits/kit"), ("./kit/", "kit"), ("a/b", "a/b"), (".", ""), ("./", "")] {
        assert_eq!(from(written.into()).unwrap().source, EntrySource::Folder(folder.into()), "{written}");
    }
}

#[test]
fn each_kind_of_source_is_read() {
    let (hub, sha) = ("https://github.com/acme/kit.git", "A1".repeat(20));
    let cases = [
        (
            json!({"source": "github", "repo": "acme/kit", "ref": "v1", "sha": sha}),
            EntrySource::Git { url: hub.into(), path: None, reference: Some("v1".into()), sha: Some("a1".repeat(20)) },
        ),
        (json!({"source": "url", "url": "git@git.example:kit"}), git("git@git.example:kit", None)),
        (json!({"source": "git-subdir", "url": "acme/kit", "path": "./a/b/"}), git(hub, Some("a/b"))),
        (
            json!({"source": "npm", "package": "@acme/kit", "version": "^2"}),
            EntrySource::Npm { package: "@acme/kit".into(), version: Some("^2".into()), registry: None },
        ),
        (
            json!({"source": "archive", "url": "https://dl.example/k.zip", "sha256": "AB".repeat(32)}),
            EntrySource::Archive { url: "https://dl.example/k.zip".into(), sha256: Some("ab".repeat(32)) },
        ),
    ];
    for (written, source) in cases {
        let entry = from(written).unwrap();
        assert_eq!((entry.source, entry.notices), (source, vec![]));
    }
}

#[test]
fn the_path_of_a_url_source_is_used_with_a_notice() {
    let entry = from(json!({"source": "url", "url": "https://git.example/all", "path": "kit"})).unwrap();
    assert_eq!(entry.source, git("https://git.example/all", Some("kit")));
    assert_says(&entry.notices[0], "Claude Code ignores `path`");
}

#[test]
fn a_bad_entry_fails_only_itself() {
    let bad = [
        (json!({"source": {"source": "command", "command": "make"}}), "`command`"),
        (json!({"source": "./a", "headersHelper": "token"}), "`headersHelper`"),
        (json!({"source": {"source": "archive", "url": "https://a.example", "headersHelper": "x"}}), "`headersHelper`"),
        (json!({"source": {"source": "pip", "package": "kit"}}), "unknown kind `pip`"),
        (json!({"source": {"source": "github", "repo": "a/b", "sha": "abc1234"}}), "40 hex digits"),
        (json!({"source": {"source": "github", "repo": "a/.."}}), "owner/name"),
        (json!({"source": {"source": "git-subdir", "url": "a/b"}}), "`source.path` is missing"),
        (json!({"source": "./a/../../b"}), "no `..`"),
        (json!({"source": "/srv/kit"}), "must be relative"),
        (json!({"source": "./a", "strict": "no"}), "true or false"),
        (json!({}), "`source` must be"),
    ];
    for (mut entry, cause) in bad {
        entry["name"] = "bad".into();
        let shelf = shelf(json!({"plugins": [entry, {"name": "good", "source": "./good"}]}));
        let Err(Error::InvalidPlugin(error)) = shelf.find("bad") else { panic!("{entry} was not refused") };
        assert_says(error, cause);
        assert!(shelf.find("good").is_ok());
    }
}

#[test]
fn a_listing_has_every_entry_and_the_first_of_a_name_installs() {
    let first = json!({"name": "kit", "source": "./a", "version": "1", "description": "Tools"});
    let shelf = shelf(json!({"plugins": [first, {"name": "kit", "source": "./b"}, 7]}));
    let listed: Vec<_> =
        shelf.listing().map(|it| json!([it.name, it.version, it.description, it.entry.is_ok()])).collect();
    assert_eq!(
        json!(listed),
        json!([["kit", "1", "Tools", true], ["kit", null, null, false], ["plugins[2]", null, null, false]])
    );
    assert_eq!(shelf.find("kit").unwrap().source, EntrySource::Folder("a".into()));
}

#[test]
fn renames_are_followed_to_an_entry_a_removal_or_a_loop() {
    let renames = json!({"oldest": "old", "old": "kit", "gone": null, "here": "there", "there": "here"});
    let shelf = shelf(json!({"renames": renames, "plugins": [{"name": "kit", "source": "./kit"}]}));
    let entry = shelf.find("oldest").unwrap();
    assert_eq!(entry.declared["name"], "kit");
    assert_says(&entry.notices[0], "renamed `oldest` to `kit`");
    assert_says(shelf.find("gone").unwrap_err().to_string(), "was removed");
    assert_says(shelf.find("here").unwrap_err().to_string(), "has no plugin `here`");
}

#[test]
fn a_wrong_name_suggests_near_ones() {
    let plugins = ["review-kit", "weather", "code-review"].map(|name| json!({"name": name, "source": "."}));
    let shelf = shelf(json!({"plugins": plugins}));
    for (wrong, mend) in
        [("Reveiw-kit", "mean `review-kit`?"), ("review", "`review-kit` or `code-review`"), ("x", "the 3")]
    {
        let Err(Error::InvalidSpec(error)) = shelf.find(wrong) else { panic!("{wrong} was not refused") };
        assert_says(error, mend);
    }
}

#[test]
fn a_file_that_is_no_list_is_refused() {
    for (text, cause) in [("{", "not JSON"), ("[]", "`plugins`"), (r#"{"plugins": []}"#, "`name`")] {
        assert_says(Marketplace::parse(text.as_bytes()).unwrap_err().to_string(), cause);
    }
}

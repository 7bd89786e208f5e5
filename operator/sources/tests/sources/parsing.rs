//! What users write: URLs, paths, refs, hosts and Secrets.

use plugate_core::Digest;
use plugate_sources::ErrorKind::InvalidSpec;
use plugate_sources::{AllowedHost, Error, GitUrl, Origin, Reference, Revision, SubPath};

use crate::support::{fails, none, secret};

const ID: &str = "4f0c2a91aabbccddeeff00112233445566778899";

fn reference(text: &str) -> Result<Reference, Error> {
    Origin::Git("https://example.com/a".parse().unwrap()).reference(Some(text))
}

#[test]
fn spellings_of_one_url_are_equal() {
    let plain: GitUrl = "https://example.com/acme/kit".parse().unwrap();
    for text in [" https://example.com/acme/kit/\n", "HTTPS://Example.COM:443/acme/kit//"] {
        assert_eq!(text.parse::<GitUrl>().unwrap(), plain);
    }
    assert_eq!(plain.to_string(), "https://example.com/acme/kit");
}

#[test]
fn a_refused_url_gets_its_mend_and_is_never_repeated() {
    for (text, words) in [
        ("https://me:hunter2@example.com/a", "source.secretRef"),
        ("https://hunter2@example.com/a", "source.secretRef"),
        ("https://me:hunter2/x@example.com/a", "malformed"),
        ("https://example.com/a?token=hunter2", "`?`"),
        ("https://example.com/a\nhunter2", "control character"),
        ("ssh://git:hunter2@example.com/a", "source.secretRef"),
        ("git:hunter2@example.com:a", "must start with https://"),
        ("git@example.com:--upload-pack=hunter2", "does not start with `-`"),
        ("ssh://git@example.com/a%0Ahunter2", "control character"),
        ("git@example.com:../hunter2", "`..`"),
        ("file:///hunter2", "local file"),
        ("git://example.com/hunter2", "must start with https://"),
        ("example.com/hunter2", "must start with https://"),
        ("", "must start with https://"),
    ] {
        assert!(!fails(text.parse::<GitUrl>(), InvalidSpec, words).contains("hunter2"));
    }
}

#[test]
fn a_path_is_normalised_and_reads_back() {
    for (text, shown) in [("./a/", "a"), ("/a", "a"), ("a//b", "a/b"), (".", "."), ("", "."), ("a..b", "a..b")] {
        let path: SubPath = text.parse().unwrap();
        assert_eq!(path.to_string(), shown);
        assert_eq!(shown.parse::<SubPath>().unwrap(), path);
    }
    assert_eq!("/".parse::<SubPath>().unwrap(), SubPath::default());
}

#[test]
fn a_path_may_not_climb_or_use_backslashes() {
    fails("a/../b".parse::<SubPath>(), InvalidSpec, "`..`");
    fails(r"a\b".parse::<SubPath>(), InvalidSpec, "backslash");
}

#[test]
fn each_form_of_ref_is_read() {
    for (text, name, id) in [
        ("", None, None),
        ("HEAD", None, None),
        (" main ", Some("main"), None),
        ("refs/pull/7/head", Some("refs/pull/7/head"), None),
        ("refs/heads/deadbeef", Some("refs/heads/deadbeef"), None),
        ("20260101", Some("20260101"), None),
        ("@acme/kit@1.2.0", Some("@acme/kit@1.2.0"), None),
        (&ID.to_uppercase(), None, Some(ID)),
        (&format!("sha1:{ID}"), None, Some(ID)),
        (&format!("main@{ID}"), Some("main"), Some(ID)),
        (&format!("main@sha1:{ID}"), Some("main"), Some(ID)),
        (&format!("kit@1.2.0@{ID}"), Some("kit@1.2.0"), Some(ID)),
        (&format!("deadbeef@{ID}"), Some("deadbeef"), Some(ID)),
    ] {
        let read = reference(text).unwrap();
        assert_eq!((read.name.as_deref(), read.id.as_deref()), (name, id), "{text}");
        assert_eq!(reference(&read.to_string()).unwrap(), read);
    }
}

#[test]
fn a_shortened_commit_is_told_to_give_all_its_digits() {
    for text in ["4f0c2a9", "main@4f0c2a91", "main@4f0c2a91…", "main@sha1:4f0c2a91", &ID[..39]] {
        fails(reference(text), InvalidSpec, "all 40 digits");
    }
}

#[test]
fn a_name_that_git_forbids_or_that_hides_characters_is_refused() {
    for text in ["a b", "a..b", "main~1", "a\nb", "v*", "ma\u{202e}in", &format!("@{ID}"), &"x".repeat(600)] {
        fails(reference(text), InvalidSpec, "is not a git ref");
    }
}

#[test]
fn a_folder_takes_no_ref() {
    let folder = Origin::Folder(".".into());
    assert_eq!(folder.reference(None).unwrap(), Reference::default());
    fails(folder.reference(Some("main")), InvalidSpec, "no branches or tags");
}

#[test]
fn a_revision_reads_back_and_has_a_short_form() {
    for (text, short) in [
        (format!("kit@1@{ID}"), "kit@1@4f0c2a91"),
        (ID.to_owned(), "4f0c2a91"),
        // A version in the MCP Registry may look like a commit, and its letter case counts.
        (ID.to_uppercase(), "4F0C2A91"),
        (">=1 <2@1.4.0-Beta.10".to_owned(), ">=1 <2@1.4.0-Beta.10"),
        (Digest::of("").to_string(), "sha256:e3b0c442"),
    ] {
        let revision: Revision = text.parse().unwrap();
        assert_eq!((revision.to_string(), revision.short().as_str()), (text, short));
    }
    fails("main@".parse::<Revision>(), InvalidSpec, "not a revision");
}

#[test]
fn an_allowed_host_is_a_name_or_an_address_with_an_optional_port() {
    for (text, shown) in
        [("Git.Example:80", "git.example:80"), ("::1", "[::1]"), ("[::1]", "[::1]"), ("[::1]:8", "[::1]:8")]
    {
        assert_eq!(text.parse::<AllowedHost>().unwrap().to_string(), shown);
    }
    for text in ["", "http://a", "a/b", "a:", "a:99999", "*.a", "a,b", "me@a"] {
        fails(text.parse::<AllowedHost>(), InvalidSpec, "HOST:PORT");
    }
}

#[test]
fn a_secret_that_cannot_be_used_says_which_keys_are_wrong() {
    for (keys, words) in [
        (&[("token", "hunter2")][..], "`username` and `password`, `bearerToken`, or `ca.crt`"),
        (&[("password", "hunter2")], "no `username`"),
        (&[("username", "hunter2"), ("password", "\n")], "no `password`"),
        (&[("username", "me"), ("password", "hunter2"), ("bearerToken", "hunter2")], "both"),
        (&[("bearerToken", "hunter2\nmore")], "one line"),
        (&[("ca.crt", "hunter2")], "PEM"),
    ] {
        assert!(!fails(secret(keys), InvalidSpec, words).contains("hunter2"));
    }
}

#[test]
fn credentials_differ_by_fingerprint_and_show_nothing() {
    let basic = |username, password| secret(&[("username", username), ("password", password)]).unwrap();
    assert_eq!(basic("a", "bc\r\n").fingerprint(), basic("a", "bc").fingerprint());
    assert_ne!(basic("ab", "c").fingerprint(), basic("a", "bc").fingerprint());
    assert_ne!(none().fingerprint(), basic("a", "bc").fingerprint());
    assert_eq!(format!("{:?}", basic("a", "bc")), "Credentials { .. }");
}

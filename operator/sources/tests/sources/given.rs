//! The content of a ConfigMap.

use plugate_core::Digest;
use plugate_sources::ErrorKind::{InvalidPlugin, RevisionUnavailable};
use plugate_sources::{Given, Location, Origin};

use crate::support::packing::tar_gz;
use crate::support::{fails, none, paths, read, sources, top};

fn given(entries: &[(&str, &[u8])]) -> Location {
    let entries = entries.iter().map(|(key, bytes)| ((*key).to_owned(), bytes.to_vec().into()));
    top(Origin::Given(Given::new("rules", entries.collect())))
}

#[tokio::test]
async fn keys_are_paths_and_scripts_are_executable() {
    let location = given(&[("tools__check.sh", b"#!/bin/sh"), ("tools__notes.md", b"#")]);
    let (revision, tree) = read(&sources(), &location, "", &none()).await.unwrap();
    let modes: Vec<_> = tree.files.iter().map(|(path, file)| (path.as_str(), file.executable())).collect();
    assert_eq!(modes, [("tools/check.sh", true), ("tools/notes.md", false)]);
    assert_eq!(tree.folder.as_deref(), Some("rules"));
    let pairs =
        format!(r#"[["tools__check.sh","{}"],["tools__notes.md","{}"]]"#, Digest::of("#!/bin/sh"), Digest::of("#"));
    assert_eq!(revision.id, Digest::of(pairs).to_string());
    fails(sources().tree(&given(&[("a", b"")]), &revision, &none()).await, RevisionUnavailable, &revision.id);
}

#[tokio::test]
async fn a_lone_archive_is_unpacked_and_known_by_its_own_digest() {
    for (packed, folder) in [("a", "rules"), ("kit/a", "kit")] {
        let archive = tar_gz(&[packed]);
        let (revision, tree) = read(&sources(), &given(&[("any", &archive)]), "", &none()).await.unwrap();
        assert_eq!((tree.folder.as_deref(), paths(&tree)), (Some(folder), vec!["a"]));
        assert_eq!(revision.id, Digest::of(archive).to_string());
    }
}

#[tokio::test]
async fn a_key_that_is_no_safe_path_is_refused() {
    for (key, words) in [("__init__.py", "stands for `/`"), ("a__..__b", "stands for `/`"), (".git__config", "`.git`")]
    {
        fails(read(&sources(), &given(&[(key, b"")]), "", &none()).await, InvalidPlugin, words);
    }
}

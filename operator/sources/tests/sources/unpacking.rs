//! What may come out of an archive.

use plugate_core::{Gap, Tree};
use plugate_sources::ErrorKind::{InvalidPlugin, LimitExceeded};
use plugate_sources::{Error, Limits, unpack};
use tar::EntryType::{Directory, Fifo, GNULongName, Link, Regular, Symlink};

use crate::support::packing::{gzip, tar, tar_gz, zip};
use crate::support::{fails, paths};

fn open(archive: Vec<u8>) -> Result<Tree, Error> {
    unpack(&archive.into(), &Limits::default())
}

#[test]
fn a_lone_folder_is_the_root_unless_it_is_plugin_content() {
    for (packed, folder, found) in [
        (&["kit/a", "__MACOSX/kit/._a", "._kit"][..], Some("kit"), &["a"][..]),
        (&["./kit/inner/a"], Some("kit"), &["inner/a"]),
        (&["kit/a", "b"], None, &["b", "kit/a"]),
        (&["skills/a/SKILL.md"], None, &["skills/a/SKILL.md"]),
        (&[".claude-plugin/plugin.json"], None, &[".claude-plugin/plugin.json"]),
        (&["skills/.claude-plugin/plugin.json"], Some("skills"), &[".claude-plugin/plugin.json"]),
    ] {
        let tree = open(tar_gz(packed)).unwrap();
        assert_eq!((tree.folder.as_deref(), paths(&tree).as_slice()), (folder, found));
    }
}

#[test]
fn links_are_resolved_inside_the_root_and_are_gaps_outside_it() {
    let archive = tar(&[
        (Regular, "kit/a", "one"),
        (Link, "kit/hard", "./kit/a"),
        (Symlink, "kit/soft", "a"),
        (Symlink, "kit/out", "../kit/a"),
        (Symlink, "kit/absolute", "/a"),
        (Fifo, "kit/pipe", ""),
    ]);
    let tree = unpack(&archive.into(), &Limits { stray_links: 2, ..Limits::default() }).unwrap();
    assert_eq!(paths(&tree), ["a", "hard", "soft"]);
    assert!(tree.files.values().all(|file| file.bytes() == "one"));
    assert_eq!(Vec::from_iter(tree.gaps.into_values()), [Gap::EscapingLink, Gap::EscapingLink, Gap::Special]);
}

#[test]
fn an_archive_that_two_tools_could_unpack_differently_is_refused() {
    for (entries, words) in [
        (&[(Regular, "a", "one"), (Regular, "./a", "two")][..], "two different entries named `./a`"),
        (&[(Regular, "a/b", ""), (Symlink, "a", "c")], "two different entries"),
        (&[(Symlink, "a", "c"), (Regular, "a/b", "")], "below a file or a link"),
        (&[(Link, "a", "b"), (Regular, "b", "")], "no earlier file"),
        (&[(Directory, "d", ""), (Link, "a", "d")], "no earlier file"),
        (&[(Link, "a", "../b")], "leaves its root"),
        (&[(Regular, "a/../b", "")], "leaves its root"),
        (&[(Regular, "/a", "")], "leaves its root"),
        (&[(Regular, "a\\..\\b", "")], "lead out of its folder"),
        (&[(Regular, ".", "")], "no name"),
    ] {
        fails(open(tar(entries)), InvalidPlugin, words);
    }
    let mut twice = zip(&[("name-1", "one"), ("name-2", "two")]);
    for at in 0..twice.len() {
        if twice[at..].starts_with(b"name-2") {
            twice[at + 5] = b'1';
        }
    }
    fails(open(twice), InvalidPlugin, "two entries with one name");
    fails(open(zip(&[("../a", "")])), InvalidPlugin, "leaves its root");
}

#[test]
fn a_file_may_be_listed_twice_with_the_same_content() {
    assert_eq!(paths(&open(tar(&[(Regular, "a", "one"), (Regular, "./a", "one")])).unwrap()), ["a"]);
}

#[test]
fn a_git_folder_is_refused_wherever_it_is() {
    for path in [".git/config", "kit/vendor/.GIT/config"] {
        fails(open(tar_gz(&["kit/a", path])), InvalidPlugin, "`.git` folder");
        fails(open(zip(&[("kit/a", ""), (path, "")])), InvalidPlugin, "`.git` folder");
    }
}

#[test]
fn limits_hold_while_reading() {
    let limits = Limits { unpacked_bytes: 1 << 16, objects: 4, ..Limits::default() };
    let large = "x".repeat(1 << 17);
    for (archive, words) in [
        (gzip(&tar(&[(Regular, "a", &large)])), "unpacks to more than"),
        (gzip(&tar(&[(Directory, "a", &large)])), "unpacks to more than"),
        (zip(&[("a", &large)]), "unpacks to more than"),
        (tar_gz(&["a", "b", "c", "d", "e"]), "4 entries"),
        (zip(&[("a/b/c/d/e", "")]), "4 entries"),
        (zip(&[(&"a/".repeat(300), "")]), "folders deep"),
        (zip(&[(&"a".repeat(300), "")]), "a name longer"),
    ] {
        fails(unpack(&archive.into(), &limits), LimitExceeded, words);
    }
    let name = "x".repeat(2 << 20);
    fails(open(tar(&[(GNULongName, "", &name), (Regular, "a", "")])), LimitExceeded, "a header larger than 1 MiB");
}

#[test]
fn what_is_no_whole_archive_is_refused() {
    fails(open(b"<html>Sign in</html>".to_vec()), InvalidPlugin, "neither a zip nor a tar.gz");
    fails(open(vec![0x28, 0xb5, 0x2f, 0xfd, 0]), InvalidPlugin, "zstd");
    for whole in [tar_gz(&["a", "b"]), zip(&[("a", "one"), ("b", "two")])] {
        for length in 0..whole.len() {
            fails(open(whole[..length].to_vec()), InvalidPlugin, "the archive");
        }
    }
}

#[test]
fn gzip_may_have_several_members_and_padding() {
    let plain = tar(&[(Regular, "a", "one"), (Regular, "b", "two")]);
    let tree = open([gzip(&plain[..1024]), gzip(&plain[1024..]), vec![0; 100]].concat()).unwrap();
    assert_eq!(paths(&tree), ["a", "b"]);
}

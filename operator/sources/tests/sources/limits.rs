//! Each limit, at its edge and against sources built to multiply.

use plugate_sources::ErrorKind::LimitExceeded;
use plugate_sources::{Limits, SubPath, read_folder};

use crate::support::{Repo, Server, at, fails, limited, newest, none, paths, sources};

#[tokio::test]
async fn a_plugin_may_reach_each_limit_and_not_pass_it() {
    let repo = Repo::with(&["a/b/c", "d", "e"]);
    let location = at(&Server::plain(&repo).url(), "");
    let exact = Limits { files: 3, bytes: 7, file_bytes: 5, path_bytes: 5, depth: 3, ..Limits::default() };
    assert_eq!(newest(&limited(exact), &location, &none()).await.unwrap().files.len(), 3);
    assert_eq!(read_folder(repo.root(), &SubPath::default(), &exact).unwrap().files.len(), 3);
    for (limits, words) in [
        (Limits { files: 2, ..exact }, "2 files"),
        (Limits { bytes: 6, ..exact }, "6 bytes"),
        (Limits { file_bytes: 4, ..exact }, "`a/b/c` is larger than the limit of 4 bytes"),
        (Limits { path_bytes: 4, ..exact }, "`a/b/c` is longer than the limit of 4 bytes"),
        (Limits { depth: 2, ..exact }, "2 parts"),
    ] {
        fails(newest(&limited(limits), &location, &none()).await, LimitExceeded, words);
        fails(read_folder(repo.root(), &SubPath::default(), &limits), LimitExceeded, words);
    }
}

#[tokio::test]
async fn a_plugins_limits_do_not_count_its_neighbours() {
    let repo = Repo::with(&["kit/a", "other/a-rather-long-name", "other/b"]);
    let sources = limited(Limits { files: 1, file_bytes: 5, ..Limits::default() });
    assert_eq!(paths(&newest(&sources, &at(&Server::plain(&repo).url(), "kit"), &none()).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_download_stops_at_its_cap() {
    let repo = Repo::empty();
    repo.write("noise", (0..2000).map(|n| plugate_core::Digest::of(n.to_string()).hex()).collect::<String>());
    repo.commit();
    let sources = limited(Limits { download_bytes: 10_000, ..Limits::default() });
    fails(newest(&sources, &at(&Server::plain(&repo).url(), ""), &none()).await, LimitExceeded, "10000 bytes");
}

#[tokio::test]
async fn a_commit_with_too_many_objects_is_refused() {
    let repo = Repo::with(&["kit/a", "other/b"]);
    let sources = limited(Limits { objects: 5, ..Limits::default() });
    fails(
        newest(&sources, &at(&Server::plain(&repo).url(), "kit"), &none()).await,
        LimitExceeded,
        "5 files and folders",
    );
}

#[tokio::test]
async fn deltas_are_read_and_count_as_what_they_unpack_to() {
    let repo = Repo::empty();
    let content = |n| format!("{}{n}", "line\n".repeat(20_000));
    for n in 0..10 {
        repo.write(&n.to_string(), content(n));
    }
    repo.commit();
    let location = at(&Server::plain(&repo).url(), "");
    let up_to = |unpacked_bytes| limited(Limits { unpacked_bytes, ..Limits::default() });
    let tree = newest(&up_to(1_010_000), &location, &none()).await.unwrap();
    assert!((0..10).all(|n| tree.files[&n.to_string()].bytes() == &content(n)));
    fails(newest(&up_to(1_000_000), &location, &none()).await, LimitExceeded, "unpacks to more than");
}

#[tokio::test]
async fn a_tree_that_repeats_itself_hits_a_limit_whatever_its_leaves_are() {
    let repo = Repo::empty();
    let location = at(&Server::plain(&repo).url(), "");
    for (mode, leaf, words) in [
        ("100644", repo.blob(b""), "50000 files"),
        ("100644", repo.blob(&vec![0; 1 << 20]), "256 MiB"),
        ("120000", repo.blob(b"nowhere"), "50000 files"),
        ("120000", repo.blob("./".repeat(2000).as_bytes()), "too many folders and links"),
        ("40000", repo.tree(&[]), "too many folders and links"),
    ] {
        let tenfold =
            |mode, id: &str| repo.tree(&b"0123456789".chunks(1).map(|name| (mode, name, id)).collect::<Vec<_>>());
        repo.commit_tree(&(0..10).fold(tenfold(mode, &leaf), |tree, _| tenfold("40000", &tree)));
        fails(newest(&sources(), &location, &none()).await, LimitExceeded, words);
    }
}

#[test]
fn links_that_multiply_a_folder_hit_a_limit() {
    let repo = Repo::empty();
    repo.write("12/leaf", "");
    for (level, n) in (0..12).flat_map(|level| (0..10).map(move |n| (level, n))) {
        repo.link(&format!("{level}/{n}"), format!("../{}", level + 1));
    }
    fails(read_folder(repo.root(), &"0".parse().unwrap(), &Limits::default()), LimitExceeded, "50000 files");
}

#[tokio::test]
async fn thousands_of_files_and_links_in_one_folder_fit_the_defaults() {
    let repo = Repo::empty();
    for n in 0..3000 {
        repo.write(&format!("shared/{n}"), "text");
        repo.link(&format!("kit/{n}"), format!("../shared/{n}"));
    }
    assert_eq!(read_folder(repo.root(), &SubPath::default(), &Limits::default()).unwrap().files.len(), 6000);
}

#[test]
fn a_chain_of_links_and_twins_in_letter_case_may_reach_their_limits() {
    let repo = Repo::with(&["Été", "éTÉ"]);
    repo.link("one", "Été");
    repo.link("two", "one");
    let read = |link_depth, case_twins| {
        read_folder(repo.root(), &SubPath::default(), &Limits { link_depth, case_twins, ..Limits::default() })
    };
    assert_eq!(read(2, 1).unwrap(), read(255, 9).unwrap());
    fails(read(1, 1), LimitExceeded, "or raise `--limit link-depth`");
    fails(read(2, 0), LimitExceeded, "`Été` and `éTÉ` differ only in letter case");
}

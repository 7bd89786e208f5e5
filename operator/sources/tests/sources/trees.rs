//! What a tree holds. A folder and its commit must agree.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use plugate_core::Gap::{BrokenLink, EscapingLink, Special, Submodule};
use plugate_core::{Gap, Tree};
use plugate_sources::ErrorKind::LimitExceeded;
use plugate_sources::ErrorKind::{InvalidPlugin, RevisionUnavailable};
use plugate_sources::{Error, Limits, Location, Origin, SubPath, read_folder};
use tokio::time::Instant;

use crate::support::{Repo, Server, at, fails, newest, none, paths, sources};

fn from_disk(repo: &Repo, path: &str) -> Result<Tree, Error> {
    read_folder(repo.root(), &path.parse().unwrap(), &Limits::default())
}

async fn from_git(repo: &Repo, path: &str) -> Result<Tree, Error> {
    newest(&sources(), &at(&Server::plain(repo).url(), path), &none()).await
}

/// Commits the folder, and reads `path` both ways.
async fn from_both(repo: &Repo, path: &str) -> Result<Tree, Error> {
    repo.commit();
    let tree = from_git(repo, path).await;
    assert_eq!(tree, from_disk(repo, path));
    tree
}

fn with_strays(repo: &Repo, stray_links: usize) -> Result<Tree, Error> {
    read_folder(repo.root(), &"kit".parse().unwrap(), &Limits { stray_links, ..Limits::default() })
}

fn gaps(tree: &Tree) -> Vec<(&str, Gap)> {
    tree.gaps.iter().map(|(path, gap)| (path.as_str(), *gap)).collect()
}

#[tokio::test]
async fn a_path_selects_a_folder_and_names_it() {
    let repo = Repo::with(&["plugins/kit/a.md", "plugins/kit/a/b", "plugins/other/c"]);
    let tree = from_both(&repo, "./plugins/kit/").await.unwrap();
    assert_eq!((tree.folder.as_deref(), paths(&tree)), (Some("kit"), vec!["a.md", "a/b"]));
    assert_eq!(tree.files["a/b"].bytes(), "plugins/kit/a/b");
}

#[tokio::test]
async fn the_root_has_a_name_on_disk_and_none_in_git() {
    let repo = Repo::with(&["kit/a"]);
    let (git, disk) = (from_git(&repo, "").await.unwrap(), from_disk(&repo, "").unwrap());
    assert_eq!((git.folder, git.files), (None, disk.files));
    repo.link("alias", "kit");
    let aliased = read_folder(&repo.root().join("alias/."), &SubPath::default(), &Limits::default());
    assert_eq!(aliased.unwrap().folder.as_deref(), Some("kit"));
}

#[tokio::test]
async fn a_path_must_lead_to_a_folder_of_the_source() {
    let repo = Repo::with(&["file"]);
    repo.link("out", "..");
    for (path, words) in
        [("nope", "does not exist"), (".git", "does not exist"), ("file", "not a folder"), ("out", "leaves the source")]
    {
        fails(from_both(&repo, path).await, InvalidPlugin, words);
    }
    fails(read_folder(&repo.root().join("nope"), &SubPath::default(), &Limits::default()), InvalidPlugin, "no folder");
}

#[tokio::test]
async fn only_the_owners_bit_makes_a_file_executable() {
    let repo = Repo::empty();
    for (path, mode) in [("kit/owner", 0o700), ("kit/others", 0o655)] {
        repo.write(path, "same");
        fs::set_permissions(repo.root().join(path), Permissions::from_mode(mode)).unwrap();
    }
    repo.link("kit/link", "owner");
    let tree = from_both(&repo, "kit").await.unwrap();
    assert_eq!(["link", "others", "owner"].map(|path| tree.files[path].executable()), [true, false, true]);
}

#[tokio::test]
async fn links_inside_the_source_become_their_targets() {
    let repo = Repo::with(&["kit/a", "shared/deep/b", "shared/c"]);
    repo.link("kit/near", "./a");
    repo.link("kit/chain", "near");
    repo.link("kit/folder", "../shared/deep/");
    repo.link("kit/through", "folder/../c");
    repo.link("shared/deep/up", "../c");
    repo.link("alias", "kit");
    for path in ["kit", "alias"] {
        let tree = from_both(&repo, path).await.unwrap();
        assert_eq!(paths(&tree), ["a", "chain", "folder/b", "folder/up", "near", "through"]);
        let contents = ["chain", "folder/up", "through"].map(|path| tree.files[path].bytes());
        assert_eq!(contents, ["kit/a", "shared/c", "shared/c"]);
    }
}

#[tokio::test]
async fn links_that_break_are_gaps_and_so_are_as_many_strays_as_are_allowed() {
    let repo = Repo::with(&["kit/a", "other/b"]);
    let back_in = format!("../../{}/kit/a", repo.root().file_name().unwrap().display());
    let links = [
        ("absolute", repo.root().join("kit/a").display().to_string(), EscapingLink),
        ("back-in", back_in, EscapingLink),
        ("config", "../.git/config".into(), BrokenLink),
        ("here", ".".into(), BrokenLink),
        ("into-file", "a/".into(), BrokenLink),
        ("missing", "nowhere".into(), BrokenLink),
        ("up", "..".into(), BrokenLink),
    ];
    for (name, target, _) in &links {
        repo.link(&format!("kit/{name}"), target);
    }
    fails(from_both(&repo, "kit").await, LimitExceeded, "`absolute` is a link out of the source");
    fails(with_strays(&repo, 1), LimitExceeded, "or raise `--limit stray-links`");
    let tree = with_strays(&repo, 2).unwrap();
    assert_eq!(paths(&tree), ["a"]);
    assert_eq!(gaps(&tree), links.map(|(name, _, gap)| (name, gap)));
}

#[tokio::test]
async fn folders_that_link_to_each_other_are_copied_once() {
    let repo = Repo::with(&["kit/a", "other/b"]);
    repo.link("kit/there", "../other");
    repo.link("other/back", "../kit");
    let tree = from_both(&repo, "kit").await.unwrap();
    assert_eq!((paths(&tree), gaps(&tree)), (vec!["a", "there/b"], vec![("there/back", BrokenLink)]));
}

#[tokio::test]
async fn a_repository_may_link_to_itself_as_codex_marketplaces_do() {
    let repo = Repo::with(&["a"]);
    repo.link("plugins/kit", "..");
    repo.commit();
    for path in ["", "plugins/kit"] {
        let tree = from_git(&repo, path).await.unwrap();
        assert_eq!((paths(&tree), gaps(&tree)), (vec!["a"], vec![("plugins/kit", BrokenLink)]));
    }
}

#[tokio::test]
async fn a_loop_of_links_is_refused() {
    let repo = Repo::with(&["kit/a"]);
    repo.link("kit/ping", "pong");
    repo.link("kit/pong", "ping");
    fails(from_both(&repo, "kit").await, LimitExceeded, "`kit/ping` is part of a loop");
}

#[tokio::test]
async fn a_submodule_is_a_gap_even_where_it_is_checked_out() {
    let (repo, inner) = (Repo::with(&["kit/a"]), Repo::with(&["skills/b"]));
    repo.git(&format!("-c protocol.file.allow=always submodule -q add {} kit/vendor", inner.root().display()));
    repo.link("kit/skills", "vendor/skills");
    let tree = from_both(&repo, "kit").await.unwrap();
    assert_eq!((paths(&tree), gaps(&tree)), (vec!["a"], vec![("skills", Submodule), ("vendor", Submodule)]));
    fails(from_both(&repo, "kit/vendor/skills").await, InvalidPlugin, "submodule");
}

#[test]
fn a_socket_is_a_gap() {
    let repo = Repo::empty();
    let _socket = UnixListener::bind(repo.root().join("socket")).unwrap();
    assert_eq!(gaps(&from_disk(&repo, "").unwrap()), [("socket", Special)]);
}

#[tokio::test]
async fn ordinary_unix_names_pass() {
    let names = ["...", ".github", ".gitignore", "a:b", r"a\b", "aux.md", "end. ", "審査"];
    let repo = Repo::empty();
    for name in names {
        repo.write(&format!("kit/{name}"), "");
    }
    assert_eq!(paths(&from_both(&repo, "kit").await.unwrap()), names);
}

#[tokio::test]
async fn an_unsafe_name_refuses_its_own_plugin_and_no_other() {
    let repo = Repo::empty();
    let blob = repo.blob(b"");
    let good = repo.tree(&[("100644", b"a", &blob)]);
    let git_spellings = [".git", ".GiT", ".git. ", "git~1", ".git::$INDEX_ALLOCATION", ".g\u{200c}it", r"a\.git"];
    let others = [&b".."[..], b".", b"a/b", br"..\a", b"\xff"];
    for name in git_spellings.map(str::as_bytes).into_iter().chain(others) {
        repo.commit_tree(&repo.tree(&[("100644", name, &blob), ("40000", b"good", &good)]));
        fails(from_git(&repo, "").await, InvalidPlugin, "rename or remove it");
        assert_eq!(paths(&from_git(&repo, "good").await.unwrap()), ["a"]);
    }
    repo.write("kit/git~1", "");
    fails(from_disk(&repo, "kit"), InvalidPlugin, "`.git`");
}

#[tokio::test]
async fn two_entries_of_one_name_are_refused() {
    let repo = Repo::empty();
    let blob = repo.blob(b"");
    let folder = repo.tree(&[("100644", b"b", &blob)]);
    repo.commit_tree(&repo.tree(&[("120000", b"a", &blob), ("100644", b"a.md", &blob), ("40000", b"a", &folder)]));
    for path in ["", "a"] {
        fails(from_git(&repo, path).await, InvalidPlugin, "two entries named `a`");
    }
}

#[tokio::test]
async fn a_folders_revision_is_its_content_and_is_never_substituted() {
    let repo = Repo::with(&["a"]);
    let location = Location { origin: Origin::Folder(repo.root().into()), path: SubPath::default() };
    let revision = sources().head(&location, None, &none(), Instant::now()).await.unwrap();
    let tree = sources().tree(&location, &revision, &none()).await.unwrap();
    assert_eq!(revision.to_string(), tree.id().to_string());
    repo.write("a", "changed");
    fails(sources().tree(&location, &revision, &none()).await, RevisionUnavailable, "has changed");
}

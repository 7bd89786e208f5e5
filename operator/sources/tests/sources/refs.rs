//! Resolving names and fetching commits, in each version of git's protocol.

use plugate_sources::ErrorKind::{InvalidPlugin, InvalidSpec, RevisionUnavailable};
use plugate_sources::{Error, Revision};
use tokio::time::Instant;

use crate::support::{Repo, Seen, Server, at, commit, fails, none, paths, sources};

const PROTOCOLS: [&str; 2] = ["v0", "v2"];

async fn head(url: &str, name: Option<&str>) -> Result<Revision, Error> {
    sources().head(&at(url, ""), name, &none(), Instant::now()).await
}

#[tokio::test]
async fn branches_tags_and_full_names_resolve_to_their_commits() {
    let repo = Repo::with(&["a"]);
    let old = repo.head();
    for command in ["branch team/x", "tag light", "tag -m note kit@1.0", "update-ref refs/pull/7/head HEAD"] {
        repo.git(command);
    }
    let new = repo.commit();
    repo.git("branch team/x2");
    let server = Server::plain(&repo);
    for url in PROTOCOLS.map(|protocol| server.named(protocol)) {
        assert_eq!(head(&url, None).await.unwrap().to_string(), format!("main@{new}"));
        for name in ["team/x", "light", "kit@1.0", "refs/tags/kit@1.0", "refs/pull/7/head"] {
            assert_eq!(head(&url, Some(name)).await.unwrap().to_string(), format!("{name}@{old}"));
        }
    }
}

#[tokio::test]
async fn a_commit_is_fetched_by_id_though_no_ref_points_at_it() {
    let repo = Repo::with(&["old"]);
    let old = repo.head();
    repo.write("new", "");
    let new = repo.commit();
    let (server, sources) = (Server::plain(&repo), sources());
    for location in PROTOCOLS.map(|protocol| at(&server.named(protocol), "")) {
        assert_eq!(paths(&sources.tree(&location, &commit(&old), &none()).await.unwrap()), ["old"]);
        assert_eq!(paths(&sources.tree(&location, &commit(&new), &none()).await.unwrap()), ["new", "old"]);
    }
    assert_eq!(server.count(Seen::is_listing), 0);
    assert_eq!(server.count(|seen| seen.body.contains("deepen 1")), 4);
}

#[tokio::test]
async fn what_the_remote_lacks_is_unavailable() {
    let repo = Repo::with(&["a"]);
    let server = Server::plain(&repo);
    for url in PROTOCOLS.map(|protocol| server.named(protocol)) {
        fails(head(&url, Some("mai")).await, RevisionUnavailable, "no branch or tag `mai`");
        fails(head(&url, Some("1234567")).await, RevisionUnavailable, "all 40 digits");
        let unknown = sources().tree(&at(&url, ""), &commit(&"1".repeat(40)), &none()).await;
        fails(unknown, RevisionUnavailable, "has no commit 1111");
    }
}

#[tokio::test]
async fn a_mistyped_ref_or_path_gets_the_near_names() {
    let repo = Repo::with(&["plugins/review-kit/skills/a", "plugins/review-kid", "plugins/other/a"]);
    repo.git("tag v1.2.0");
    let server = Server::plain(&repo);
    for url in PROTOCOLS.map(|protocol| server.named(protocol)) {
        for (name, mend) in [
            ("mian", "; did you mean `main`?"),
            ("1.2.0", "; did you mean `v1.2.0`?"),
            ("refs/tags/main", "; did you mean `main`?"),
            ("production", "; check the ref"),
        ] {
            fails(head(&url, Some(name)).await, RevisionUnavailable, mend);
        }
    }
    let sources = sources();
    for (path, mend) in [
        ("plugins/Review_kit", "; did you mean `plugins/review-kit`?"),
        ("plugin/other", "; did you mean `plugins/other`?"),
        ("plugins/zzzzzz/a", "; check the path and the ref"),
    ] {
        fails(sources.tree(&at(&server.url(), path), &commit(&repo.head()), &none()).await, InvalidPlugin, mend);
    }
}

#[tokio::test]
async fn an_empty_repository_has_no_head() {
    let repo = Repo::empty();
    let server = Server::plain(&repo);
    for protocol in PROTOCOLS {
        fails(head(&server.named(protocol), None).await, RevisionUnavailable, "is empty");
    }
}

#[tokio::test]
async fn a_detached_head_has_no_name() {
    let repo = Repo::with(&["a"]);
    repo.git("checkout -q --detach");
    assert_eq!(head(&Server::plain(&repo).url(), None).await.unwrap(), commit(&repo.head()));
}

#[tokio::test]
async fn a_name_that_is_a_branch_and_a_tag_must_be_spelled_out() {
    let repo = Repo::with(&["a"]);
    repo.git("tag main");
    let branch = repo.commit();
    let url = Server::plain(&repo).url();
    fails(head(&url, Some("main")).await, InvalidSpec, "`refs/heads/main` or `refs/tags/main`");
    assert_eq!(head(&url, Some("refs/heads/main")).await.unwrap().id, branch);
}

#[tokio::test]
async fn a_tags_id_stands_for_its_commit_and_a_trees_id_for_nothing() {
    let repo = Repo::with(&["a"]);
    repo.git("tag -m note v1");
    let location = at(&Server::plain(&repo).url(), "");
    let tagged = sources().tree(&location, &commit(&repo.git("rev-parse v1")), &none()).await;
    assert_eq!(paths(&tagged.unwrap()), ["a"]);
    let tree = sources().tree(&location, &commit(&repo.git("rev-parse HEAD^{tree}")), &none()).await;
    fails(tree, RevisionUnavailable, "is not a commit");
}

#[tokio::test]
async fn a_listing_asks_only_for_the_name() {
    let repo = Repo::with(&["a"]);
    let server = Server::plain(&repo);
    head(&server.url(), Some("main")).await.unwrap();
    let listing = server.seen().pop().unwrap().body;
    let prefixes: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once("ref-prefix ")?.1)).collect();
    assert_eq!(prefixes, ["refs/heads/main", "refs/tags/main"]);
}

#[tokio::test]
async fn a_sha256_repository_is_refused_by_name() {
    let repo = Repo::empty();
    std::fs::remove_dir_all(repo.root().join(".git")).unwrap();
    repo.git("init -q -b main --object-format=sha256");
    repo.commit();
    fails(head(&Server::plain(&repo).url(), None).await, InvalidSpec, "SHA-1");
}

//! Archives at a URL and on disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use plugate_core::Digest;
use plugate_sources::ErrorKind::{HostDenied, InvalidSpec, LimitExceeded, RevisionUnavailable};
use plugate_sources::{ArchiveUrl, Config, HostRule, Limits, Location, Origin, Sources};
use tokio::time::Instant;

use crate::support::packing::{tar_gz, zip};
use crate::support::{Repo, Server, Site, at, fails, limited, newest, none, paths, read, reply, secret, sources, top};

fn archive(url: &str) -> Location {
    top(Origin::Archive(url.parse().unwrap()))
}

#[tokio::test]
async fn git_a_folder_and_every_archive_give_the_same_files() {
    let repo = Repo::with(&["kit/run.sh", "kit/skills/é/SKILL.md", "shared/rules.md", &"long/".repeat(40)[..199]]);
    fs::set_permissions(repo.root().join("kit/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    repo.link("kit/rules", "../shared");
    repo.link("kit/broken", "nothing");
    repo.commit();
    let (server, out, sources) = (Server::plain(&repo), tempfile::tempdir().unwrap(), sources());
    let from_git = newest(&sources, &at(&server.url(), "kit"), &none()).await.unwrap();
    assert!(from_git.files["run.sh"].executable());

    let mut origins = vec![Origin::Git(server.url().parse().unwrap()), Origin::Folder(repo.root().into())];
    for (name, prefix) in [("a.zip", "repo-main/"), ("b.tar.gz", "repo-main/"), ("c.zip", ""), ("d.tar", "")] {
        let file = out.path().join(name);
        repo.git(&format!("archive --prefix={prefix} -o {} HEAD", file.display()));
        origins.push(Origin::ArchiveFile(file));
    }
    for origin in origins {
        let location = Location { origin, path: "kit".parse().unwrap() };
        let (revision, tree) = read(&sources, &location, "", &none()).await.unwrap();
        assert_eq!(tree, from_git, "{location:?}");
        let file = async |path| sources.file(&location, &revision, path, &none()).await;
        assert_eq!(file("rules/rules.md").await.unwrap().unwrap(), "shared/rules.md");
        for path in ["absent", "broken", "skills"] {
            assert_eq!(file(path).await, Ok(None));
        }
        fails(file("../shared/rules.md").await, InvalidSpec, "`..`");
    }
}

#[tokio::test]
async fn one_file_is_read_from_a_source_that_is_too_large_to_walk() {
    let site = Site::new();
    let location = archive(&site.put("/kit", tar_gz(&["a", "b", "c"])));
    let sources = limited(Limits { files: 2, ..Limits::default() });
    let revision = sources.head(&location, None, &none(), Instant::now()).await.unwrap();
    fails(sources.tree(&location, &revision, &none()).await, LimitExceeded, "2 files");
    assert_eq!(sources.file(&location, &revision, "c", &none()).await.unwrap().unwrap(), "c");
}

#[tokio::test]
async fn a_path_may_start_at_the_lone_folder_or_inside_it() {
    let site = Site::new();
    let origin = archive(&site.put("/all", tar_gz(&["plugins/kit/a", "plugins/other/b"]))).origin;
    for path in ["kit", "plugins/kit"] {
        let location = Location { origin: origin.clone(), path: path.parse().unwrap() };
        let tree = newest(&sources(), &location, &none()).await.unwrap();
        assert_eq!((tree.folder.as_deref(), paths(&tree)), (Some("kit"), vec!["a"]));
    }
}

#[tokio::test]
async fn an_archive_without_a_digest_is_locked_to_one_download_with_a_notice() {
    let (site, sources, bytes) = (Site::new(), sources(), zip(&[("kit/a", "one")]));
    let location = archive(&site.put("/kit.tar.gz", bytes.clone()));
    let (revision, tree) = read(&sources, &location, "", &none()).await.unwrap();
    assert_eq!(revision.to_string(), Digest::of(&bytes).to_string());
    assert!(tree.notices[0].contains("locked to what was downloaded"));

    let (_, tree) = read(&sources, &location, &Digest::of(&bytes).hex().to_uppercase(), &none()).await.unwrap();
    assert_eq!((tree.notices.len(), site.hits("/kit")), (0, 1));
    fails(read(&sources, &location, "main", &none()).await, InvalidSpec, "no branches or tags");
}

#[tokio::test]
async fn a_replaced_archive_is_a_new_revision_and_never_stands_in_for_the_old() {
    let (site, watcher) = (Site::new(), sources());
    let location = archive(&site.put("/kit", tar_gz(&["a"])));
    let old = watcher.head(&location, None, &none(), Instant::now()).await.unwrap();
    site.put("/kit", tar_gz(&["b"]));
    let new = watcher.head(&location, None, &none(), Instant::now()).await.unwrap();
    assert_ne!(new, old);
    fails(sources().tree(&location, &old, &none()).await, RevisionUnavailable, &new.id);
}

#[tokio::test]
async fn a_private_archive_reaches_only_those_with_its_credentials_and_they_stay_at_its_origin() {
    let storage = Site::new();
    let target = storage.put("/blob", tar_gz(&["a"]));
    let site = Site::guarded(move |seen| match seen.authorization.as_deref() {
        Some("Bearer s3cret") => reply(302, &[("location", &target)], ""),
        _ => reply(401, &[], ""),
    });
    let (location, sources) = (archive(&site.url("/kit")), sources());
    let (revision, _) = read(&sources, &location, "", &secret(&[("bearerToken", "s3cret")]).unwrap()).await.unwrap();
    assert!(sources.tree(&location, &revision, &none()).await.unwrap_err().to_string().contains("401"));
    assert_eq!((storage.hits("/blob"), storage.logins()), (1, vec![]));
}

#[test]
fn an_archive_url_shows_no_secret() {
    let url: ArchiveUrl = "https://example.com/kit.zip?signature=s3cret".parse().unwrap();
    assert_eq!(format!("{url} {url:?}"), "https://example.com/kit.zip https://example.com/kit.zip");
    for (text, words) in [("https://me:s3cret@example.com/a", "password"), ("file:///s3cret", "https://")] {
        assert!(!fails(text.parse::<ArchiveUrl>(), InvalidSpec, words).contains("s3cret"));
    }
}

#[tokio::test]
async fn a_bundle_is_downloaded_under_the_cap_and_the_host_rule() {
    let site = Site::new();
    let url = site.put("/notes.mcpb", "twelve bytes");
    assert_eq!(sources().download(&url, None).await.unwrap(), "twelve bytes");
    fails(limited(Limits { bytes: 11, ..Limits::default() }).download(&url, None).await, LimitExceeded, "11 bytes");
    fails(Sources::new(Config::new(HostRule::operator(vec![]))).download(&url, None).await, HostDenied, "--allow-host");
}

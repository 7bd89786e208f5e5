//! The store on a real disk.

#![expect(clippy::unwrap_used, reason = "a helper of tests fails them by panicking")]

mod shared;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use plugate_core::{Digest, File, Gap, Tree};
use plugate_store::{Key, Store};
use tempfile::TempDir;

fn tree() -> Tree {
    let long = format!("{}/ünïcode.md", "deep-folder/".repeat(12) + "end");
    let prose: String = (0..4000).map(|line| format!("line {} of the prose\n", line * line % 977)).collect();
    let files = [("run.sh", "#!/bin/sh\n", true), ("empty", "", false), (&long, &prose, false)];
    Tree {
        folder: Some("kit".into()),
        files: files.map(|(path, text, executable)| (path.to_owned(), File::new(text.to_owned(), executable))).into(),
        gaps: [("vendor".to_owned(), Gap::Submodule)].into(),
        ..Tree::default()
    }
}

fn store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn only_file(folder: &TempDir, kind: &str) -> PathBuf {
    fs::read_dir(folder.path().join(kind)).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_tree_comes_back_as_it_went_in() {
    let (_folder, store) = store();
    let id = store.put_tree(&tree()).unwrap();
    assert_eq!(store.tree(id).unwrap(), Some(tree()));
    assert_eq!(store.tree(Digest::of("another")).unwrap(), None);
}

#[test]
fn a_trees_entry_pins_and_bundles_are_kept_and_each_changes_its_id() {
    let (_folder, store) = store();
    let entry = Some([("name".to_owned(), "kit".into())].into_iter().collect());
    let pins = [("npm:db".to_owned(), "1.0.0".to_owned())].into();
    let bundle =
        |at: usize| (format!("https://dl.example/../{at}.mcpb"), if at == 3 { Tree::default() } else { tree() });
    let bundles = (0..12).map(bundle).collect();
    for whole in [Tree { entry, ..tree() }, Tree { pins, ..tree() }, Tree { bundles, ..tree() }] {
        let id = store.put_tree(&whole).unwrap();
        assert_ne!(id, tree().id());
        assert_eq!(store.tree(id).unwrap(), Some(whole));
    }
}

/// A lost store is rebuilt to the bytes that status names, so neither value may drift with a dependency.
#[test]
fn the_stored_bytes_are_frozen() {
    let (folder, store) = store();
    let id = store.put_tree(&tree()).unwrap();
    let tree_bytes = Digest::of(fs::read(only_file(&folder, "trees")).unwrap());
    let artifact = store.put_artifact(&tree().files).unwrap().digest;
    assert_eq!(
        [id, tree_bytes, artifact].map(|digest| digest.hex()),
        [
            "feb0eeb87ff6a7d0e2308b8f0fd0db8b9453c384304486b8382dcc6bdfdc6e88",
            "20cf78af1b400e7c90bc56978e994e8f3c0dcd02846fbb6d1da8da340e915b01",
            "0209230c287545678032e0e52b045ad53c1bdcf4872db17bae04a053d2985114"
        ]
    );
}

#[test]
fn gnu_tar_unpacks_an_artifact_with_its_modes_and_long_names() {
    let (folder, store) = store();
    store.put_artifact(&tree().files).unwrap();
    let out = TempDir::new().unwrap();
    let status = Command::new("tar").arg("-xzf").arg(only_file(&folder, "artifacts")).current_dir(out.path()).status();
    assert!(status.unwrap().success());
    for (path, file) in tree().files {
        assert_eq!(fs::read(out.path().join(&path)).unwrap(), *file.bytes());
    }
    assert!(Command::new(out.path().join("run.sh")).status().unwrap().success());
}

#[test]
fn a_damaged_file_is_removed_and_never_returned() {
    let (folder, store) = store();
    let (id, artifact) = (store.put_tree(&tree()).unwrap(), store.put_artifact(&tree().files).unwrap().digest);
    for kind in ["trees", "artifacts"] {
        let mut bytes = fs::read(only_file(&folder, kind)).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(only_file(&folder, kind), bytes).unwrap();
    }
    assert_eq!(store.tree(id).unwrap(), None);
    assert!(store.archive(Key::Artifact(artifact)).unwrap().is_none());
    assert!(!store.keep(Key::Tree(id)).unwrap() && !store.keep(Key::Artifact(artifact)).unwrap());
}

#[test]
fn a_store_that_is_deleted_while_open_fills_again() {
    let (folder, store) = store();
    fs::remove_dir_all(folder.path()).unwrap();
    assert!(store.keep(Key::Tree(store.put_tree(&tree()).unwrap())).unwrap());
}

//! Several processes on one folder or bucket.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use object_store::ObjectStoreExt;
use object_store::memory::InMemory;
use plugate_core::{File, Tree};
use plugate_store::{Error, Key, Retention, Sight, Store, Swept, objects_at};
use tempfile::TempDir;

use crate::tree;

const LONG: Duration = Duration::from_hours(1);
const AT_ONCE: Retention = Retention { in_place: Duration::ZERO, in_trash: Duration::ZERO };

struct Place {
    folder: TempDir,
    bucket: Option<Arc<InMemory>>,
}

impl Place {
    fn bucket() -> Self {
        Self { folder: TempDir::new().unwrap(), bucket: Some(Arc::default()) }
    }

    fn both() -> [Self; 2] {
        [Self { folder: TempDir::new().unwrap(), bucket: None }, Self::bucket()]
    }

    /// Its working copy holds nothing, so that every read shows what the bucket has.
    fn replica(&self, retention: Retention) -> Store {
        let mut store = match &self.bucket {
            Some(bucket) => Store::in_bucket(bucket.clone(), self.folder.path(), 0).unwrap(),
            None => Store::scratch(self.folder.path()).unwrap(),
        };
        store.retention = retention;
        store
    }

    fn overwrite(&self, name: &str, text: &'static str) {
        match &self.bucket {
            Some(bucket) => drop(wait(bucket.put(&name.into(), text.into())).unwrap()),
            None => fs::write(self.folder.path().join(name), text).unwrap(),
        }
    }

    fn holds(&self, name: &str) -> bool {
        match &self.bucket {
            Some(bucket) => wait(bucket.head(&name.into())).is_ok(),
            None => self.folder.path().join(name).exists(),
        }
    }
}

fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

fn sight(cluster: &str, namespaces: &[&str]) -> Sight {
    Sight { cluster: cluster.into(), namespaces: namespaces.iter().map(|name| name.to_string()).collect() }
}

fn sweep_as(store: &Store, sight: &Sight, named: &[Key]) -> (usize, usize) {
    let survey = store.survey(sight).unwrap();
    let Swept { trashed, deleted } = store.sweep(&survey, &named.iter().copied().collect()).unwrap();
    (trashed, deleted)
}

fn sweep(store: &Store, named: &[Key]) -> (usize, usize) {
    sweep_as(store, &sight("one", &[]), named)
}

#[test]
fn a_sweep_spares_what_is_named_recent_or_not_ours() {
    for place in Place::both() {
        let store = place.replica(AT_ONCE);
        let named = Key::Tree(store.put_tree(&tree()).unwrap());
        let unnamed = Key::Artifact(store.put_artifact(&tree().files).unwrap().digest);
        place.overwrite("artifacts/release.tar.gz", "someone else's");
        place.overwrite("trees/.partial-left", "of a killed writer");

        assert_eq!(sweep(&place.replica(Retention::default()), &[]), (0, 0));
        assert!(place.holds("trees/.partial-left"));
        assert_eq!(sweep(&store, &[named]), (1, 0));
        assert_eq!(sweep(&place.replica(Retention::default()), &[named]), (0, 0));
        assert_eq!(sweep(&store, &[named, unnamed]), (0, 0), "what is named again is safe in the trash");
        assert_eq!(sweep(&store, &[named]), (0, 1));
        assert!(store.keep(named).unwrap() && !store.keep(unnamed).unwrap());
        assert!(place.holds("artifacts/release.tar.gz") && !place.holds("trees/.partial-left"));
    }
}

#[test]
fn a_writer_that_finds_a_file_as_it_is_swept_keeps_it() {
    for place in Place::both() {
        let (sweeper, writer) = (place.replica(AT_ONCE), place.replica(AT_ONCE));
        let id = writer.put_tree(&tree()).unwrap();
        let survey = sweeper.survey(&sight("one", &[])).unwrap();
        assert!(writer.keep(Key::Tree(id)).unwrap());
        assert_eq!(sweeper.sweep(&survey, &HashSet::new()).unwrap().trashed, 1);

        assert_eq!(place.replica(AT_ONCE).tree(id).unwrap(), Some(tree()));
        assert!(place.holds(&format!("trees/{}.tar", id.hex())));
    }
}

#[test]
fn two_sweepers_and_a_reader_lose_nothing_between_them() {
    for place in Place::both() {
        let retention = Retention { in_trash: LONG, ..AT_ONCE };
        let (reader, done) = (place.replica(retention), AtomicBool::new(false));
        let small = Tree { files: [("a".to_owned(), File::new("a".to_owned(), false))].into(), ..Tree::default() };
        let id = reader.put_tree(&small).unwrap();
        std::thread::scope(|scope| {
            let sweeper = || {
                let (store, mut trashed) = (place.replica(retention), 0);
                while trashed < 50 && !done.load(Ordering::Relaxed) {
                    trashed += sweep(&store, &[]).0;
                }
            };
            let sweepers = [scope.spawn(sweeper), scope.spawn(sweeper)];
            let mut is_there = true;
            while is_there && !sweepers.iter().all(|sweeper| sweeper.is_finished()) {
                is_there = reader.tree(id).is_ok_and(|tree| tree.is_some());
            }
            done.store(true, Ordering::Relaxed);
            assert!(is_there);
        });
    }
}

#[test]
fn nothing_is_swept_while_an_operator_with_other_installs_is_on_record() {
    let cases = [
        (sight("one", &[]), sight("two", &[]), false),
        (sight("one", &["a"]), sight("one", &["a", "b"]), false),
        (sight("one", &["a"]), sight("one", &[]), false),
        (sight("one", &["a", "b"]), sight("one", &["a"]), true),
        (sight("one", &[]), sight("one", &["a"]), true),
    ];
    for (own, other, sweeps) in cases {
        for place in Place::both() {
            let store = place.replica(AT_ONCE);
            store.survey(&other).unwrap();
            store.put_tree(&tree()).unwrap();
            assert_eq!(sweep_as(&store, &own, &[]), (sweeps.into(), 0), "{own:?} beside {other:?}");
        }
    }
}

#[test]
fn damage_is_removed_from_the_trash_too() {
    for place in Place::both() {
        let store = place.replica(AT_ONCE);
        let id = store.put_tree(&tree()).unwrap();
        let name = format!("trees/{}.tar", id.hex());
        sweep(&store, &[]);
        place.overwrite(&format!("trash/{name}"), "damage");
        place.overwrite(&name, "damage");
        assert_eq!(store.tree(id).unwrap(), None);
        assert!(!store.keep(Key::Tree(id)).unwrap());
    }
}

#[test]
fn a_working_copy_and_its_bucket_mend_each_other() {
    let (place, local) = (Place::bucket(), TempDir::new().unwrap());
    let store = Store::in_bucket(place.bucket.clone().unwrap(), local.path(), 1 << 20).unwrap();
    let id = store.put_tree(&tree()).unwrap();
    let name = format!("trees/{}.tar", id.hex());
    let copy = fs::read_dir(local.path()).unwrap().next().unwrap().unwrap().path().join(&name);
    fs::write(&copy, "damage").unwrap();
    assert_eq!(store.tree(id).unwrap(), Some(tree()));

    place.overwrite(&name, "damage");
    assert_eq!(place.replica(AT_ONCE).tree(id).unwrap(), None);
    store.survey(&sight("one", &[])).unwrap();
    assert!(store.keep(Key::Tree(id)).unwrap());
    assert_eq!(place.replica(AT_ONCE).tree(id).unwrap(), Some(tree()));
}

#[test]
fn a_working_copy_stays_within_its_limit_and_is_private() {
    let (bucket, local, limit) = (Arc::new(InMemory::new()), TempDir::new().unwrap(), 300_000);
    let store = Store::in_bucket(bucket.clone(), local.path(), limit).unwrap();
    let root = fs::read_dir(local.path()).unwrap().next().unwrap().unwrap().path();
    let put = |at| store.put_tree(&Tree { folder: Some(format!("kit-{at}")), ..tree() }).unwrap();
    for id in Vec::from_iter((0..8).map(put)) {
        assert!(store.tree(id).unwrap().is_some());
        let sizes = fs::read_dir(root.join("trees")).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!((1..=limit).contains(&sizes.sum::<u64>()));
    }

    fs::remove_dir_all(&root).unwrap();
    std::os::unix::fs::symlink(local.path(), &root).unwrap();
    let refusal = Store::in_bucket(bucket, local.path(), limit).err().unwrap();
    assert!(refusal.to_string().contains("private folder"), "{refusal}");
}

#[test]
fn a_url_holds_a_bucket_and_a_prefix_and_nothing_else() {
    for url in
        ["s3://", "s3:/b", "s4://b", "https://b/p", "s3://key:secret@b", "s3://b:9000", "gs://b/p?x", "az://b/p//q"]
    {
        assert!(matches!(objects_at(url), Err(Error::Url)), "{url}");
    }
}

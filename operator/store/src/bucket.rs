//! A shelf on S3, GCS or Azure.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::{Builder, Handle, Runtime};
use url::Url;

use crate::error::{Error, failed};
use crate::key::{Key, OPERATORS, in_trash};
use crate::shelf::{Content, Listed, Shelf};

/// After a request got no answer, others fail at once for this long, so that no queue of threads builds up.
const REST: Duration = Duration::from_secs(1);

/// The objects below a URL, with the settings of object_store's environment variables. It sends no request.
pub fn objects_at(url: &str) -> Result<Arc<dyn ObjectStore>, Error> {
    let url = Url::parse(url).map_err(|_| Error::Url)?;
    let name = url.host_str().filter(|name| *name == url.authority()).ok_or(Error::Url)?;
    let prefix = Path::from_url_path(url.path()).map_err(|_| Error::Url)?;
    if url.query().or(url.fragment()).is_some() {
        return Err(Error::Url);
    }
    // The default goes on for three minutes. A reconcile has retries of its own, and says why it waits.
    let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
    let bucket: Box<dyn ObjectStore> = match url.scheme() {
        "s3" => Box::new(AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry).build()?),
        "gs" => Box::new(GoogleCloudStorageBuilder::from_env().with_bucket_name(name).with_retry(retry).build()?),
        "az" => Box::new(MicrosoftAzureBuilder::from_env().with_container_name(name).with_retry(retry).build()?),
        _ => return Err(Error::Url),
    };
    Ok(Arc::new(PrefixStore::new(bucket, prefix)))
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        // Only the innermost cause says that it was the certificate, the name or the port.
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let (whole, root) = (error.to_string(), causes.last().map(ToString::to_string).unwrap_or_default());
        let text = if whole.contains(&root) { whole } else { format!("{whole}: {root}") };
        // Azure's shared access signatures travel in the query.
        let words = text.split_whitespace().map(|word| match word.split_once('?') {
            Some((url, _query)) if url.contains("://") => url,
            _ => word,
        });
        Self::Bucket(Vec::from_iter(words).join(" "))
    }
}

pub(crate) struct Bucket {
    objects: Arc<dyn ObjectStore>,
    /// Where downloads go.
    scratch: PathBuf,
    /// What the last listing had, with this process's changes since.
    known: Mutex<HashSet<Key>>,
    last_failure: Mutex<Option<(Instant, String)>>,
    /// Its own, so that a blocked caller never depends on a runtime that is busy or shutting down.
    runtime: Option<Runtime>,
    handle: Handle,
}

impl Bucket {
    pub fn new(objects: Arc<dyn ObjectStore>, scratch: PathBuf) -> Result<Self, Error> {
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("bucket").enable_all().build();
        let runtime = runtime.map_err(|error| Error::Bucket(error.to_string()))?;
        let (handle, known, last_failure) = (runtime.handle().clone(), Mutex::default(), Mutex::default());
        Ok(Self { objects, scratch, known, last_failure, runtime: Some(runtime), handle })
    }

    fn ask<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<T, Error> {
        if let Some((_, cause)) = lock(&self.last_failure).as_ref().filter(|(when, _)| when.elapsed() < REST) {
            return Err(Error::Bucket(cause.clone()));
        }
        self.handle.block_on(request).map_err(|error| {
            let (is_general, error) = (matches!(error, object_store::Error::Generic { .. }), Error::from(error));
            tracing::error!(%error, "a request to the bucket failed");
            if let (true, Error::Bucket(cause)) = (is_general, &error) {
                *lock(&self.last_failure) = Some((Instant::now(), cause.clone()));
            }
            error
        })
    }

    fn find<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<Option<T>, Error> {
        self.ask(async {
            match request.await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                other => other.map(Some),
            }
        })
    }

    fn note(&self, name: &str, is_there: bool) -> bool {
        match (Key::parse(name), is_there) {
            (Some(key), true) => drop(lock(&self.known).insert(key)),
            (Some(key), false) => drop(lock(&self.known).remove(&key)),
            (None, _) => {}
        }
        is_there
    }

    /// Through this process, since Azure's own copy may return before it is complete. False if `from` is absent.
    fn copy(&self, from: &str, to: &str) -> Result<bool, Error> {
        let Some(bytes) = self.find(async { self.objects.get(&from.into()).await?.bytes().await })? else {
            return Ok(false);
        };
        self.ask(self.objects.put(&to.into(), bytes.into()))?;
        Ok(self.note(to, true))
    }
}

impl Shelf for Bucket {
    fn is_known(&self, name: &str) -> bool {
        Key::parse(name).is_some_and(|key| lock(&self.known).contains(&key))
    }

    fn has(&self, name: &str) -> Result<bool, Error> {
        Ok(self.is_known(name) || self.note(name, self.find(self.objects.head(&name.into()))?.is_some()))
    }

    fn open(&self, name: &str) -> Result<Option<File>, Error> {
        let found = self.find(self.objects.get(&name.into()))?;
        self.note(name, found.is_some());
        let Some(found) = found else { return Ok(None) };
        // The object is still there, so this too is a passing fault and no loss.
        let no_room = |error| {
            let cause = format!("cannot download into {}: {error}; check TMPDIR", self.scratch.display());
            tracing::error!("{cause}");
            Error::Bucket(cause)
        };
        let (mut file, mut chunks) = (tempfile::tempfile_in(&self.scratch).map_err(no_room)?, found.into_stream());
        while let Some(chunk) = self.ask(chunks.try_next())? {
            file.write_all(&chunk).map_err(no_room)?;
        }
        file.rewind().map_err(no_room)?;
        Ok(Some(file))
    }

    /// Also if it is known: someone may have removed or damaged it since.
    fn write(&self, name: &str, content: Content<'_>) -> Result<(), Error> {
        let mut bytes = Vec::new();
        content(&mut bytes).map_err(failed("pack", name.as_ref()))?;
        self.ask(self.objects.put(&name.into(), bytes.into()))?;
        self.note(name, true);
        Ok(())
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        self.note(name, false);
        self.find(self.objects.delete(&name.into())).map(drop)
    }

    fn list(&self, folder: &str) -> Result<Vec<Listed>, Error> {
        let listed = |ObjectMeta { location, last_modified, size, .. }| Listed {
            name: location.into(),
            written: last_modified.into(),
            size,
        };
        let all: Vec<_> =
            self.ask(async { self.objects.list(Some(&folder.into())).map_ok(listed).try_collect().await })?;
        let mut known = lock(&self.known);
        known.retain(|key| key.folder() != folder);
        known.extend(all.iter().filter_map(|file| Key::parse(&file.name)));
        Ok(all)
    }

    fn discard(&self, name: &str) -> Result<(), Error> {
        if self.copy(name, &in_trash(name))? { self.remove(name) } else { Ok(()) }
    }

    /// The trash keeps its copy: a `discard` elsewhere may be between its two steps, and rely on it.
    fn restore(&self, name: &str) -> Result<bool, Error> {
        if self.copy(&in_trash(name), name)? {
            return Ok(true);
        }
        // A missing bucket, or a proxy in its place, answers 404 too. Only a listing tells them from a missing object.
        self.list(OPERATORS).map(|_| false)
    }
}

impl Drop for Bucket {
    /// A runtime that is simply dropped panics if that happens on a thread of another.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

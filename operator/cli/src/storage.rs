//! The flags that say where the operator keeps source trees and artifacts, and for how long.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use bytesize::ByteSize;
use clap::Args;
use plugate_store::{Error, Retention, Store, objects_at};

#[derive(Args)]
pub(crate) struct Storage {
    /// Where source trees and artifacts are kept: a folder, or s3://, gs:// or az://BUCKET[/PREFIX] with the
    /// provider's usual environment variables. If they are lost, they are fetched and built again
    #[arg(long, value_name = "DIR|URL")]
    storage: PathBuf,

    /// How much of a bucket is also kept in TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "256MiB")]
    storage_cache: ByteSize,

    /// A stored file that no status names goes to the store's trash at this age
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration)]
    sweep_after: Duration,

    /// How long a file stays in the trash, from which it comes back if it is needed
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = duration)]
    keep_trash: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(365 * 24);
    let duration = plugate_engine::parse_duration(text).filter(|duration| allowed.contains(duration));
    duration.ok_or("it must be a duration from 1s to 8760h, such as 15m")
}

impl Storage {
    pub fn open(self) -> anyhow::Result<Store> {
        // With a slash too few, a URL must not quietly become a folder that is lost with the pod.
        let url = self.storage.to_str().filter(|text| text.split('/').next().is_some_and(|first| first.contains(':')));
        let opened = tokio::task::block_in_place(|| match url {
            Some(url) => Store::in_bucket(objects_at(url)?, &std::env::temp_dir(), self.storage_cache.as_u64()),
            None => Store::open(&self.storage),
        });
        let mut store = opened.map_err(|error| match error {
            Error::Bucket(_) => anyhow!(
                "{error}; check that the bucket of --storage exists, and that the AWS_, GOOGLE_ or AZURE_ variables \
                 give its endpoint and the rights to list, read, write and delete"
            ),
            Error::Disk { .. } | Error::Url => anyhow!("{error}; check --storage"),
        })?;
        store.retention = Retention { in_place: self.sweep_after, in_trash: self.keep_trash };
        Ok(store)
    }
}

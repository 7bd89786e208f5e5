//! The flags that say where the operator keeps source trees and artifacts.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use plugate_store::Store;

#[derive(Args)]
pub(crate) struct Storage {
    /// The folder for source trees and artifacts. If it is lost, they are fetched and built again
    #[arg(long, value_name = "DIR")]
    storage: PathBuf,
}

impl Storage {
    pub fn open(self) -> anyhow::Result<Store> {
        Store::open(self.storage).map_err(|error| anyhow!("{error}; check --storage"))
    }
}

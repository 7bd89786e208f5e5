mod authority;
pub mod packing;
pub mod proxy;
mod repo;
mod server;
mod site;
pub mod sshd;

use std::fmt::Debug;

pub use authority::Authority;
use plugate_core::Tree;
use plugate_sources::{Config, Credentials, Error, ErrorKind, HostRule, Limits, Location, Origin, Revision, Sources};
pub use repo::Repo;
pub use server::{Seen, Server, reply};
pub use site::Site;
use tokio::time::Instant;

/// The operator's rule, with the address of the test servers allowed.
pub fn sources() -> Sources {
    limited(Limits::default())
}

pub fn config() -> Config {
    Config::new(HostRule::operator(vec!["127.0.0.1".parse().unwrap()]))
}

pub fn limited(limits: Limits) -> Sources {
    Sources::new(Config { limits, ..config() })
}

pub fn at(url: &str, path: &str) -> Location {
    Location { origin: Origin::Git(url.parse().unwrap()), path: path.parse().unwrap() }
}

pub fn commit(id: &str) -> Revision {
    Revision { name: None, id: id.to_owned() }
}

pub fn none() -> Credentials {
    Credentials::default()
}

pub fn secret(keys: &[(&str, &str)]) -> Result<Credentials, Error> {
    Credentials::from_secret(keys.iter().map(|(key, value)| (*key, value.as_bytes())))
}

/// The tree at the remote's HEAD.
pub async fn newest(sources: &Sources, location: &Location, credentials: &Credentials) -> Result<Tree, Error> {
    let revision = sources.head(location, None, credentials, Instant::now()).await?;
    sources.tree(location, &revision, credentials).await
}

pub fn top(origin: Origin) -> Location {
    Location { origin, path: Default::default() }
}

/// Every listing of a test starts after it, and so may be used again.
static FIRST_READ: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();

/// Also checks that the revision, written out, is a ref that pins it.
pub async fn read(
    sources: &Sources,
    location: &Location,
    reference: &str,
    credentials: &Credentials,
) -> Result<(Revision, Tree), Error> {
    let reference = location.origin.reference(Some(reference))?;
    let any_time = *FIRST_READ.get_or_init(Instant::now);
    let revision = match reference.id.clone() {
        Some(id) => Revision { name: reference.name.clone(), id },
        None => sources.head(location, reference.name.as_deref(), credentials, any_time).await?,
    };
    let mut tree = sources.tree(location, &revision, credentials).await?;
    tree.notices.extend(location.origin.notice(&reference, &revision));
    assert_eq!(revision.to_string().parse::<Revision>().as_ref(), Ok(&revision));
    assert_eq!(location.origin.reference(Some(&revision.to_string())).unwrap().id.as_ref(), Some(&revision.id));
    Ok((revision, tree))
}

pub fn paths(tree: &Tree) -> Vec<&str> {
    tree.files.keys().map(String::as_str).collect()
}

/// Asserts the kind of an error and a part of its message, and returns the message.
#[track_caller]
pub fn fails<T: Debug>(outcome: Result<T, Error>, kind: ErrorKind, words: &str) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
    error.to_string()
}

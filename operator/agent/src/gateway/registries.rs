//! Which registries a launcher such as `npx` or `uvx` asks.
//!
//! A server has a home and an environment of its own. Without these settings, it would look for a private
//! package's name on the public registry, where anyone may have taken it.

use std::env;
use std::ffi::OsString;

use url::Url;

/// Each tool's variable for its settings, and where they are in a home folder.
const FILES: [(&str, &str); 3] = [
    ("NPM_CONFIG_USERCONFIG", ".npmrc"),
    ("UV_CONFIG_FILE", ".config/uv/uv.toml"),
    ("PIP_CONFIG_FILE", ".config/pip/pip.conf"),
];
const URLS: [&str; 5] =
    ["NPM_CONFIG_REGISTRY", "npm_config_registry", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"];

/// The gateway's own settings, as variables. A URL loses its login, which is no server's secret.
pub(super) fn settings() -> impl Iterator<Item = (&'static str, OsString)> {
    let file = |(name, path): (&'static str, &str)| {
        let in_home = || Some(env::home_dir()?.join(path)).filter(|path| path.is_file()).map(OsString::from);
        Some((name, env::var_os(name).or_else(in_home)?))
    };
    let url = |name: &'static str| {
        let mut url = Url::parse(&env::var(name).ok()?).ok()?;
        // It fails only for a URL that can hold no login.
        let _ = url.set_username("").and(url.set_password(None));
        Some((name, url.as_str().into()))
    };
    FILES.into_iter().filter_map(file).chain(URLS.into_iter().filter_map(url))
}

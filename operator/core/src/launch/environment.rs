//! The variables that steer a launcher.

use std::collections::BTreeMap;

use super::Ecosystem;
use super::program::is_among;

/// Splits `NAME=value`, as a shell or `env` reads it before a command.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let name = name.trim_suffix('+');
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, value))
}

/// The ecosystem whose packages this variable makes a launcher fetch from another place.
pub(super) fn redirects(name: &str) -> Option<Ecosystem> {
    const NPM: &str = "USERCONFIG GLOBALCONFIG PACKAGE CALL PROXY HTTPS_PROXY";
    const PYPI: &str = "UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_CONFIG_FILE \
        UV_OVERRIDE UV_CONSTRAINT UV_BUILD_CONSTRAINT UV_PYTHON_INSTALL_MIRROR PIP_INDEX_URL PIP_EXTRA_INDEX_URL \
        PIP_FIND_LINKS PIP_CONFIG_FILE PIP_CONSTRAINT PIP_REQUIREMENT";
    let name = name.to_ascii_uppercase();
    match npm_setting(&name) {
        Some(setting) => (setting.contains("REGISTRY") || is_among(setting, NPM)).then_some(Ecosystem::Npm),
        None => is_among(&name, PYPI).then_some(Ecosystem::Pypi),
    }
}

/// The names in `env` that change what a launcher of `ecosystem` installs or runs.
pub(super) fn options(env: &BTreeMap<String, String>, ecosystem: Ecosystem) -> impl Iterator<Item = String> {
    env.keys().filter(move |name| steers(&name.to_ascii_uppercase(), ecosystem)).cloned()
}

fn steers(name: &str, ecosystem: Ecosystem) -> bool {
    is_among(name, "PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES")
        || match ecosystem {
            Ecosystem::Npm => {
                is_among(name, "NODE_OPTIONS NODE_PATH BUN_OPTIONS")
                    || npm_setting(name).is_some_and(|setting| !is_among(setting, "YES LOGLEVEL UPDATE_NOTIFIER FUND"))
            }
            Ecosystem::Pypi => {
                is_among(name, "PYTHONPATH PYTHONHOME PYTHONUSERBASE")
                    || ["UV_", "PIP_", "PIPX_"].iter().any(|prefix| name.starts_with(prefix))
            }
            Ecosystem::Oci => false,
        }
}

fn npm_setting(name: &str) -> Option<&str> {
    ["NPM_CONFIG_", "PNPM_CONFIG_", "BUN_CONFIG_", "YARN_", "COREPACK_"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
}

//! Registries and tokens in the user's `.npmrc`.
//!
//! The one in the working folder is not read: it may come with a pull request under review, and could
//! send any variable of the environment to a registry of its choice.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use url::{Position, Url};

use super::{User, read};
use crate::credentials::{Authority, Credentials, Login};
use crate::{NpmPackage, Registries};

pub(super) struct Npmrc(BTreeMap<String, String>);

impl Npmrc {
    pub fn read(user: &User) -> Self {
        let variable = |key| {
            let name = format!("npm_config_{key}");
            user.variable(&name).or_else(|| user.variable(&name.to_ascii_uppercase()))
        };
        let text = read(variable("userconfig").map(PathBuf::from).or_else(|| user.in_home(".npmrc")));
        let written = text.iter().flat_map(|text| text.lines()).filter_map(|line| setting(user, line));
        let overrides = ["registry", "cafile"].map(|key| Some((key.to_owned(), variable(key)?.to_owned())));
        Self(written.chain(overrides.into_iter().flatten()).collect())
    }

    pub fn registry(&self, package: Option<&str>) -> Option<Url> {
        let scope = package.filter(|name| name.starts_with('@')).and_then(|name| name.split_once('/'));
        let of_scope = scope.and_then(|(scope, _)| self.0.get(&format!("{scope}:registry")));
        of_scope.or_else(|| self.0.get("registry"))?.parse().ok()
    }

    /// A login is keyed by a URL without its scheme, and serves all that lies below that.
    pub fn credentials(&self, package: &NpmPackage) -> Credentials {
        let named = package.registry().cloned().or_else(|| self.registry(Some(package.name())));
        let registry = named.unwrap_or_else(|| Registries::default().npm);
        let whole = format!("{}/", registry[Position::BeforeHost..Position::AfterPath].trim_end_matches('/'));
        let login = whole.rmatch_indices('/').find_map(|(slash, _)| self.login(&whole[..slash]));
        let authority =
            read(self.0.get("cafile").map(PathBuf::from)).and_then(|pem| Authority::from_pem(pem.as_bytes()));
        Credentials {
            login: login.map(Arc::new),
            authority: authority.map(Arc::new),
            only_for: Some(registry.origin()),
            ..Credentials::default()
        }
    }

    fn login(&self, place: &str) -> Option<Login> {
        let get = |key| ["/", ""].iter().find_map(|slash| self.0.get(&format!("//{place}{slash}:{key}")));
        get("_authToken").cloned().map(Login::Bearer).or_else(|| Login::from_base64(get("_auth")?)).or_else(|| {
            let password = String::from_utf8(BASE64_STANDARD.decode(get("_password")?).ok()?).ok()?;
            Some(Login::Basic { username: get("username")?.clone(), password })
        })
    }
}

fn setting(user: &User, line: &str) -> Option<(String, String)> {
    let (key, value) = line.split_once('=')?;
    let value = value.trim();
    let quoted = ['"', '\''].iter().find_map(|quote| value.strip_circumfix(*quote, *quote));
    let value = quoted.or_else(|| value.split([';', '#']).next())?.trim();
    // A commented line gives a key that nothing asks for.
    Some((expand(user, key.trim())?, expand(user, value).filter(|value| !value.is_empty())?))
}

/// Fills in each `${NAME}`. A setting that names an unset variable counts as absent.
fn expand(user: &User, text: &str) -> Option<String> {
    let mut pieces = text.split("${");
    let start = pieces.next()?.to_owned();
    pieces.try_fold(start, |done, piece| {
        let (name, rest) = piece.split_once('}')?;
        Some(done + user.variable(name.trim_end_matches('?'))? + rest)
    })
}

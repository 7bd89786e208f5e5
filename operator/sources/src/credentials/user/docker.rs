//! A registry's login, from docker's `config.json` or the credential helper that it names.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::{User, ask, read};
use crate::credentials::docker::{DockerLogins, registry};
use crate::credentials::{Credentials, Login};

pub(super) fn credentials(user: &User, host: &str) -> Credentials {
    let moved = user.variable("DOCKER_CONFIG").map(|folder| Path::new(folder).join("config.json"));
    let config = read(moved.or_else(|| user.in_home(".docker/config.json"))).unwrap_or_default();
    let written = || DockerLogins::parse(config.as_bytes())?.of(host);
    Credentials { login: from_helper(user, &config, host).map(Arc::new).or_else(written), ..Credentials::default() }
}

fn from_helper(user: &User, config: &str, host: &str) -> Option<Login> {
    let (config, host): (Value, _) = (serde_json::from_str(config).ok()?, registry(host));
    let own = config["credHelpers"].as_object().into_iter().flatten().find(|(key, _)| registry(key) == host);
    let name = own.map_or(&config["credsStore"], |(_, name)| name).as_str()?;
    // The key under which `docker login` has always stored Docker Hub.
    let key = if host == "docker.io" { "https://index.docker.io/v1/".to_owned() } else { host };
    let answer = ask(user.command(&format!("docker-credential-{name}")).arg("get"), key)?;
    let answer: Value = serde_json::from_str(&answer).ok()?;
    let field = |name| answer.get(name)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let (username, password) = (field("Username")?, field("Secret")?);
    Some(if username == "<token>" { Login::Identity(password) } else { Login::Basic { username, password } })
}

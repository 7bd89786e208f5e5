//! What a Secret, or a user's own configuration, lends to a fetch.

mod app;
mod docker;
mod login;
mod secret;
mod user;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use plugate_core::Digest;
use reqwest::{Certificate, Identity, RequestBuilder};
use url::Url;

pub(crate) use self::app::{App, Installation};
use self::docker::DockerLogins;
pub(crate) use self::login::Login;
use self::user::GitHelper;
pub use self::user::{User, user_credentials, user_npm_registry};
use crate::http::port_of;
use crate::{Fence, Origin};

/// Ways to prove who asks, and ways to reach a host. The default has none.
#[derive(Clone, Default)]
pub struct Credentials {
    login: Option<Arc<Login>>,
    app: Option<Arc<App>>,
    certificate: Option<Arc<ClientCertificate>>,
    helper: Option<Arc<GitHelper>>,
    ssh: Option<Arc<Ssh>>,
    docker: Option<Arc<DockerLogins>>,
    authority: Option<Arc<Authority>>,
    proxy: Option<Arc<Proxy>>,
    /// They come from no Secret, so no mend may name one.
    users_own: bool,
    /// Where a login was found for, when the source names no registry and another may be configured.
    only_for: Option<url::Origin>,
    fence: Option<Fence>,
    /// Whose they are, when the login is a token that other credentials earned, or is held back.
    account: Option<Digest>,
}

/// Certificates to trust besides the system's.
pub(crate) struct Authority {
    pub digest: Digest,
    pub certificates: Vec<Certificate>,
}

pub(crate) struct ClientCertificate {
    pub digest: Digest,
    pub identity: Identity,
}

pub(crate) struct Proxy {
    pub digest: Digest,
    /// With its login, if it has one.
    pub url: Url,
}

pub(crate) struct Ssh {
    pub keys: SshKeys,
    pub known_hosts: String,
}

pub(crate) enum SshKeys {
    Secret {
        identity: String,
        passphrase: Option<String>,
    },
    /// The agent's socket, and the text of each key file.
    User {
        agent: Option<PathBuf>,
        files: Vec<String>,
    },
}

impl Credentials {
    /// The user name and the password, for a client other than this crate's.
    pub fn basic(&self) -> Option<(&str, &str)> {
        match self.login.as_deref()? {
            Login::Basic { username, password } => Some((username, password)),
            _ => None,
        }
    }

    /// Equal only for credentials that can read the same things. It keys caches; do not show it,
    /// because a weak password can be guessed from it.
    pub fn fingerprint(&self) -> Digest {
        let Self {
            login,
            app,
            certificate,
            helper,
            ssh,
            docker,
            authority,
            proxy,
            users_own: _,
            only_for,
            fence,
            account: _,
        } = self;
        let parts = [
            login.as_deref().map(Login::digest),
            app.as_ref().map(|app| app.digest),
            certificate.as_ref().map(|certificate| certificate.digest),
            helper.as_ref().map(|helper| Digest::of(helper.repository.as_str())),
            ssh.as_deref().map(Ssh::digest),
            docker.as_ref().map(|docker| docker.digest),
            authority.as_ref().map(|authority| authority.digest),
            proxy.as_ref().map(|proxy| proxy.digest),
            only_for.as_ref().map(|origin| Digest::of(origin.ascii_serialization())),
            fence.as_ref().map(|fence| fence.id),
        ];
        digest_of(parts.map(|part| part.map_or_default(|digest| digest.hex())))
    }

    /// Whom a host would count these requests against. It stays the same from one token to the next.
    pub(crate) fn account(&self) -> Digest {
        let (app, certificate) = (self.app().map(|app| app.digest), self.certificate().map(|own| own.digest));
        let own = || self.login.as_deref().map(Login::digest).or(app).or(certificate);
        self.account.or_else(own).unwrap_or_else(|| Digest::of("nobody"))
    }

    /// What may be used for `other`, of credentials that were given for `named`: all of them if both
    /// have one scheme, host and port, else only the authority and the proxy.
    pub fn for_origin(&self, named: &Origin, other: &Origin) -> Self {
        match (named.url(), other.url()) {
            (Some(named), Some(other)) if same_origin(named, other) => self.clone(),
            _ => self.anonymous(),
        }
    }

    /// The same, for requests that are redirected only within `fence`.
    #[must_use]
    pub fn within(self, fence: Option<Fence>) -> Self {
        Self { fence, ..self }
    }

    pub(crate) fn fence(&self) -> Option<&Fence> {
        self.fence.as_ref()
    }

    /// These credentials with the login that `.dockerconfigjson` holds for `HOST[:PORT]`, if it has one.
    pub fn docker_login(&self, host: &str) -> Option<Self> {
        Some(Self { login: Some(self.docker.as_ref()?.of(host)?), docker: None, ..self.clone() })
    }

    /// Without a login that was found for another origin than that of `named`.
    pub(crate) fn meant_for(&self, named: &Url) -> Self {
        let fits = self.only_for.as_ref().is_none_or(|origin| *origin == named.origin());
        Self { login: self.login.clone().filter(|_| fits), ..self.clone() }
    }

    /// Only what reaches a host, and nothing that says who asks.
    pub(crate) fn anonymous(&self) -> Self {
        Self {
            authority: self.authority.clone(),
            proxy: self.proxy.clone(),
            fence: self.fence.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn without_proxy(&self) -> Self {
        Self { proxy: None, ..self.clone() }
    }

    /// For a token that was obtained with these credentials.
    pub(crate) fn with_login(&self, login: Login) -> Self {
        Self { login: Some(Arc::new(login)), app: None, helper: None, account: Some(self.account()), ..self.clone() }
    }

    /// For a host that has not yet said which kind of login it wants.
    pub(crate) fn without_login(&self) -> Self {
        Self { login: None, account: Some(self.account()), ..self.clone() }
    }

    pub(crate) fn without_certificate(&self) -> Self {
        Self { certificate: None, ..self.clone() }
    }

    pub(crate) fn login(&self) -> Option<&Login> {
        self.login.as_deref()
    }

    pub(crate) fn app(&self) -> Option<&App> {
        self.app.as_deref()
    }

    pub(crate) fn helper(&self) -> Option<&GitHelper> {
        self.helper.as_deref()
    }

    pub(crate) fn ssh(&self) -> Option<&Ssh> {
        self.ssh.as_deref()
    }

    pub(crate) fn are_users_own(&self) -> bool {
        self.users_own
    }

    pub(crate) fn authority(&self) -> Option<&Authority> {
        self.authority.as_deref()
    }

    pub(crate) fn certificate(&self) -> Option<&ClientCertificate> {
        self.certificate.as_deref()
    }

    pub(crate) fn proxy(&self) -> Option<&Proxy> {
        self.proxy.as_deref()
    }

    /// Whether an HTTP request with these credentials says who asks.
    pub(crate) fn has_login(&self) -> bool {
        self.login.is_some() || self.certificate.is_some()
    }

    /// The body is added here, since a login can be a part of it.
    pub(crate) fn sign(&self, mut request: RequestBuilder, body: Option<&Bytes>) -> RequestBuilder {
        if let Some(body) = body {
            request = request.body(body.clone());
        }
        match &self.login {
            Some(login) => login.sign(request, body),
            None => request,
        }
    }

    /// For a server's own words, which may repeat what it was sent.
    pub(crate) fn redact(&self, text: &str) -> String {
        let sent = self.login.iter().flat_map(|login| login.spellings()).filter(|secret| !secret.is_empty());
        sent.fold(text.to_owned(), |text, secret| text.replace(&secret, "[redacted]"))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Ssh {
    fn digest(&self) -> Digest {
        let keys = match &self.keys {
            SshKeys::Secret { identity, passphrase } => {
                digest_of([identity, passphrase.as_deref().unwrap_or_default()])
            }
            SshKeys::User { agent, files } => digest_of([format!("{agent:?} {}", digest_of(files))]),
        };
        digest_of([&keys.hex(), &self.known_hosts])
    }
}

/// [`Url::origin`] would make every `ssh:` URL differ from every other.
pub(crate) fn same_origin(one: &Url, other: &Url) -> bool {
    (one.scheme(), one.host(), port_of(one)) == (other.scheme(), other.host(), port_of(other))
}

/// Each part is hashed alone, so no two lists give the same text.
fn digest_of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Digest {
    Digest::of(parts.into_iter().map(|part| Digest::of(part).hex()).collect::<String>())
}

//! Reads a Secret, under Flux's key names and the ones that Argo CD and Kubernetes have for the same things.

use std::collections::BTreeMap;
use std::sync::Arc;

use plugate_core::Digest;
use reqwest::{Certificate, Identity};
use url::Url;

use super::app::{App, Installation};
use super::docker::DockerLogins;
use super::{Authority, ClientCertificate, Credentials, Login, Proxy, Ssh, SshKeys, digest_of};
use crate::Error;
use crate::ErrorKind::InvalidSpec;

impl Credentials {
    /// Reads these keys; a blank value counts as absent.
    ///
    /// | For | Keys |
    /// |---|---|
    /// | A login | `username` and `password`, or `bearerToken` |
    /// | An authority | `ca.crt` (`caFile`) |
    /// | A client certificate | `tls.crt` and `tls.key` (`tlsClientCertData`, `tlsClientCertKey`) |
    /// | SSH | `identity` (`sshPrivateKey`, `ssh-privatekey`), `known_hosts`, and `password` as the passphrase |
    /// | A GitHub App | `githubAppID`, `githubAppPrivateKey`, `githubAppInstallationID` or `githubAppInstallationOwner`, and `githubAppBaseURL` (`githubAppEnterpriseBaseUrl`) |
    /// | OCI registries | `.dockerconfigjson` |
    /// | A proxy | `address` (`proxy`), `proxyUsername` and `proxyPassword` |
    pub fn from_secret<'a>(data: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self, Error> {
        let keys = Keys(data.into_iter().filter(|(_, value)| !value.trim_ascii().is_empty()).collect());
        let ssh = keys.ssh()?;
        let credentials = Self {
            login: keys.login(ssh.is_some())?.map(Arc::new),
            app: keys.app()?.map(Arc::new),
            certificate: keys.certificate()?.map(Arc::new),
            ssh: ssh.map(Arc::new),
            docker: keys.docker()?.map(Arc::new),
            authority: keys.authority()?.map(Arc::new),
            proxy: keys.proxy()?.map(Arc::new),
            ..Self::default()
        };
        if credentials.fingerprint() == Self::default().fingerprint() {
            return Err(fault(
                "has no usable key; give `username` and `password`, `bearerToken`, or `ca.crt`; or `identity`, \
                 `tls.crt`, `githubAppID`, `.dockerconfigjson` or a proxy's `address`",
            ));
        }
        if credentials.login.is_some() && credentials.app.is_some() {
            return Err(fault("has both a GitHub App and a `password` or `bearerToken`; keep one"));
        }
        // One TLS configuration serves the proxy and the host, so the proxy could ask for the certificate.
        if credentials.certificate.is_some() && credentials.proxy().is_some_and(|proxy| proxy.url.scheme() == "https") {
            return Err(fault("has both `tls.crt` and an https proxy, which would be shown it; use an http proxy"));
        }
        Ok(credentials)
    }
}

struct Keys<'a>(BTreeMap<&'a str, &'a [u8]>);

impl Keys<'_> {
    /// The first of `names` that is there, and its value.
    fn any(&self, names: &[&'static str]) -> Option<(&'static str, &[u8])> {
        names.iter().find_map(|name| Some((*name, *self.0.get(name)?)))
    }

    /// Drops the byte-order mark and the line break that `echo` and editors add.
    fn line(&self, names: &[&'static str]) -> Result<Option<String>, Error> {
        let Some((name, value)) = self.any(names) else { return Ok(None) };
        match plugate_core::text::utf8(value).map(|text| text.trim_end_matches(['\r', '\n'])) {
            Ok(line) if !line.contains(char::is_control) => Ok(Some(line.to_owned())),
            _ => Err(fault(&format!("must hold one line of UTF-8 text in `{name}`"))),
        }
    }

    fn login(&self, has_ssh_key: bool) -> Result<Option<Login>, Error> {
        match (self.line(&["username"])?, self.line(&["password"])?, self.line(&["bearerToken"])?) {
            (None, None, None) => Ok(None),
            (Some(username), Some(password), None) => Ok(Some(Login::Basic { username, password })),
            // A username beside a token is common and leaves no doubt about what to send.
            (_, None, Some(token)) => Ok(Some(Login::Bearer(token))),
            (_, Some(_), Some(_)) => Err(fault("has both `password` and `bearerToken`; keep one")),
            _ if has_ssh_key => Ok(None),
            (Some(_), None, None) => Err(fault("has `username` but no `password`; add it")),
            (None, Some(_), None) => {
                Err(fault("has `password` but no `username`; add one (with a token, most hosts take any)"))
            }
        }
    }

    fn ssh(&self) -> Result<Option<Ssh>, Error> {
        let text = |names| self.any(names).map(|(_, value)| String::from_utf8_lossy(value).into_owned());
        let Some(identity) = text(&["identity", "sshPrivateKey", "ssh-privatekey"]) else { return Ok(None) };
        // Missing host keys are reported at the fetch, which can name the host to scan.
        let known_hosts = text(&["known_hosts"]).unwrap_or_default();
        Ok(Some(Ssh { keys: SshKeys::Secret { identity, passphrase: self.line(&["password"])? }, known_hosts }))
    }

    fn authority(&self) -> Result<Option<Authority>, Error> {
        let Some((name, pem)) = self.any(&["ca.crt", "caFile"]) else { return Ok(None) };
        let authority = Authority::from_pem(pem);
        authority.map(Some).ok_or_else(|| fault(&format!("holds no certificate in `{name}`; give it in PEM form")))
    }

    fn certificate(&self) -> Result<Option<ClientCertificate>, Error> {
        match (self.any(&["tls.crt", "tlsClientCertData"]), self.any(&["tls.key", "tlsClientCertKey"])) {
            (None, None) => Ok(None),
            (Some((_, certificate)), Some((_, key))) => {
                let identity = Identity::from_pem(&[certificate, b"\n", key].concat()).map_err(|_| {
                    fault("must hold a certificate in `tls.crt` and its key in `tls.key`, in PEM form and unencrypted")
                })?;
                Ok(Some(ClientCertificate { digest: digest_of([certificate, key]), identity }))
            }
            _ => Err(fault("has only one of `tls.crt` and `tls.key`; add the other")),
        }
    }

    fn docker(&self) -> Result<Option<DockerLogins>, Error> {
        let Some((_, json)) = self.any(&[".dockerconfigjson"]) else { return Ok(None) };
        DockerLogins::parse(json).map(Some).ok_or_else(|| {
            fault("holds no `auths` in `.dockerconfigjson`; make it with `kubectl create secret docker-registry`")
        })
    }

    fn proxy(&self) -> Result<Option<Proxy>, Error> {
        let Some(address) = self.line(&["address", "proxy"])? else { return Ok(None) };
        let malformed = || fault("must give its proxy as http://HOST:PORT or https://HOST:PORT");
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(malformed)?;
        // The setters encode all but `%`, and reqwest decodes what they wrote.
        let escaped = |name| Ok::<_, Error>(self.line(&[name])?.map(|text| text.replace('%', "%25")));
        match (escaped("proxyUsername")?, escaped("proxyPassword")?) {
            (None, None) => {}
            (Some(username), Some(password)) => {
                url.set_username(&username).and(url.set_password(Some(&password))).map_err(|()| malformed())?;
            }
            _ => return Err(fault("has only one of `proxyUsername` and `proxyPassword`; add the other")),
        }
        Ok(Some(Proxy { digest: Digest::of(url.as_str()), url }))
    }

    fn app(&self) -> Result<Option<App>, Error> {
        let (id, key) = match (self.line(&["githubAppID"])?, self.any(&["githubAppPrivateKey"])) {
            (None, None) => return Ok(None),
            (Some(id), Some((_, key))) => (id, key),
            _ => return Err(fault("has only one of `githubAppID` and `githubAppPrivateKey`; add the other")),
        };
        let is_name = |owner: &str| owner.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let number = self.line(&["githubAppInstallationID"])?.map(|number| number.parse());
        let installation = match (number, self.line(&["githubAppInstallationOwner"])?) {
            (Some(Ok(number)), None) => Installation::Id(number),
            (None, Some(owner)) if is_name(&owner) => Installation::Owner(owner),
            _ => {
                return Err(fault(
                    "needs either a number in `githubAppInstallationID` or an account's name in \
                     `githubAppInstallationOwner`, and not both",
                ));
            }
        };
        let api = self.line(&["githubAppBaseURL", "githubAppEnterpriseBaseUrl"])?.map(|url| Url::parse(&url));
        let api = api.transpose().map_err(|_| fault("must hold a URL in `githubAppBaseURL`"))?;
        App::new(id, key, installation, api).map(Some).ok_or_else(|| {
            fault("holds no RSA key in `githubAppPrivateKey`; give the PEM file that GitHub made for the App")
        })
    }
}

impl Authority {
    pub(super) fn from_pem(pem: &[u8]) -> Option<Self> {
        let certificates = Certificate::from_pem_bundle(pem).ok().filter(|certificates| !certificates.is_empty())?;
        Some(Self { digest: Digest::of(pem), certificates })
    }
}

fn fault(fault: &str) -> Error {
    InvalidSpec.because(format!("the Secret {fault}"))
}

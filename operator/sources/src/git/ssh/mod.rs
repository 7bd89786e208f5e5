//! `git-upload-pack` on the far side of an SSH connection, under the same rule, deadline and cap as over HTTP.

mod keys;
mod known_hosts;

use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use bytes::Bytes;
use russh::client::{self, Handle, Handler, Msg};
use russh::keys::{HashAlg, PublicKeyOrCertificate};
use russh::{Channel, ChannelMsg, kex};
use url::Url;

use self::keys::Keys;
use self::known_hosts::{HostKeys, bare_host};
use crate::ErrorKind::FetchFailed;
use crate::credentials::SshKeys;
use crate::error::{root_cause, shown};
use crate::http::{Client, Deadline, Meter, host_of, port_of};
use crate::{Credentials, Error, GitUrl};

/// How much of the command's error output is kept.
const COMPLAINT_BYTES: usize = 1024;

/// All that a connection needs and that can be had without the network.
pub(super) struct Plan {
    repository: GitUrl,
    host_keys: HostKeys,
    keys: Keys,
    mends: Mends,
}

struct Mends {
    host_key: String,
    key: &'static str,
}

impl Plan {
    /// This blocks.
    pub fn new(repository: &GitUrl, credentials: &Credentials) -> Result<Self, Error> {
        let url = repository.as_url();
        // The Secret is at fault and not the spec, so this is tried again when the Secret changes.
        let refuse = |why: &str| Err(FetchFailed.because(format!("{repository} uses SSH, {why}")));
        let Some(ssh) = credentials.ssh() else {
            return refuse("which needs `identity` and `known_hosts` in the Secret that source.secretRef names");
        };
        if credentials.proxy().is_some() {
            return refuse("which does not pass through the Secret's proxy; remove that, or give the https URL");
        }
        let mends = Mends::new(url, &ssh.keys);
        let host_keys = HostKeys::of(url, &ssh.known_hosts);
        if host_keys.is_empty() {
            return refuse(&format!("and no key of {} is known; {}", host_of(url), mends.host_key));
        }
        Ok(Self { repository: repository.clone(), host_keys, keys: Keys::read(ssh)?, mends })
    }

    pub async fn connect(self, client: &Client, max_bytes: u64) -> Result<Session, Error> {
        let (url, deadline) = (self.repository.as_url().clone(), client.deadline());
        let connecting = async {
            let addresses = client.addresses(&url).await?;
            let (socket, handle, channel) = self.start(&addresses).await?;
            let meter = client.meter(&url, None, max_bytes);
            Ok(Session { url: url.clone(), deadline, meter, complaint: Vec::new(), channel, _open: (handle, socket) })
        };
        deadline.keep(&url, connecting).await
    }

    async fn start(self, addresses: &[std::net::SocketAddr]) -> Result<(Socket, Handle<Guard>, Channel<Msg>), Error> {
        let Self { repository, host_keys, keys, mends } = self;
        let (url, host) = (repository.as_url(), host_of(repository.as_url()));
        let (socket, stream) = Socket::connect(addresses).await.map_err(|error| broken(url, &error))?;
        let config = offer(&host_keys).map_err(|error| broken(url, &error))?;
        let stranger = |fault: String| FetchFailed.because(format!("{host} {fault}; {}", mends.host_key));
        let mut handle = match client::connect_stream(Arc::new(config), stream, Guard(host_keys)).await {
            Ok(handle) => handle,
            Err(Refusal::Stranger(key)) => {
                return Err(stranger(format!("showed the host key {key}, not the known one, and may be an impostor")));
            }
            Err(Refusal::Ssh(russh::Error::NoCommonAlgo { kind: russh::AlgorithmKind::Key, .. })) => {
                return Err(stranger("has no host key of a kind that is known for it".to_owned()));
            }
            Err(Refusal::Ssh(error)) => return Err(broken(url, &error)),
        };
        let failed = |error: russh::Error| broken(url, &error);
        let user = repository.ssh_user();
        if !keys.sign_in(&mut handle, user).await.map_err(failed)? {
            return Err(FetchFailed.because(format!("{host} took no SSH key for the user `{user}`; {}", mends.key)));
        }
        let channel = handle.channel_open_session().await.map_err(failed)?;
        // A server that ignores this speaks the older protocol.
        channel.set_env(false, "GIT_PROTOCOL", "version=2").await.map_err(failed)?;
        channel.exec(true, format!("git-upload-pack {}", quoted(&repository.ssh_path()))).await.map_err(failed)?;
        Ok((socket, handle, channel))
    }
}

/// The algorithms that are offered to a host.
fn offer(host_keys: &HostKeys) -> Result<client::Config, russh::Error> {
    let mut config = client::Config::default();
    // A host has several keys, and must show one of a kind that is known.
    config.preferred.key.to_mut().retain(|kind| host_keys.can_check(kind));
    // Hosts in FIPS mode have no Curve25519, and Azure DevOps has only Diffie-Hellman.
    let exchanges = config.preferred.kex.to_mut();
    let slow = exchanges.iter().position(|name| *name == kex::DH_GEX_SHA256).unwrap_or_default();
    exchanges.splice(slow..slow, [kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384, kex::ECDH_SHA2_NISTP521]);
    // The least is OpenSSH's. The most bounds the arithmetic that a host can make the runtime's threads do.
    config.gex = client::GexParams::new(2048, 3072, 4096)?;
    Ok(config)
}

impl Mends {
    fn new(url: &Url, keys: &SshKeys) -> Self {
        let (file, key) = match keys {
            SshKeys::Secret { .. } => {
                ("the Secret's `known_hosts`", "give the public half of the Secret's `identity` access there")
            }
            SshKeys::User { .. } => ("~/.ssh/known_hosts", "load a key that has access there with `ssh-add`"),
        };
        let scan = format!("ssh-keyscan -p {} {}", port_of(url), shown(bare_host(url)));
        Self { host_key: format!("check what `{scan}` prints with the host's owner, and put it in {file}"), key }
    }
}

/// A running command.
pub(super) struct Session {
    url: Url,
    deadline: Deadline,
    meter: Meter,
    complaint: Vec<u8>,
    channel: Channel<Msg>,
    _open: (Handle<Guard>, Socket),
}

impl Session {
    /// Sends `input`, and returns the next piece of the output, or `None` at its end.
    pub async fn exchange(&mut self, input: Vec<u8>) -> Result<Option<Bytes>, Error> {
        let Self { url, deadline, meter, complaint, channel, .. } = self;
        let talking = async {
            if !input.is_empty() {
                channel.data_bytes(input).await.map_err(|error| broken(url, &error))?;
            }
            loop {
                match channel.wait().await {
                    Some(ChannelMsg::Data { data }) => return meter.add(data.len()).map(|()| Some(data)),
                    Some(ChannelMsg::ExtendedData { data, .. }) => {
                        meter.add(data.len())?;
                        complaint.extend(data.iter().take(COMPLAINT_BYTES - complaint.len()));
                    }
                    Some(ChannelMsg::Eof | ChannelMsg::Close | ChannelMsg::Failure) | None => return Ok(None),
                    Some(_) => {}
                }
            }
        };
        deadline.keep(url, talking).await
    }

    /// What the command wrote to its error output, which is where hosts say that a repository is missing.
    pub fn complaint(&self) -> Option<String> {
        Some(String::from_utf8_lossy(self.complaint.trim_ascii()).into_owned()).filter(|said| !said.is_empty())
    }
}

/// Ends the connection when dropped. russh's own task would wait for a silent host for ever.
struct Socket(TcpStream);

impl Socket {
    async fn connect(addresses: &[std::net::SocketAddr]) -> std::io::Result<(Self, tokio::net::TcpStream)> {
        let stream = tokio::net::TcpStream::connect(addresses).await?.into_std()?;
        stream.set_nodelay(true)?;
        Ok((Self(stream.try_clone()?), stream.try_into()?))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // It fails only if the connection has ended already.
        self.0.shutdown(Shutdown::Both).ok();
    }
}

struct Guard(HostKeys);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("unknown host key {0}")]
    Stranger(String),
    #[error(transparent)]
    Ssh(#[from] russh::Error),
}

impl Handler for Guard {
    type Error = Refusal;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Refusal> {
        match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } if self.0.holds(key) => Ok(true),
            PublicKeyOrCertificate::PublicKey { key, .. } => {
                Err(Refusal::Stranger(key.fingerprint(HashAlg::Sha256).to_string()))
            }
            PublicKeyOrCertificate::Certificate(_) => Ok(false),
        }
    }
}

/// The one quoting that both a shell and `git-shell` read back as the same text.
fn quoted(path: &str) -> String {
    format!("'{}'", path.replace('\'', r"'\''").replace('!', r"'\!'"))
}

fn broken(url: &Url, error: &(dyn std::error::Error + 'static)) -> Error {
    FetchFailed.because(format!(
        "the SSH connection to {} failed: {}; check the URL, and that the host is up",
        host_of(url),
        shown(root_cause(error))
    ))
}

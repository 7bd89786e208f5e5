//! The client's keys: reading them, and signing in with them.

use std::path::PathBuf;
use std::sync::Arc;

use russh::client::{Handle, Handler};
use russh::keys::agent::client::AgentClient;
use russh::keys::ssh_key::Kdf;
use russh::keys::{Algorithm, HashAlg, PrivateKey, PrivateKeyWithHashAlg, decode_secret_key};

use crate::Error;
use crate::ErrorKind::FetchFailed;
use crate::credentials::{Ssh, SshKeys};

/// A key says how much work its passphrase takes, and no deadline can stop that work. 16 or 24 is usual.
const ROUNDS: u32 = 128;

pub(super) struct Keys {
    agent: Option<PathBuf>,
    private: Vec<PrivateKey>,
}

impl Keys {
    /// This blocks.
    pub fn read(ssh: &Ssh) -> Result<Self, Error> {
        Ok(match &ssh.keys {
            SshKeys::Secret { identity, passphrase } => {
                let key = decode(identity, passphrase.as_deref());
                let key = key.map_err(|fault| FetchFailed.because(format!("the Secret's `identity` {fault}")))?;
                Self { agent: None, private: vec![key] }
            }
            // A key with a passphrase serves through the agent, or not at all.
            SshKeys::User { agent, files } => {
                Self { agent: agent.clone(), private: files.iter().flat_map(|file| decode(file, None)).collect() }
            }
        })
    }

    /// Whether the host took one of them.
    pub async fn sign_in(self, handle: &mut Handle<impl Handler>, user: &str) -> Result<bool, russh::Error> {
        if let Some(socket) = self.agent
            && let Ok(mut agent) = AgentClient::connect_uds(socket).await
        {
            for identity in agent.request_identities().await.unwrap_or_default() {
                let key = identity.public_key().into_owned();
                let hash = hash_for(handle, key.algorithm()).await?;
                let outcome = handle.authenticate_publickey_with(user, key, hash, &mut agent).await;
                if outcome.is_ok_and(|outcome| outcome.success()) {
                    return Ok(true);
                }
            }
        }
        for key in self.private {
            let hash = hash_for(handle, key.algorithm()).await?;
            if handle.authenticate_publickey(user, PrivateKeyWithHashAlg::new(Arc::new(key), hash)).await?.success() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

async fn hash_for(handle: &Handle<impl Handler>, algorithm: Algorithm) -> Result<Option<HashAlg>, russh::Error> {
    match algorithm.is_rsa() {
        true => Ok(handle.best_supported_rsa_hash().await?.unwrap_or(Some(HashAlg::Sha256))),
        false => Ok(None),
    }
}

/// Only OpenSSH's own form is decrypted, since it alone shows the cost beforehand.
fn decode(text: &str, passphrase: Option<&str>) -> Result<PrivateKey, &'static str> {
    let Ok(key) = PrivateKey::from_openssh(text.trim()) else {
        return decode_secret_key(text.trim(), None).map_err(
            |_| "is not an Ed25519, ECDSA or RSA private key that can be read; `ssh-keygen -p -f FILE` rewrites one",
        );
    };
    match (key.kdf(), passphrase) {
        _ if !key.is_encrypted() => Ok(key),
        (_, None) => Err("has a passphrase; give it in `password`"),
        (Kdf::Bcrypt { rounds: ..=ROUNDS, .. }, Some(passphrase)) => {
            key.decrypt(passphrase).map_err(|_| "does not open with `password`; correct the passphrase")
        }
        _ => Err("takes too long to decrypt; rewrite it with `ssh-keygen -p -a 16 -f FILE`"),
    }
}

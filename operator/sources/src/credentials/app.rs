//! A GitHub App: its key, and the signed claim with which it asks for a token.

use std::time::Duration;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use plugate_core::Digest;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde_json::json;
use url::Url;

use super::digest_of;
use crate::Error;
use crate::ErrorKind::FetchFailed;

/// GitHub refuses a claim from the future, and one that ends more than ten minutes ahead by its own clock.
const CLOCK_DRIFT: Duration = Duration::from_mins(1);
const CLAIM_LIFE: Duration = Duration::from_mins(5);

pub(crate) struct App {
    pub(super) digest: Digest,
    id: String,
    key: RsaKeyPair,
    pub installation: Installation,
    /// As the Secret gives it, not yet held against the repository's host.
    pub api: Option<Url>,
}

pub(crate) enum Installation {
    Id(u64),
    Owner(String),
}

impl App {
    pub(super) fn new(id: String, pem: &[u8], installation: Installation, api: Option<Url>) -> Option<Self> {
        let key = match PrivateKeyDer::from_pem_slice(pem).ok()? {
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
            key => RsaKeyPair::from_pkcs8(key.secret_der()),
        };
        let place = match &installation {
            Installation::Id(number) => format!("id {number}"),
            Installation::Owner(owner) => format!("owner {owner}"),
        };
        let digest = digest_of([id.as_bytes(), pem, place.as_bytes(), api.as_ref().map_or("", Url::as_str).as_bytes()]);
        Some(Self { digest, id, key: key.ok()?, installation, api })
    }

    /// A JSON Web Token that opens every installation of the App for a few minutes.
    pub fn claim(&self) -> Result<String, Error> {
        let now = Timestamp::now().as_second().unsigned_abs();
        let (from, until) = (now.saturating_sub(CLOCK_DRIFT.as_secs()), now + CLAIM_LIFE.as_secs());
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), json!({"iat": from, "exp": until, "iss": self.id})];
        let text = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), text.as_bytes(), &mut signature).map_err(|_| {
            FetchFailed.because("the Secret's `githubAppPrivateKey` cannot sign; make a new key for the App")
        })?;
        Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

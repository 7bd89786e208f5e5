//! What says who asks over HTTP.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use plugate_core::Digest;
use reqwest::RequestBuilder;
use url::form_urlencoded::byte_serialize;

use super::digest_of;

#[derive(Clone)]
pub(crate) enum Login {
    Basic {
        username: String,
        password: String,
    },
    Bearer(String),
    /// Docker's identity token: an OAuth refresh token, which is sent as a field of a form.
    Identity(String),
}

impl Login {
    /// Reads `username:password` in base64, as docker and npm store it.
    pub(super) fn from_base64(text: &str) -> Option<Self> {
        let pair = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
        let (username, password) = pair.split_once(':')?;
        Some(Self::Basic { username: username.to_owned(), password: password.to_owned() })
    }

    pub(super) fn digest(&self) -> Digest {
        match self {
            Self::Basic { username, password } => digest_of([username, password]),
            Self::Bearer(token) => digest_of([token]),
            Self::Identity(token) => digest_of([token.as_str(), "", "identity"]),
        }
    }

    pub(super) fn spellings(&self) -> Vec<String> {
        match self {
            Self::Basic { username, password } => {
                vec![BASE64_STANDARD.encode(format!("{username}:{password}")), password.clone()]
            }
            Self::Bearer(token) | Self::Identity(token) => vec![token.clone()],
        }
    }

    pub(super) fn sign(&self, request: RequestBuilder, body: Option<&Bytes>) -> RequestBuilder {
        match (self, body) {
            (Self::Basic { username, password }, _) => request.basic_auth(username, Some(password)),
            (Self::Bearer(token), _) => request.bearer_auth(token),
            (Self::Identity(token), Some(form)) => {
                let token: String = byte_serialize(token.as_bytes()).collect();
                request.body([&form[..], "&refresh_token=".as_bytes(), token.as_bytes()].concat())
            }
            (Self::Identity(_), None) => request,
        }
    }
}

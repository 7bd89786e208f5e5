//! SHA-256 digests, written `sha256:<64 hex digits>`.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

/// The SHA-256 of a file, an archive or an inventory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let (mut hasher, mut reader) = (Sha256::new(), BufReader::with_capacity(64 << 10, reader));
        while let chunk @ [_, ..] = reader.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            reader.consume(length);
        }
        Ok(Self(hasher.finalize().into()))
    }

    /// The digest of the RFC 8785 form, which ignores key order and spelling.
    #[expect(clippy::expect_used, reason = "a `Value` has string keys and finite numbers only")]
    pub fn of_json(value: &Value) -> Self {
        Self::of(serde_json_canonicalizer::to_vec(value).expect("every JSON value has a canonical form"))
    }

    /// The digits without the `sha256:` prefix.
    pub fn hex(&self) -> String {
        const_hex::encode(self.0)
    }

    /// Enough to tell digests apart in a table, never enough to accept one.
    pub fn short(&self) -> String {
        format!("sha256:{}…", const_hex::encode(&self.0[..3]))
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("a digest is `sha256:` followed by 64 hex digits")]
pub struct MalformedDigest;

impl FromStr for Digest {
    type Err = MalformedDigest;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hex = text.strip_prefix("sha256:").filter(|hex| hex.len() == 64).ok_or(MalformedDigest)?;
        const_hex::decode_to_array(hex).map(Self).map_err(|_| MalformedDigest)
    }
}

impl TryFrom<String> for Digest {
    type Error = MalformedDigest;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl schemars::JsonSchema for Digest {
    fn schema_name() -> Cow<'static, str> {
        "Digest".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "pattern": "^sha256:[0-9a-f]{64}$"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY: &str = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

    #[test]
    fn a_digest_round_trips_through_text() {
        assert_eq!(Digest::of("").to_string(), EMPTY);
        assert_eq!(EMPTY.parse::<Digest>().unwrap(), Digest::of(""));
    }

    #[test]
    fn a_shortened_or_bare_digest_is_refused() {
        for text in [&Digest::of("").short(), &Digest::of("").hex(), &format!("sha256:0x{}", &EMPTY[9..])] {
            assert!(text.parse::<Digest>().is_err(), "{text}");
        }
    }
}

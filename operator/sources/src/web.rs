//! Whole responses from the one HTTP client: as a registry's page, or in a temporary file.

use std::borrow::Cow;
use std::io::{BufReader, Read, Take};
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, HeaderValue};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use url::Url;

use crate::ErrorKind::{FetchFailed, InvalidSpec, LimitExceeded};
use crate::archive::{Format, no_scratch};
use crate::http::{Access, Client, Request, Response, host_of};
use crate::limits::{MIB, Size};
use crate::turns::Turns;
use crate::workers::Cores;
use crate::{Error, Limits};

const URL_BYTES: usize = 8192;

/// The documents of npm packages with thousands of releases reach tens of MiB.
const DOCUMENT_BYTES: u64 = 128 * MIB;

/// What every source but git needs for a download.
pub(crate) struct Web {
    pub client: Arc<Client>,
    pub limits: Limits,
    pub turns: Turns,
    /// Apart from the walkers, so that large downloads do not hold up those that are already here.
    pub unpackers: Cores,
}

impl Web {
    pub fn new(client: Arc<Client>, limits: Limits) -> Self {
        Self { client, limits, turns: Turns::new(&limits), unpackers: Cores::new() }
    }

    pub fn get(&self, url: Url, access: &Access) -> Request {
        Request::get(url, access, self.limits.download_bytes)
    }

    /// A registry's JSON document, or `None` if it has none at that URL.
    pub async fn document<T: DeserializeOwned + Send + 'static>(
        &self,
        url: Url,
        access: Access,
        accept: &'static str,
    ) -> Result<Option<T>, Error> {
        self.page(url, access, accept, Page::json).await
    }

    /// What `parse` makes of a registry's page, or `None` if it has none at that URL.
    pub async fn page<T: Send + 'static>(
        &self,
        url: Url,
        access: Access,
        accept: &'static str,
        parse: fn(&Page) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let _turn = self.turns.take(&url).await?;
        let (host, max_bytes) = (host_of(&url), DOCUMENT_BYTES.min(self.limits.download_bytes));
        let mut request = Request::get(url, &access, max_bytes);
        request.headers.insert(ACCEPT, HeaderValue::from_static(accept));
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        let response = self.client.exchange(request).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let is_html = response.media_type().is_some_and(|it| it.to_ascii_lowercase().ends_with("html"));
        let page = Page { body: response.success()?.bytes().await?, is_html, host, max_bytes };
        self.unpackers.run(move || parse(&page)).await.map(Some)
    }
}

/// A registry's answer as it came, which may be compressed. Reading it blocks.
pub(crate) struct Page {
    body: Vec<u8>,
    pub is_html: bool,
    pub host: String,
    max_bytes: u64,
}

impl Page {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let Some(text) = self.inflated() else { return parse_json(&self.body, &self.host) };
        let mut text = BufReader::new(text);
        serde_json::from_reader(&mut text).map_err(|error| match text.get_ref().limit() {
            0 => self.too_large(),
            _ => not_understood(&error, &self.host),
        })
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        let Some(mut text) = self.inflated() else { return Ok(Cow::from(&self.body)) };
        let mut bytes = Vec::new();
        match text.read_to_end(&mut bytes) {
            _ if text.limit() == 0 => Err(self.too_large()),
            Ok(_) => Ok(bytes.into()),
            Err(_) => Err(FetchFailed.because(format!("the answer of {} is damaged; try again later", self.host))),
        }
    }

    fn inflated(&self) -> Option<Take<MultiGzDecoder<&[u8]>>> {
        (Format::of(&self.body) == Some(Format::Gzip)).then(|| MultiGzDecoder::new(&self.body[..]).take(self.max_bytes))
    }

    fn too_large(&self) -> Error {
        let Self { host, max_bytes, .. } = self;
        LimitExceeded.because(format!("the answer of {host} unpacks to more than the limit of {}", Size(*max_bytes)))
    }
}

/// The body in an unnamed file, which is left at its start.
pub(crate) async fn save(mut response: Response) -> Result<std::fs::File, Error> {
    let file = tokio::fs::File::from_std(tempfile::tempfile().map_err(no_scratch)?);
    let mut file = tokio::io::BufWriter::with_capacity(256 << 10, file);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk).await.map_err(no_scratch)?;
    }
    file.flush().await.map_err(no_scratch)?;
    file.rewind().await.map_err(no_scratch)?;
    Ok(file.into_inner().into_std().await)
}

pub(crate) fn parse_json<T: DeserializeOwned>(body: &[u8], host: &str) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(|error| not_understood(&error, host))
}

/// The parser's own message is left out, since it quotes the body, which may hold a token.
fn not_understood(error: &serde_json::Error, host: &str) -> Error {
    FetchFailed.because(format!(
        "the answer of {host} is not the JSON that such a registry gives (line {}, column {}); check the registry's URL",
        error.line(),
        error.column()
    ))
}

/// `base` with more parts in its path, each percent-encoded, so that a `/` stays inside its part.
pub(crate) fn below<'a>(base: &Url, parts: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(parts);
    }
    url
}

/// No error repeats the text, since a malformed URL can hold a password anywhere.
pub(crate) fn parse_url(text: &str, what: &str) -> Result<Url, Error> {
    let refuse = |why: &str| InvalidSpec.because(format!("{what} {why}"));
    let text = text.trim();
    if text.len() > URL_BYTES {
        return Err(refuse(&format!("is longer than {URL_BYTES} bytes")));
    }
    // The parser would drop some of these and turn others into `/`, and so fetch what was not written.
    if text.contains(|character: char| character.is_control() || character == '\\') {
        return Err(refuse("holds a backslash or a control character; remove it"));
    }
    if !text.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_ascii_lowercase(), "https" | "http")) {
        return Err(refuse("must start with https://"));
    }
    let mut url = Url::parse(text).map_err(|error| refuse(&format!("is malformed: {error}")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(refuse("holds a user name or password; put them in a Secret and name it in source.secretRef"));
    }
    url.set_fragment(None);
    Ok(url)
}

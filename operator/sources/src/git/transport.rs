//! Carries gix's blocking calls over our own HTTP client, or over SSH.

use std::cell::{OnceCell, RefCell};
use std::io::{self, BufRead, Read, Write};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use bytes::{Buf, Bytes};
use gix_transport::client::blocking_io::http::{GetResponse, Http, PostBodyDataKind, PostResponse};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::runtime::Handle;
use url::Url;

use super::ssh::{Plan, Session};
use crate::ErrorKind::FetchFailed;
use crate::http::{Access, Client, Request, Response};
use crate::limits::MIB;
use crate::workers::interrupted;
use crate::{Credentials, Error, GitUrl};

/// Refs are parsed into memory. This is room for about half a million of them.
const LISTING_BYTES: u64 = 32 * MIB;

/// Far more than a list of capabilities.
const GREETING_BYTES: usize = 8 << 10;

const ADVERTISEMENT: &str = "application/x-git-upload-pack-advertisement";
const RESULT: &str = "application/x-git-upload-pack-result";

/// What it takes to talk to one repository.
#[derive(Clone)]
pub(super) struct Remote {
    pub url: GitUrl,
    /// The URL, or its place on a mirror.
    pub place: Url,
    pub credentials: Credentials,
    pub client: Arc<Client>,
    pub runtime: Handle,
    pub download_bytes: u64,
    pub greeting: Greeting,
}

/// A server's first answer over HTTP. In protocol 2 it holds no refs, so the fetch after a listing need not ask again.
pub(super) type Greeting = Arc<OnceLock<Bytes>>;

/// The state of one conversation, shared by gix's transport and the bodies that it reads.
pub(super) struct Line {
    pub remote: Remote,
    /// Moves when the first request is redirected, as in git.
    base: RefCell<String>,
    /// gix wraps and rewords errors, so ours are kept here to be reported as they were.
    pub failure: OnceCell<Error>,
    /// What a server over SSH said as it hung up.
    pub complaint: OnceCell<String>,
    /// The cap on the answer to a POST, or on all that comes over SSH.
    result_bytes: u64,
    /// The first bytes that came over HTTP.
    heard: RefCell<Vec<u8>>,
}

/// What a conversation is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    List,
    Fetch,
}

impl Line {
    pub fn new(remote: Remote, purpose: Purpose) -> Rc<Self> {
        let result_bytes = match purpose {
            Purpose::List => remote.download_bytes.min(LISTING_BYTES),
            Purpose::Fetch => remote.download_bytes,
        };
        let base = remote.place.as_str().trim_end_matches('/').to_owned().into();
        let (failure, complaint, heard) = Default::default();
        Rc::new(Self { base, remote, failure, complaint, result_bytes, heard })
    }

    /// For right after a handshake in protocol 2. A redirect is not kept, since the rules must see it each time.
    pub fn keep_greeting(&self) {
        let (heard, is_direct) =
            (self.heard.take(), *self.base.borrow() == self.remote.place.as_str().trim_end_matches('/'));
        if is_direct && (1..GREETING_BYTES).contains(&heard.len()) {
            self.remote.greeting.get_or_init(|| heard.into());
        }
    }

    /// With the login of git's helper, once that has been asked for.
    pub fn access(&self) -> Access {
        let Remote { url, credentials, .. } = &self.remote;
        let helped = credentials.helper().and_then(|helper| helper.known()).map(|login| credentials.with_login(login));
        Access::new(url.as_url(), helped.as_ref().unwrap_or(credentials))
    }

    /// The output and the input of `git-upload-pack` over SSH.
    pub fn open_ssh(self: &Rc<Self>) -> Result<(Body, Upload), Error> {
        let plan = Plan::new(&self.remote.url, &self.remote.credentials)?;
        let (client, max_bytes) = (Arc::clone(&self.remote.client), self.result_bytes);
        let session = self.wait(async move { plan.connect(&client, max_bytes).await })?;
        let input = Upload::default();
        let state = State::Talking(Box::new(session), input.clone());
        Ok((Body { line: Rc::clone(self), state, chunk: Bytes::new() }, input))
    }

    /// Polls on the runtime and not on this thread, so that a shutdown ends the wait with an error.
    fn wait<T: Send + 'static>(
        &self,
        step: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let runtime = &self.remote.runtime;
        runtime.block_on(runtime.spawn(step)).map_err(interrupted)?
    }

    fn send(&self, Unsent { endpoint, headers, upload }: Unsent) -> Result<Response, Error> {
        let not_git = || {
            FetchFailed.because(format!(
                "{} does not answer as a git repository over smart HTTP; give the URL that `git clone` takes",
                self.remote.url
            ))
        };
        let (media_type, max_bytes) = match upload {
            None => (ADVERTISEMENT, self.remote.download_bytes.min(LISTING_BYTES)),
            Some(_) => (RESULT, self.result_bytes),
        };
        let url = Url::parse(&format!("{}{endpoint}", self.base.borrow())).map_err(|_| not_git())?;
        let body = upload.map(|upload| Bytes::from(upload.0.take()));
        let exchange = || {
            let request = Request::get(url.clone(), &self.access(), max_bytes);
            let request = Request { headers: headers.clone(), ..request.with_body(body.clone()) };
            let client = Arc::clone(&self.remote.client);
            self.wait(async move { client.exchange(request).await })
        };
        let unasked = self.remote.credentials.helper().filter(|helper| helper.known().is_none());
        let mut response = exchange()?;
        if response.status() == StatusCode::UNAUTHORIZED
            && response.url().origin() == self.remote.url.as_url().origin()
            && unasked.is_some_and(|helper| helper.ask().is_some())
        {
            response = exchange()?;
        }
        let response = response.success()?;
        if !response.media_type().is_some_and(|given| given.eq_ignore_ascii_case(media_type)) {
            return Err(not_git());
        }
        if media_type == ADVERTISEMENT {
            let path = &response.url()[..url::Position::AfterPath];
            self.base.replace(path.strip_suffix("/info/refs").ok_or_else(not_git)?.to_owned());
        }
        Ok(response)
    }
}

pub(super) struct Adapter(pub Rc<Line>);

impl Adapter {
    /// gix only appends to the URL that it is given, and [`Line`] knows the real one.
    pub const BASE: &str = "https://repository.invalid/repository";

    fn body(&self, url: &str, headers: impl IntoIterator<Item = impl AsRef<str>>, upload: Option<Upload>) -> Body {
        let parse = |line: &str| {
            let (name, value) = line.split_once(':')?;
            Some((name.parse().ok()?, value.trim().parse().ok()?))
        };
        let headers = headers.into_iter().filter_map(|line| parse(line.as_ref())).collect();
        let unsent = Unsent { endpoint: url.trim_start_matches(Self::BASE).to_owned(), headers, upload };
        Body { line: Rc::clone(&self.0), state: State::Unsent(unsent), chunk: Bytes::new() }
    }
}

/// gix looks at the headers for the content type alone. [`Line::send`] checks the real one.
fn content_type(media_type: &str) -> io::Cursor<String> {
    io::Cursor::new(format!("content-type: {media_type}\n"))
}

impl Http for Adapter {
    type Headers = io::Cursor<String>;
    type ResponseBody = Body;
    type PostBody = Upload;

    fn get(
        &mut self,
        url: &str,
        _base_url: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> gix_error::Result<GetResponse<Self::Headers, Body>> {
        let body = match self.0.remote.greeting.get() {
            Some(greeting) => Body { line: Rc::clone(&self.0), state: State::Ended, chunk: greeting.clone() },
            None => self.body(url, headers, None),
        };
        Ok(GetResponse { headers: content_type(ADVERTISEMENT), body })
    }

    fn post(
        &mut self,
        url: &str,
        _base_url: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
        _kind: PostBodyDataKind,
    ) -> gix_error::Result<PostResponse<Self::Headers, Body, Upload>> {
        let post_body = Upload::default();
        let body = self.body(url, headers, Some(post_body.clone()));
        Ok(PostResponse { post_body, headers: content_type(RESULT), body })
    }

    fn configure(&mut self, _config: &dyn std::any::Any) -> gix_error::Result {
        Ok(())
    }
}

/// What gix writes. It does so after `post` returns, so it is sent at the next read.
#[derive(Clone, Default)]
pub(super) struct Upload(Rc<RefCell<Vec<u8>>>);

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Unsent {
    endpoint: String,
    headers: HeaderMap,
    upload: Option<Upload>,
}

enum State {
    Unsent(Unsent),
    Receiving(Box<Response>),
    Talking(Box<Session>, Upload),
    Ended,
}

pub(super) struct Body {
    line: Rc<Line>,
    state: State,
    chunk: Bytes,
}

impl Body {
    fn receive(&mut self) -> Result<(), Error> {
        while self.chunk.is_empty() {
            match std::mem::replace(&mut self.state, State::Ended) {
                State::Unsent(unsent) => self.state = State::Receiving(Box::new(self.line.send(unsent)?)),
                State::Receiving(mut response) => {
                    let next = async move { Ok(response.chunk().await?.map(|chunk| (chunk, response))) };
                    if let Some((chunk, response)) = self.line.wait(next)? {
                        let mut heard = self.line.heard.borrow_mut();
                        let room = GREETING_BYTES.saturating_sub(heard.len());
                        heard.extend(chunk.iter().take(room));
                        (self.chunk, self.state) = (chunk, State::Receiving(response));
                    }
                }
                State::Talking(mut session, upload) => {
                    let input = upload.0.take();
                    match self.line.wait(async move { Ok((session.exchange(input).await?, session)) })? {
                        (Some(chunk), session) => (self.chunk, self.state) = (chunk, State::Talking(session, upload)),
                        (None, session) => drop(session.complaint().map(|said| self.line.complaint.set(said))),
                    }
                }
                State::Ended => break,
            }
        }
        Ok(())
    }
}

impl BufRead for Body {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.receive().map_err(|error| io::Error::other(self.line.failure.get_or_init(|| error).clone()))?;
        Ok(&self.chunk)
    }

    fn consume(&mut self, bytes: usize) {
        self.chunk.advance(bytes);
    }
}

impl Read for Body {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(into)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

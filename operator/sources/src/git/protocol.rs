//! The two conversations with a git server, in protocol 2 or the one before: list refs, and fetch a pack.
//! Both block.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::ops::ControlFlow;
use std::rc::Rc;

use gix_hash::ObjectId;
use gix_protocol::fetch::response::ShallowUpdate;
use gix_protocol::fetch::{Arguments, Response};
use gix_protocol::handshake::Ref;
use gix_protocol::ls_refs::RefPrefixes;
use gix_protocol::{Command, Handshake, LsRefsCommand};
use gix_transport::client::blocking_io::{HandleProgress, Transport, http};
use gix_transport::client::git::ConnectMode;
use gix_transport::client::git::blocking_io::Connection;
use gix_transport::{Protocol, Service};
use gix_utils::progress::Discard;

use super::transport::{Adapter, Line, Purpose, Remote};
use crate::Error;
use crate::ErrorKind::{FetchFailed, InvalidSpec};
use crate::error::root_cause;

/// How git, JGit and others say that they will not send a commit.
const UNKNOWN_COMMIT: [&str; 4] = ["not our ref", "not valid", "not found", "unadvertised object"];

const ANY_REACHABLE: &str = "allow-reachable-sha1-in-want";

pub(super) enum Answer {
    /// In a file that has no name and so cannot be left behind.
    Pack { file: File, is_shallow: bool },
    /// The server would have sent it, if it had it.
    Absent,
    /// The server may have it, but sends only what its refs point at.
    Withheld,
}

/// The refs that start with one of `prefixes`. A server before protocol 2 sends all of its refs.
pub(super) fn list(remote: Remote, prefixes: Vec<String>) -> Result<Vec<Ref>, Error> {
    let line = Line::new(remote, Purpose::List);
    let (transport, handshake) = greet(&line)?;
    if let Some(refs) = handshake.refs {
        return Ok(refs);
    }
    let mut narrow = RefPrefixes::new();
    narrow.extend(prefixes.into_iter().map(Into::into));
    LsRefsCommand::new(Some(narrow), &handshake.capabilities, agent())
        .invoke_blocking(transport, &mut Discard, false)
        .map_err(|error| explain(&line, &root_cause(&error)))
}

/// The pack of `wanted`, with `depth` commits of their history, or all of it.
pub(super) fn fetch(remote: Remote, wanted: &[ObjectId], depth: Option<usize>) -> Result<Answer, Error> {
    let line = Line::new(remote, Purpose::Fetch);
    let (transport, handshake) = greet(&line)?;
    let is_offered = |id: &ObjectId| {
        let is_in = |refs: &Vec<Ref>| refs.iter().any(|offered| offered.unpack().1 == Some(id));
        handshake.refs.as_ref().is_none_or(is_in) || handshake.capabilities.contains(ANY_REACHABLE)
    };
    // Before protocol 2 a client may want only what is offered. Git's own server grants more over HTTP,
    // which spares a search, and others refuse with any words or status.
    let is_a_try = !wanted.iter().all(is_offered);
    match receive(&line, transport, handshake, wanted, depth) {
        Err(error) if is_a_try && error.kind() == FetchFailed => Ok(Answer::Withheld),
        answer => answer,
    }
}

fn receive(
    line: &Rc<Line>,
    mut transport: Box<dyn Transport>,
    Handshake { server_protocol_version: version, capabilities, .. }: Handshake,
    wanted: &[ObjectId],
    depth: Option<usize>,
) -> Result<Answer, Error> {
    let failed = |error: &(dyn std::error::Error + 'static)| explain(line, &root_cause(error));
    let mut features = Command::Fetch.default_features(version, &capabilities);
    // Without it, side bands start at the pack in every version of the protocol.
    features.retain(|(name, _)| *name != "sideband-all");
    // A client may name itself only to a server that did.
    features.extend(capabilities.contains("agent").then(agent));
    Response::check_required_features(version, &features).map_err(|error| failed(&error))?;
    let mut arguments = Arguments::new(version, features, false);
    wanted.iter().for_each(|id| arguments.want(id));
    if let Some(depth) = depth.filter(|_| arguments.can_use_deepen()) {
        arguments.deepen(depth);
    }

    let mut reader = arguments.send(&mut transport, true).map_err(|error| failed(&error))?;
    // gix looks for `ERR` lines in the handshake alone, and would take this one for the start of a pack.
    let said = match reader.peek_data_line() {
        Some(Ok(Ok(first))) => first.strip_prefix(b"ERR ").map(|said| String::from_utf8_lossy(said).into_owned()),
        Some(Ok(Err(error))) => return Err(failed(&error)),
        Some(Err(error)) => Some(line.complaint.get().cloned().unwrap_or_else(|| root_cause(&error))),
        None => None,
    };
    if let Some(said) = said {
        let gives_any = match version {
            // Git takes any id in this version, and other servers have other words.
            Protocol::V2 => said.contains("not our ref"),
            Protocol::V0 | Protocol::V1 => capabilities.contains(ANY_REACHABLE),
        };
        return match UNKNOWN_COMMIT.iter().any(|words| said.contains(words)) && line.failure.get().is_none() {
            true if gives_any => Ok(Answer::Absent),
            true => Ok(Answer::Withheld),
            false => Err(explain(line, &said)),
        };
    }
    let response = Response::from_line_reader(version, gix_hash::Kind::Sha1, &mut reader, true, false);
    let response = response.map_err(|error| failed(&error))?;
    if !response.has_pack() {
        return Err(explain(line, "no pack was sent"));
    }
    let is_shallow = response.shallow_updates().iter().any(|update| matches!(update, ShallowUpdate::Shallow(_)));
    reader.set_progress_handler(Some(keep_errors(line)));
    let mut pack = tempfile::tempfile().map_err(unwritable)?;
    loop {
        let data = reader.fill_buf().map_err(|error| failed(&error))?;
        if data.is_empty() {
            return Ok(Answer::Pack { file: pack, is_shallow });
        }
        pack.write_all(data).map_err(unwritable)?;
        let written = data.len();
        reader.consume(written);
    }
}

fn greet(line: &Rc<Line>) -> Result<(Box<dyn Transport>, Handshake), Error> {
    let failed = |error: gix_error::Error| explain(line, &root_cause(&error));
    let mut transport: Box<dyn Transport> = if line.remote.place.scheme() == "ssh" {
        let (output, input) = line.open_ssh()?;
        Box::new(Connection::new(output, input, Protocol::V2, "", None::<(&str, _)>, ConnectMode::Process, false))
    } else {
        let base = Adapter::BASE.try_into().map_err(failed)?;
        Box::new(http::Transport::new_http(Adapter(Rc::clone(line)), base, Protocol::V2, false))
    };
    // Our client sends the credentials, so gix never has any to ask for.
    let handshake = gix_protocol::handshake(&mut transport, Service::UploadPack, |_| Ok(None), vec![], &mut Discard)
        .map_err(failed)?;
    let format = handshake.capabilities.capability("object-format");
    if format.is_some_and(|format| format.supports("sha1") == Some(false)) {
        return Err(InvalidSpec.because(format!(
            "{} does not use SHA-1 commit ids, and no others are supported; mirror it to a repository that does",
            line.remote.url
        )));
    }
    if handshake.server_protocol_version == Protocol::V2 {
        line.keep_greeting();
    }
    Ok((transport, handshake))
}

fn agent() -> gix_protocol::command::Feature {
    ("agent", Some(concat!("git/plugate-", env!("CARGO_PKG_VERSION")).to_owned()))
}

/// Drops the server's progress reports, and stops at its first error.
fn keep_errors<'a>(line: &Rc<Line>) -> HandleProgress<'a> {
    let line = Rc::clone(line);
    Box::new(move |is_error, text| {
        if !is_error || text.is_empty() {
            return ControlFlow::Continue(());
        }
        let error = explain(&line, &String::from_utf8_lossy(text));
        line.failure.get_or_init(|| error);
        ControlFlow::Break(())
    })
}

fn explain(line: &Line, cause: &str) -> Error {
    line.failure.get().cloned().unwrap_or_else(|| {
        let cause = line.access().quote(line.complaint.get().map_or(cause, String::as_str));
        FetchFailed.because(format!("reading {} failed: {cause}; check that `git clone` works on it", line.remote.url))
    })
}

fn unwritable(error: io::Error) -> Error {
    FetchFailed
        .because(format!("cannot write a temporary file: {}; give TMPDIR a writable folder with room", error.kind()))
}

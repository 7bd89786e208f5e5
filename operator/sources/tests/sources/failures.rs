//! Servers that are slow, broken or not git at all.

use std::convert::Infallible;
use std::future::{pending, ready};
use std::io::Write;
use std::time::Duration;

use axum::body::Body;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use futures::stream;
use gix_hash::Kind::Sha1;
use gix_pack::data::entry::Header;
use gix_pack::data::{Version, header};
use plugate_core::Tree;
use plugate_sources::ErrorKind::{FetchFailed, LimitExceeded};
use plugate_sources::{Error, Limits};

use crate::support::{Repo, Server, at, commit, fails, limited, newest, none, reply, secret, sources};

const RESULT: [(&str, &str); 1] = [("content-type", "application/x-git-upload-pack-result")];

fn packet(data: &[u8]) -> Vec<u8> {
    [format!("{:04x}", data.len() + 4).as_bytes(), data].concat()
}

fn entry(header: Header, claimed: u64, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    header.write_to(claimed, &mut bytes).unwrap();
    let mut deflate = ZlibEncoder::new(bytes, Compression::fast());
    deflate.write_all(content).unwrap();
    deflate.finish().unwrap()
}

/// The answer to a fetch, with a pack that claims to hold `objects`.
fn pack(objects: u32, entries: &[u8]) -> Vec<u8> {
    let pack = [&header::encode(Version::V2, objects), entries].concat();
    let mut hasher = gix_hash::hasher(Sha1);
    hasher.update(&pack);
    let band = [b"\x01", &pack[..], hasher.try_finalize().unwrap().as_bytes()].concat();
    [packet(b"packfile\n"), packet(&band), b"0000".to_vec()].concat()
}

async fn fetch_answered_by(answer: Vec<u8>) -> Result<Tree, Error> {
    let repo = Repo::with(&["a"]);
    let server =
        Server::hooked(&repo, move |seen| ready(reply(200, &RESULT, answer.clone()).filter(|_| seen.is_fetch())));
    sources().tree(&at(&server.url(), ""), &commit(&repo.head()), &secret(&[("bearerToken", "hunter2")])?).await
}

#[tokio::test]
async fn a_server_that_never_answers_times_out() {
    let repo = Repo::empty();
    let server = Server::hooked(&repo, |_| pending());
    let sources = limited(Limits { timeout: Duration::from_millis(200), ..Limits::default() });
    fails(newest(&sources, &at(&server.url(), ""), &none()).await, FetchFailed, "timed out after 200ms");
}

#[tokio::test]
async fn a_body_that_trickles_times_out_too() {
    let repo = Repo::with(&["a"]);
    let server = Server::hooked(&repo, |seen| {
        let trickle = stream::unfold(packet(b"packfile\n"), |next| async {
            tokio::time::sleep(Duration::from_millis(20)).await;
            Some((Ok::<_, Infallible>(next), packet(b"\x02still counting")))
        });
        ready(reply(200, &RESULT, Body::from_stream(trickle)).filter(|_| seen.is_fetch()))
    });
    let sources = limited(Limits { timeout: Duration::from_secs(1), ..Limits::default() });
    fails(sources.tree(&at(&server.url(), ""), &commit(&repo.head()), &none()).await, FetchFailed, "timed out");
}

#[tokio::test]
async fn a_web_page_is_not_taken_for_a_repository_or_quoted() {
    let repo = Repo::empty();
    for (status, words) in [(200, "does not answer as a git repository"), (404, "404 Not Found; check the URL")] {
        let server = Server::hooked(&repo, move |_| ready(reply(status, &[("content-type", "text/html")], "payroll")));
        assert!(
            !fails(newest(&sources(), &at(&server.url(), ""), &none()).await, FetchFailed, words).contains("payroll")
        );
    }
}

#[tokio::test]
async fn a_servers_own_error_is_escaped_cut_and_redacted() {
    let said = format!("quota \x1b[2J for hunter2 {}", "x".repeat(5000));
    let in_line = packet(format!("ERR {said}").as_bytes());
    let in_band = [packet(b"packfile\n"), packet(format!("\x03{said}").as_bytes())].concat();
    for answer in [in_line, in_band] {
        let message = fails(fetch_answered_by(answer).await, FetchFailed, r"quota \u{001B}[2J for [redacted]");
        assert!(message.len() < 400, "{message}");
    }
}

#[tokio::test]
async fn an_answer_that_is_cut_short_or_garbled_is_an_error() {
    let whole = pack(1, &entry(Header::Blob, 1, b"a"));
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    let short_pack = [packet(b"packfile\n"), packet(b"\x01PACK"), b"0000".to_vec()].concat();
    let cut = whole[..whole.len() - 10].to_vec();
    for answer in [vec![], b"0000".to_vec(), b"nonsense".to_vec(), cut, flipped, short_pack, pack(0, b""), pack(9, b"")]
    {
        fails(fetch_answered_by(answer).await, FetchFailed, "; check");
    }
}

#[tokio::test]
async fn a_pack_without_the_commit_is_never_taken_for_it() {
    fails(fetch_answered_by(pack(1, &entry(Header::Blob, 1, b"a"))).await, FetchFailed, "is missing");
}

#[tokio::test]
async fn the_sizes_that_a_pack_claims_are_refused_before_memory_is_spent_on_them() {
    fails(fetch_answered_by(pack(u32::MAX, b"")).await, FetchFailed, "damaged");
    fails(fetch_answered_by(pack(1, &entry(Header::Blob, 1 << 40, b"a"))).await, LimitExceeded, "128 MiB");

    let base = entry(Header::Blob, 1, b"a");
    let from_one_byte_to_32_gib = [1, 0x80, 0x80, 0x80, 0x80, 0x80, 1];
    let delta = entry(Header::OfsDelta { base_distance: base.len() as u64 }, 7, &from_one_byte_to_32_gib);
    fails(fetch_answered_by(pack(2, &[base, delta].concat())).await, LimitExceeded, "unpacks to more than");
}

#[tokio::test]
async fn a_listing_that_fails_is_not_taken_for_a_missing_ref() {
    let repo = Repo::with(&["a"]);
    let other_ref = packet(format!("{} refs/heads/other\n", repo.head()).as_bytes());
    for answer in [vec![], other_ref, packet(b"ERR too busy")] {
        let server =
            Server::hooked(&repo, move |seen| ready(reply(200, &RESULT, answer.clone()).filter(|_| seen.is_listing())));
        fails(newest(&sources(), &at(&server.url(), ""), &none()).await, FetchFailed, "reading http://");
    }
}

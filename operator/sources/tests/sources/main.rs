//! The crate's public API, against git's own server on loopback and against real folders.

#![cfg(test)]

mod access;
mod failures;
mod limits;
mod parsing;
mod refs;
mod routes;
mod secrets;
mod sharing;
mod ssh;
mod support;
mod trees;
mod user;

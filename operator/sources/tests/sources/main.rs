//! The crate's public API, against git's own server and others on loopback, and against real folders.

#![cfg(test)]

mod access;
mod archives;
mod failures;
mod given;
mod habits;
mod limits;
mod mcp;
mod npm;
mod oci;
mod parsing;
mod pins;
mod refs;
mod registries;
mod routes;
mod secrets;
mod sharing;
mod ssh;
mod support;
mod trees;
mod unpacking;
mod user;

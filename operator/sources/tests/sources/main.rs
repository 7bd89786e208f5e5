//! The crate's public API, against git's own server on loopback and against real folders.

#![cfg(test)]

mod access;
mod failures;
mod limits;
mod parsing;
mod refs;
mod sharing;
mod support;
mod trees;

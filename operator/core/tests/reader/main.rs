//! Reading, listing and converting plugins for Claude Code, through the public API.
#![cfg(test)]

mod agent_plugins;
mod artifact;
mod carriers;
mod credentials;
mod digest;
mod discovery;
mod formats;
mod front_matter;
mod kit;
mod limits;
mod manifest;
mod overlay;
mod properties;
mod servers_and_hooks;

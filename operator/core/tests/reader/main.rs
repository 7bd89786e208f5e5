//! Reading, listing and converting plugins for Claude Code, through the public API.
#![cfg(test)]

mod agent_plugins;
mod artifact;
mod bundles;
mod carriers;
mod credentials;
mod digest;
mod discovery;
mod entries;
mod formats;
mod front_matter;
mod kit;
mod limits;
mod manifest;
mod marketplace;
mod overlay;
mod pins;
mod properties;
mod registry;
mod rules;
mod servers_and_hooks;

//! `spec.ref`, for each source with a grammar of its own.
//!
//! The grammars are compiled from their files, which spares the build all that `plugate-sources` needs for the network.

#![no_main]
#![expect(dead_code, reason = "those files have more than their grammars")]

#[path = "../../../operator/sources/src/error.rs"]
mod error;
#[path = "../../../operator/sources/src/git/reference.rs"]
mod git;
#[path = "../../../operator/sources/src/mcp/name.rs"]
mod mcp;
#[path = "../../../operator/sources/src/npm/wanted.rs"]
mod npm;
#[path = "../../../operator/sources/src/oci/reference.rs"]
mod oci;
#[path = "../../../operator/sources/src/revision.rs"]
mod revision;

use plugate_core::text;

use self::error::{Error, ErrorKind};
use self::revision::{Reference, Revision};

libfuzzer_sys::fuzz_target!(|written: &str| {
    for parse in [git::parse_reference, mcp::parse_reference, npm::parse_reference, oci::parse_reference] {
        plugate_fuzz::assert_linear(written, parse);
        let outcome = parse(written);
        let shown = outcome.as_ref().map_or_else(Error::to_string, Reference::to_string);
        assert_eq!(text::escape(&shown), shown, "a ref and its error show as what they are");
        let Ok(reference) = outcome else { continue };
        assert_eq!(parse(&shown).as_ref(), Ok(&reference), "a ref reads back");

        let Reference { name, id: Some(id) } = reference else { continue };
        assert_eq!(shown.parse::<Revision>().map(|it| it.to_string()).as_ref(), Ok(&shown), "status keeps it");
        assert_eq!(Revision { name, id }.to_string(), shown, "the revision is the ref that locks it");
    }
});

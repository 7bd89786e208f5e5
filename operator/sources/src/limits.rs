//! What every source needs of the limits.

pub(crate) use plugate_core::limits::{Limit, MIB, Size};

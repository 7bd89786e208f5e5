//! What every source needs of the limits.

pub(crate) use plugate_core::limits::{Limit, Size};

pub(crate) const MIB: u64 = 1 << 20;

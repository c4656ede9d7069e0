//! When an earlier verdict still holds: while a digest of all that it depends on is the same.

mod code;
mod memo;
mod names;
mod surroundings;

pub(crate) use memo::Reuse;
pub(crate) use surroundings::{of_source, seal, stamps};

//! What Rust and Cython share. Their guards are woven into a copy of the source before the build, and each
//! guard holds the very text of its mutant, so the compiler's errors say which mutants cannot be built.

mod draft;
mod folding;
mod results;
mod ruling;
mod swap;
#[cfg(test)]
pub(crate) mod testing;
mod weave;

pub use draft::{Candidate, Draft, Home, Listed, Routine, Spelling};
pub use results::{ResultGuard, Results};
pub use ruling::{Complaint, Ruling};
pub use swap::{Grouping, successor};
pub use weave::{Owner, Weave};

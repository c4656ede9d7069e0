//! What Rust and Cython share. Their guards are woven into a copy of the source before the build, and each
//! guard holds the very text of its mutant, so the compiler's errors say which mutants cannot be built.

mod draft;
mod release;
mod ruling;
mod swap;
mod weave;

pub use draft::{Candidate, Draft, Home, Routine, Spelling};
pub(crate) use release::only_releases;
pub use ruling::{Complaint, Ruling};
pub use swap::{Grouping, Swap, successor};
pub use weave::{Owner, Weave};

//! Output mutants: the body runs as it is, and the outermost call returns another value.

mod constant;
mod guard;
mod mutants;
mod returning;
mod swap;
mod value;

pub(super) use returning::Returning;
pub use value::{Observed, Sighting};

/// Each operator's name, and the text of its file.
pub(crate) const OPERATORS: [(&str, &str); 3] = [
    (constant::NAME, include_str!("constant.rs")),
    (swap::NAME, include_str!("swap.rs")),
    (guard::NAME, include_str!("guard.rs")),
];

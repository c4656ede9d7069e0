//! From source text to functions and mutants: a module for each language, a file for each operator.

mod brief;
pub mod c;
pub mod catalog;
pub mod cython;
mod guard;
pub mod python;
pub mod rust;
mod source;
mod swaps;
pub mod template;
pub mod woven;

pub use source::{MAX_FILE_BYTES, MAX_NESTING, Source};

//! From source text to functions and mutants: a module for each language, a file for each operator.

mod source;

pub use source::{MAX_FILE_BYTES, MAX_NESTING, Source};

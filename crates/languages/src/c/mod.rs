//! C and C++. Files are parsed after the preprocessor, where macros hide nothing, and each token is traced
//! back to the place in the user's file that spells it. With no build, the file is parsed as it stands.

mod bodies;
mod branches;
mod classic;
pub(crate) mod clean_up;
mod enums;
mod findings;
mod folding;
mod functions;
mod lexer;
mod literals;
mod macros;
mod preprocessed;
mod results;
pub(crate) mod statements;
mod syntax;
pub mod templates;
#[cfg(test)]
mod tests;
mod types;
mod unbuilt;
mod walk;
mod written;

pub use branches::{Branch, branches};
pub use findings::{Change, Findings, Form, Routine, Word, joined};
pub use preprocessed::{Preprocessed, included_files};
pub use results::{IS_ON, RETURNED};
pub use unbuilt::Headers;

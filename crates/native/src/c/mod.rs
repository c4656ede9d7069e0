//! C and C++. Shims named as the compilers come first on the build's PATH and run mutascope, which
//! preprocesses each file, adds the guards, compiles the result, and reports what it found.

mod cache;
mod command;
mod compile;
mod diagnostics;
mod equivalence;
mod generated;
mod guards;
mod merge;
mod pasted;
mod plan;
mod precompiled;
mod preload;
mod report;
mod sanitizers;
mod settle;
mod shims;
pub mod steps;
mod templates;
#[cfg(test)]
mod tests;

pub use compile::{COMPILE_ARGUMENT, compile};
pub use equivalence::{Sameness, compare_code};
pub use merge::list;
pub use sanitizers::sanitizer_libraries;
pub use shims::CFamily;

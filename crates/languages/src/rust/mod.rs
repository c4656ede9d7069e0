//! Rust: functions, their mutants, and the guards that switch those at run time.

mod analysis;
mod attributes;
mod bodies;
mod extent;
mod file;
mod index;
mod operators;
mod results;
mod shape;
mod statements;
mod syntax;
#[cfg(test)]
mod tests;
mod values;
mod walk;

pub use file::RustFile;
pub use index::Index;

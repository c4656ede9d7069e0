//! Proves with Z3 that a Python mutant changes nothing. docs/generating.md states the subset that it covers.

mod expressions;
mod question;
mod scope;
mod statements;
mod terms;
mod z3;

pub use question::{Question, questions};
pub use z3::Z3;

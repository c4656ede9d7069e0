//! Cython: functions, their mutants, and the guards that switch those at run time. No Cython is needed to
//! read it: an outline gives its statements, and a view of it as Python gives its small mutants.

mod bodies;
mod declaration;
mod file;
mod index;
mod outline;
mod placement;
mod results;
mod returns;
mod role;
mod shape;
#[cfg(test)]
mod tests;
mod tokens;
mod view;
mod weaver;

pub use file::CythonFile;
pub use index::Index;

//! Python: its functions and mutants, and the probes that tell which tests reach them.

mod analysis;
mod bodies;
mod fallbacks;
mod filters;
mod module;
mod node;
pub(crate) mod operators;
pub(crate) mod output;
mod pragmas;
mod probes;
mod return_type;
#[cfg(test)]
mod tests;
mod unit;

pub use analysis::analyse;
pub use fallbacks::{OptionalImport, optional_imports};
pub(crate) use filters::FILTERS;
pub use module::{Module, Site};
pub use output::{Observed, Sighting};
pub use probes::{Infected, Probes, Watch};
pub use return_type::RETURN_KINDS;
pub use unit::Unit;

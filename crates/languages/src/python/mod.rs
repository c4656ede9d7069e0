//! Python: its functions and mutants, and the probes that tell which tests reach them.

mod analysis;
mod bindings;
mod bodies;
mod definitions;
mod fallbacks;
mod filters;
mod incidental;
mod module;
mod node;
pub(crate) mod operators;
mod outline;
pub(crate) mod output;
mod pragmas;
mod premises;
mod probes;
mod return_type;
#[cfg(test)]
mod tests;
mod typing;
mod unit;

pub use analysis::{MAX_STATEMENT_BYTES, analyse, analyse_among};
pub use bindings::Bindings;
pub use definitions::{Alterations, altered_definitions, with_their_users};
pub use fallbacks::{OptionalImport, optional_imports};
pub(crate) use filters::FILTERS;
pub use filters::calls::call_patterns;
pub use filters::neighbours::Neighbours;
pub use module::{Module, Site};
pub use outline::{Part, PartBody, PartKind, module_name, outline};
pub use output::{Observed, Sighting};
pub use pragmas::has_pragma;
pub use premises::{Premises, premises};
pub use probes::{Infected, Probes, Watch};
pub use return_type::RETURN_KINDS;
pub use unit::Unit;

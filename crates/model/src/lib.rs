//! The nouns that every other crate shares. Nothing here does I/O.

mod edit;
mod error;
mod event;
mod function;
mod id;
mod language;
mod mutant;
mod run;
mod score;
mod selection;
mod timings;
mod verdict;

pub use edit::{Edit, splice};
pub use error::{Context, Error, Result};
pub use event::Event;
pub use function::{Class, Function};
pub use id::IdMint;
pub use language::Language;
pub use mutant::{Family, Inventory, Mutant, Tag};
pub use run::{Invocation, LeftOut, Run, SCHEMA, Test, TestStatus};
pub use score::Score;
pub use selection::Selection;
pub use timings::{Activity, Timings};
pub use verdict::{How, Judgement, Verdict};

//! The nouns that every other crate shares. Nothing here does I/O.

mod cache;
mod digest;
mod edit;
mod error;
mod event;
mod function;
mod id;
mod insight;
mod language;
mod mutant;
mod outputs;
mod run;
mod score;
mod selection;
mod shard;
mod strength;
mod timings;
mod verdict;

pub use cache::{Cache, Dependency, LEDGER_FILE};
pub use digest::digest;
pub use edit::{Edit, splice};
pub use error::{Context, Error, Result};
pub use event::Event;
pub use function::{Class, Function};
pub use id::IdMint;
pub use insight::{Cause, Insight, Why};
pub use language::Language;
pub use mutant::{Family, Inventory, Mutant, Tag};
pub use outputs::{OutputChange, OutputValue, Outputs, ValueStatus};
pub use run::{Invocation, LeftOut, Run, SCHEMA, Test, TestStatus};
pub use score::Score;
pub use selection::Selection;
pub use shard::{SHARD_FORMAT, Shard, Share, merge};
pub use strength::{Strength, TestStrength};
pub use timings::{Activity, Timings};
pub use verdict::{How, Judgement, Verdict};

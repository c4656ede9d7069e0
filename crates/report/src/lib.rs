//! What people read: a file for each format.

mod annotations;
mod deadline;
mod detail;
mod html;
mod junit;
mod languages;
mod listing;
mod markdown;
mod outputs;
mod patch;
mod progress;
mod sarif;
mod sources;
mod span;
mod strength;
mod stryker;
mod summary;
mod survivors;
mod timings;
mod words;

pub use annotations::annotations;
pub use detail::{diff, function_detail, mutant_detail};
pub use html::html;
pub use junit::junit;
pub use listing::listing;
pub use markdown::markdown;
pub use patch::patch;
pub use progress::Progress;
pub use sarif::sarif;
pub use sources::Sources;
pub use strength::strength;
pub use stryker::stryker;
pub use summary::{distrusted_tests, summary, totals};
pub use survivors::ranked;
pub use timings::timings;
pub use words::{advice, counted, printable, verdict_name, why};

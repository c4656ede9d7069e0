//! What people read: a file for each format.

mod detail;
mod listing;
mod patch;
mod progress;
mod sources;
mod summary;
mod timings;
mod words;

pub use detail::{function_detail, mutant_detail};
pub use listing::listing;
pub use patch::patch;
pub use progress::Progress;
pub use sources::Sources;
pub use summary::summary;
pub use timings::timings;

//! The scheduler: results in, next runs and verdicts out. It starts no process and opens no file.
//! docs/verdicts.md gives its rules.

mod builds;
mod candidate;
mod controls;
mod job;
mod kills;
mod matrix;
mod outside;
mod packs;
mod queue;
mod scheduler;
mod suite;
mod survivors;
#[cfg(test)]
mod tests;
mod visits;
mod worker;

pub use candidate::{Candidate, Claim, Killers, Reach};
pub use job::{Failure, Job, Outcome, Patience, Ran, Runner, Tests, Until};
pub use scheduler::{Finding, Scheduler};
pub use suite::{NEW_PROCESS, Point, Suite, Test};

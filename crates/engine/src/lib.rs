//! The scheduler: outcomes in, jobs and verdicts out. It starts no process and opens no file.
//! docs/verdicts.md gives its rules, and docs/architecture.md its stages.

mod candidate;
mod control;
mod culprit;
mod dealing;
mod facts;
mod halving;
mod isolation;
mod job;
mod outlook;
mod packs;
mod queue;
mod record;
mod scheduler;
mod search;
mod sharing;
mod stage;
mod start;
mod suite;
#[cfg(test)]
mod tests;
mod trust;
mod workers;

pub use candidate::{Candidate, Claim, Killers, Reach, Side};
pub use job::{Failure, Job, Outcome, Ran, Runner, Tests, TimeLimit, Until};
pub use scheduler::{Finding, Scheduler};
pub use start::Start;
pub use suite::{Point, Suite, Test};

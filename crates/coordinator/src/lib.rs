//! From a project to a run: find the mutants, build once, trace once, and hand the rest to the scheduler.

mod assembly;
mod candidates;
mod changes;
mod claims;
mod diagnosis;
mod fallback;
mod fingerprint;
mod inventory;
mod judging;
mod memory;
mod preview;
mod recheck;
mod run;
mod sampling;
mod session;
mod share;
mod standing;
mod users;
mod watched;
mod weakening;
mod why;
mod workers;

pub use diagnosis::{Diagnosis, diagnose};
pub use inventory::list;
pub use judging::Remote;
pub use recheck::recheck;
pub use run::{Past, run};
pub use session::{Session, Start};

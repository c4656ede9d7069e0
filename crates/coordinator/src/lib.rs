//! From a project to a run: find the mutants, build once, trace once, and hand the rest to the scheduler.

mod assembly;
mod candidates;
mod diagnosis;
mod fallback;
mod fingerprint;
mod inventory;
mod run;
mod session;
mod share;
mod why;

pub use diagnosis::{Diagnosis, diagnose};
pub use inventory::list;
pub use run::{Past, Remote, run};
pub use session::{Session, Start};

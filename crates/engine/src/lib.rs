//! From a project to verdicts: discover, mutate, build once, trace once, plan, judge.

mod assembly;
mod audit;
mod clock;
mod fallback;
mod inventory;
mod judge;
mod plan;
mod project;
mod run;
mod trace;
mod worker;
mod workspace;

pub use audit::{Audit, Finding, audit};
pub use inventory::list;
pub use project::{Project, Settings};
pub use run::run;

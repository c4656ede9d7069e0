//! From a project to verdicts: discover, mutate, build once, trace once, plan, judge.

mod assembly;
mod audit;
mod by_hand;
mod changes;
mod clock;
mod cluster;
mod evidence;
mod fallback;
mod faults;
mod inventory;
mod judge;
mod plan;
mod project;
mod reuse;
mod run;
mod session;
mod share;
mod trace;
mod why;
mod worker;
mod workspace;

pub use audit::{Audit, Finding, audit};
pub use by_hand::{ByHand, Copy};
pub use cluster::serve;
pub use evidence::check_evidence;
pub use faults::{FaultFinding, check_faults};
pub use inventory::list;
pub use project::{Gates, Project, Settings};
pub use run::{Past, run};

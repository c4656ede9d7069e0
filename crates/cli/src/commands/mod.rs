//! A file for each command. Each returns false when a gate is not met.

mod accept;
mod audit;
mod doctor;
mod faults;
mod generate;
mod list;
mod merge;
mod recheck;
mod regime;
mod report;
mod run;
mod show;
mod tests;
mod watch;

pub use accept::accept;
pub use audit::audit;
pub use doctor::doctor;
pub use faults::faults;
pub use generate::{cover, generate};
pub use list::list;
pub use merge::merge;
pub use recheck::recheck;
pub use regime::regime;
pub use report::report;
pub use run::run;
pub use show::show;
pub use tests::tests;
pub use watch::watch;

const WAITING: &str = "Waiting for another mutascope in this project to finish";

//! A file for each command. Each returns false when a gate is not met.

mod audit;
mod list;
mod run;
mod show;

pub use audit::audit;
pub use list::list;
pub use run::run;
pub use show::show;

const WAITING: &str = "Waiting for another mutascope in this project to finish";

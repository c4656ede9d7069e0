//! What is learned about the user's project and environment without running any of its code.

mod changes;
mod files;
mod gates;
mod interpreter;
mod reports;
mod settings;
mod sources;

pub use changes::Changes;
pub use files::{BUILDS_FOLDER, Project, Tree};
pub use gates::Gates;
pub use interpreter::Interpreter;
pub use reports::Report;
pub use settings::{Fault, Settings};
pub use sources::{Sources, choose_sources};

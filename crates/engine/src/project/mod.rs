//! What is learned about the user's project and environment without running any of its code.

mod files;
mod gates;
mod interpreter;
mod settings;
mod sources;

pub use files::Project;
pub(crate) use files::{BUILDS_FOLDER, Tree};
pub use gates::Gates;
pub(crate) use interpreter::Interpreter;
pub(crate) use settings::Fault;
pub use settings::Settings;
pub(crate) use sources::{Sources, choose_sources};

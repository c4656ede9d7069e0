//! What is learned about the user's project and environment without running any of its code.

mod files;
mod interpreter;
mod settings;
mod sources;

pub use files::Project;
pub(crate) use files::{BUILDS_FOLDER, Tree};
pub(crate) use interpreter::Interpreter;
pub use settings::Settings;
pub(crate) use sources::{Sources, choose_sources};

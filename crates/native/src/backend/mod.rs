//! The ways in which a project builds itself.

mod build_system;
mod choice;
mod in_place;
mod wheel;

pub use build_system::{build_tooling, text_of};
pub use choice::{Backend, needs_build};
pub use wheel::BUILD_FOLDER;

//! The ways in which a project builds itself.

mod choice;
mod in_place;
mod wheel;

pub use choice::{Backend, needs_build, own_backend};
pub use wheel::BUILD_FOLDER;

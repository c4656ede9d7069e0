//! Rust's part in a build: guarded sources, a wrapper around `rustc`, and a kept target folder.

mod diagnostic;
mod toolchain;
mod wrapper;

pub use toolchain::Rust;
pub use wrapper::{WRAP_ARGUMENT, wrap};

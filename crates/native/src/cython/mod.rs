//! Cython's part in a build: guarded sources, C that is always made from them, and a cache of that C.

mod cache;
mod generated;
mod templates;
mod toolchain;
mod wrapper;

pub use toolchain::Cython;
pub use wrapper::{WRAP_ARGUMENT, wrap};

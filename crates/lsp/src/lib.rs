//! Serves an editor: the stored run's survivors are diagnostics, and the ordinary commands are code actions.

mod action;
mod board;
mod server;
mod task;

pub use server::serve;

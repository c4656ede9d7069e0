//! Serves a coding agent over the Model Context Protocol. Work is done by the ordinary commands, each in a
//! process of its own, and answers are read from the stored run.

mod replies;
mod requests;
mod server;
mod task;

pub use server::serve;

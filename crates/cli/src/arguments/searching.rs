//! The flags of the commands that write tests.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Python, duration};
use crate::output::Output;
use crate::stored::Which;

#[derive(Args)]
pub struct Search {
    /// The time to search for each function, or for each 8 of its mutants
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    pub budget: f64,
    /// End within this time, such as 90s or 5m, with the tests found by then
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub max_time: Option<Duration>,
    /// The same seed gives the same tests, unless the budget ends a search early
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// How many functions to search at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Replace tests that were generated earlier
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Generate {
    /// Ids of mutants or functions, and files or folders [default: every mutant that the tests miss]
    #[arg(value_name = "ID or PATH")]
    pub targets: Vec<String>,
    /// The folder to write test files in
    #[arg(long = "output", short = 'o', value_name = "FOLDER", required_unless_present = "patch")]
    pub folder: Option<PathBuf>,
    /// Write no file, and print a diff that adds assertions to the project's own tests
    #[arg(long, conflicts_with = "folder")]
    patch: bool,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub search: Search,
}

#[derive(Args)]
pub struct Cover {
    /// A Python file, or one function or class of it
    #[arg(value_name = "FILE[::FUNCTION]")]
    pub target: String,
    /// The test file to write
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub python: Python,
    #[command(flatten)]
    pub search: Search,
}

//! The tools' arguments. Their comments are what the agent reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

/// Clients commonly give up on a call after a minute.
pub fn usual_wait() -> f64 {
    45.0
}

fn usual_limit() -> usize {
    20
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// Files and folders to mutate, from the project's root. By default, all of its own source.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Mutate only what differs from this git commit, such as HEAD or origin/main.
    pub since: Option<String>,
    /// Judge only this many mutants, picked at random.
    pub sample: Option<usize>,
    /// Judge as large a sample as fits in this time, such as 90s or 5m.
    pub max_time: Option<String>,
    /// How long to wait for the end before answering.
    #[serde(default = "usual_wait")]
    pub wait_seconds: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// How long to wait for the end before answering.
    #[serde(default = "usual_wait")]
    pub wait_seconds: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Survivors {
    /// Only those in this file or folder.
    pub path: Option<String>,
    /// How many groups to pass over: the `next_offset` of the page before.
    #[serde(default)]
    pub offset: usize,
    /// How many groups to give, from 1 to 100.
    #[serde(default = "usual_limit")]
    pub limit: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// A mutant's id, or any unique start of one.
    pub id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recheck {
    /// Ids of mutants or functions, and files or folders. By default, every survivor.
    #[serde(default)]
    pub targets: Vec<String>,
    /// How long to wait for the end before answering.
    #[serde(default = "usual_wait")]
    pub wait_seconds: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// Ids of mutants or functions, and files or folders. By default, every survivor.
    #[serde(default)]
    pub targets: Vec<String>,
    /// The folder of the project to write test files in.
    pub output: String,
    /// Replace tests that were generated earlier.
    #[serde(default)]
    pub force: bool,
    /// How long to wait for the end before answering.
    #[serde(default = "usual_wait")]
    pub wait_seconds: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    /// Ids of survivors.
    pub ids: Vec<String>,
    /// Why they do not matter, for the person who reviews the ledger.
    pub reason: String,
}

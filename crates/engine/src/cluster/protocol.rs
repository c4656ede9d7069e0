//! One JSON object on a line. Mutants and tests are named by their ids, which are the same on every machine.

use model::Decision;
use serde::{Deserialize, Serialize};

use crate::Settings;

/// A server's first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub settings: Settings,
    /// The files to mutate.
    pub files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub mutants: Vec<String>,
    pub flaky: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(super) enum Answer {
    Judged {
        decisions: Vec<(String, Decision)>,
        flaky: Vec<String>,
    },
    /// Every batch of the last order has its answer.
    Done,
    /// Something for the user to read.
    Note {
        text: String,
    },
    /// With the exit status that it calls for.
    Refused {
        text: String,
        status: u8,
    },
}

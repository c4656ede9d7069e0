//! One JSON object on a line. Mutants and tests are named by their ids, which are the same on every machine.

use model::Judgement;
use project::Settings;
use serde::{Deserialize, Serialize};

/// A server's first line.
#[derive(Serialize, Deserialize)]
pub(crate) struct Opening {
    pub settings: Settings,
    /// The files to mutate.
    pub files: Vec<String>,
    pub is_fenced: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Batch {
    pub mutants: Vec<String>,
    pub flaky: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(crate) enum Answer {
    Judged {
        verdicts: Vec<(String, Judgement)>,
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

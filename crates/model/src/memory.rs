//! What one run leaves for the next, so that only what a change can affect is judged again.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Judgement;

/// The tests that a verdict rests on. It names a rule, not a list, so that a new test can come under it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grounds {
    Killers,
    /// Those that reach the mutant, and those that can see the state of these owners, which it changes.
    Affected(BTreeSet<String>),
    /// Those that can see its module.
    Seeing,
    Suite,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub judgement: Judgement,
    pub grounds: Grounds,
}

impl Decision {
    /// For what the compiler or the trace alone decides.
    pub fn untried(judgement: Judgement) -> Self {
        Self { judgement, grounds: Grounds::Affected(BTreeSet::new()) }
    }
}

/// A decision holds for as long as all that it depends on has this digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    pub decision: Decision,
    pub digest: String,
}

/// What the suite takes in, other than the project's Python.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// Files of the project that it opens, and folders that it lists.
    pub opened: BTreeSet<String>,
    pub listed: BTreeSet<String>,
    /// Modules and data from elsewhere.
    pub outside: BTreeSet<PathBuf>,
    /// Whether it runs other programs or native code, whose reading can't be seen.
    pub has_unseen_readers: bool,
}

/// A whole run holds for as long as the project, the settings and these inputs have this digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub inputs: Inputs,
    pub digest: String,
}

#[derive(Debug, Default)]
pub struct Memory {
    /// By the mutant's id.
    pub memos: HashMap<String, Memo>,
    /// By the test's id, the digest of the code that it ran when it was found flaky.
    pub flaky: HashMap<String, String>,
}

/// In the project's root: the mutants that users have accepted.
pub const LEDGER_FILE: &str = "mutascope-accepted.toml";

//! What one run leaves for the next.

use std::collections::{HashMap, HashSet};

use crate::Judgement;

/// Something outside the project that the suite, or a mutant, has used.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    /// A path; or with no stamp, any words for it.
    pub name: String,
    pub is_listed: bool,
    /// None if nothing can show that it is unchanged, as for a server.
    pub stamp: Option<String>,
    /// Of a file's contents, which outlast a new install.
    pub digest: Option<String>,
}

/// A verdict of an earlier run. It is at least a guess at the killer.
#[derive(Clone, Debug)]
pub struct Remembered {
    pub judgement: Judgement,
    /// Of all files and variables at the time. None, like the basis, if it may not be reused.
    pub fingerprint: Option<String>,
    /// The JSON of what it rests on.
    pub basis: Option<String>,
}

/// No verdict in it holds unless every dependency with a stamp is the same.
#[derive(Debug, Default)]
pub struct Cache {
    /// That of the last run, for which alone `flaky` and `scope` hold.
    pub fingerprint: Option<String>,
    pub dependencies: Vec<Dependency>,
    /// By the mutant's id.
    pub verdicts: HashMap<String, Remembered>,
    pub flaky: HashSet<String>,
    /// Which mutants the stored run was asked for, if that run is whole.
    pub scope: Option<String>,
    /// The JSON of the last trace's map of tests.
    pub test_map: Option<String>,
}

/// In the project's root: the mutants that users have accepted.
pub const LEDGER_FILE: &str = "mutascope-accepted.toml";

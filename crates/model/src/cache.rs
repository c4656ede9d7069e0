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
}

/// Its verdicts hold while the fingerprint and every dependency are the same. Otherwise they are only guesses.
#[derive(Debug, Default)]
pub struct Cache {
    pub fingerprint: Option<String>,
    pub dependencies: Vec<Dependency>,
    /// By the mutant's id.
    pub verdicts: HashMap<String, Judgement>,
    pub flaky: HashSet<String>,
    /// Which mutants the stored run was asked for, if that run is whole.
    pub scope: Option<String>,
}

/// In the project's root: the mutants that users have accepted.
pub const LEDGER_FILE: &str = "mutascope-accepted.toml";

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use languages::python::Observed;
use model::Inputs;

use crate::worker::{Collected, TestReport};

/// When code runs before the first test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Plugins and the first conftest files load.
    Configuring,
    Collecting,
}

#[derive(Clone, Debug)]
pub(crate) struct TracedTest {
    pub collected: Collected,
    pub report: TestReport,
    /// It fails with probes and passes without, so it may reach anything.
    pub is_opaque: bool,
}

/// A session fixture that keeps all of its state in its value, so that forks can share one set-up.
#[derive(Clone, Debug)]
pub(crate) struct LastingFixture {
    pub name: String,
    pub first_user: usize,
    pub seconds: f64,
    /// What its own code set.
    pub slots: Vec<u32>,
}

/// What the trace showed. Tests are in the suite's order, and named by their place in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Suite {
    pub tests: Vec<TracedTest>,
    /// By id, the tests and files that fail with no mutant, and how.
    pub failing: BTreeMap<String, String>,
    /// Tests that have both passed and failed with no mutant.
    pub flaky: BTreeSet<usize>,
    /// For each slot, the tests that set it, in order.
    pub setters: Vec<Vec<u32>>,
    /// For each slot, the first phase before the tests in which it was set.
    pub set_early: Vec<Option<Phase>>,
    /// Nothing is known of what runs when, because the suite can't be collected with probes.
    pub is_blind: bool,
    /// The project's files that pytest itself imports, and those loaded by the end of each phase.
    pub loaded_starting: HashSet<String>,
    pub loaded_configuring: HashSet<String>,
    pub loaded_collecting: Vec<String>,
    /// Modules to load ahead: those that collection needs, and the standard ones that tests need.
    pub imports: Vec<String>,
    pub patterns: Vec<(String, u32)>,
    pub lasting_fixtures: Vec<LastingFixture>,
    /// What tests leave on disk with no mutant, by its path in the copy or the temporary folder.
    pub left_files: HashSet<PathBuf>,
    pub inputs: Inputs,
    /// The project's files that are loaded by the end.
    pub loaded: HashSet<String>,
    /// By the first slot of a function's returns, where output mutants are wanted.
    pub observed: HashMap<u32, Observed>,
    pub can_fork_configured: bool,
    pub can_fork_collected: bool,
    pub start_seconds: f64,
    pub resident_bytes: u64,
}

impl Suite {
    pub fn is_left_out(&self, test: usize) -> bool {
        self.failing.contains_key(&self.tests[test].collected.id)
    }

    pub fn was_set(&self, slot: u32) -> bool {
        self.set_early[slot as usize].is_some() || self.setters_of(slot).next().is_some()
    }

    pub fn setters_of(&self, slot: u32) -> impl Iterator<Item = usize> {
        self.setters[slot as usize].iter().map(|&test| test as usize).filter(|&test| !self.is_left_out(test))
    }

    pub fn seconds(&self) -> f64 {
        self.tests.iter().map(|test| test.report.seconds + test.report.fixture_seconds).sum()
    }
}

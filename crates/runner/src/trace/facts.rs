use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use languages::python::Observed;

use project::Launch;
use workspace::Layout;

use super::baseline::LostTests;
use crate::protocol::{Kind, Point};

#[derive(Clone, Debug, Default)]
pub struct TracedTest {
    pub id: String,
    pub file: String,
    /// False for a doctest, whose file may be source.
    pub is_function: bool,
    pub is_skipped: bool,
    pub seconds: f64,
    /// The CPU time of its body, where that can be told from its fixtures'.
    pub body_seconds: f64,
    /// The time of the wide fixtures that it was first to need.
    pub fixture_seconds: f64,
    /// Whether it drew from a `random` that the project has not seeded.
    pub draws: bool,
}

/// A plain build, for a suite that guards fail by the time or the stack that they take.
#[derive(Clone, Debug)]
pub struct Unguarded {
    pub layout: Arc<Layout>,
    /// The tests that fail with them.
    pub cause: String,
}

/// Tests are in the suite's order, and named by their place in it. A moment is the time from one pause to the next.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The way of starting the suite that turned out to work.
    pub launch: Launch,
    pub tests: Vec<TracedTest>,
    /// The files that hold test functions, those that fail included.
    pub test_files: BTreeSet<String>,
    /// By id, the tests and files that fail with no mutant, and how.
    pub failing: BTreeMap<String, String>,
    /// Whether those fail in the same words with no probe and no other test, so that a short run can stand for the suite.
    pub(crate) fails_alone: bool,
    /// Tests that have both passed and failed with no mutant.
    pub flaky: BTreeSet<usize>,
    /// Tests that fail with probes and pass without, and so may reach anything.
    pub opaque: Vec<u32>,
    pub unguarded: Option<Unguarded>,
    /// Slots that are set only where code that is usually compiled runs as source.
    pub(crate) set_as_source: HashSet<u32>,
    /// Nothing is known of what runs when, because the suite can't be collected with probes.
    pub is_blind: bool,
    /// A sentence for each way in which mutants are judged more slowly than they might be, with its cause.
    pub slowdowns: Vec<String>,
    pub lost: LostTests,
    /// For each slot: the tests that set it, or that lived with a fixture that did; and when it was first set.
    pub(crate) setters: Vec<Vec<u32>>,
    pub(crate) first_set: Vec<Option<usize>>,
    /// The slots that were set before the body of some test, and those of them that a wide fixture set.
    pub(crate) set_in_fixtures: HashSet<u32>,
    pub(crate) set_in_wide_fixtures: HashSet<u32>,
    /// By mutated file: when it was first opened, and the tests that read it as text.
    pub(crate) first_opened: HashMap<String, usize>,
    pub(crate) readers: HashMap<String, Vec<u32>>,
    /// For each moment, its test, and the last start so far.
    pub(crate) moments: Vec<(Option<usize>, engine::Start)>,
    /// The pauses at which the suite can be forked.
    pub(crate) points: Vec<Point>,
    /// The test before which the kept process waits.
    pub(crate) kept_from: usize,
    /// The first thing outside its workspace that the suite was seen to use.
    pub outside: Option<String>,
    /// Whether it uses anything there that another copy of it would too.
    pub is_shared: bool,
    /// The project's files that it opened.
    pub opened: BTreeSet<String>,
    /// The name and the file of each of the project's modules that was loaded, and the names of the others that were
    /// before the first test.
    pub modules: Vec<(String, String)>,
    pub(crate) libraries: Vec<String>,
    pub footprints: reuse::Footprints,
    /// By the first slot of a function's returns, where output mutants are wanted.
    pub observed: HashMap<u32, Observed>,
    /// What pytest exits with though no test fails.
    pub usual_status: i32,
    pub(crate) seconds_outside_tests: f64,
    pub(crate) slowest_fixture_seconds: f64,
    pub(crate) resident_bytes: u64,
}

impl Trace {
    /// The suite as the scheduler sees it.
    pub fn suite(&self) -> engine::Suite {
        let files = self.tests.chunk_by(|a, b| a.file == b.file).enumerate();
        let tests = files.flat_map(|(file, all)| all.iter().map(move |it| (file, it))).zip(self.alike());
        let tests = tests.map(|((file, it), alike)| engine::Test {
            seconds: it.seconds,
            computing_seconds: it.body_seconds,
            draws: it.draws,
            file,
            alike,
        });
        let point = |it: &Point| engine::Point { next_test: it.test(), is_at_call: it.0 == Kind::Call };
        engine::Suite {
            tests: tests.collect(),
            points: self.points.iter().map(point).collect(),
            start_seconds: self.seconds_outside_tests,
            is_shared: self.is_shared,
        }
    }

    /// For each test, how many set the same slots.
    fn alike(&self) -> Vec<usize> {
        let mut slots = vec![DefaultHasher::new(); self.tests.len()];
        for (slot, tests) in self.setters.iter().enumerate() {
            tests.iter().for_each(|&test| slots[test as usize].write_usize(slot));
        }
        let mut counts = HashMap::new();
        slots.iter().for_each(|it| *counts.entry(it.finish()).or_default() += 1);
        slots.iter().map(|it| counts[&it.finish()]).collect()
    }

    /// Whether a file holds tests, or is the script that starts them.
    pub fn is_test_code(&self, file: &str) -> bool {
        let is_it = |script: &String| script.trim_start_matches("./") == file;
        self.test_files.contains(file)
            || matches!(&self.launch, Launch::Script(it) if it.first().is_some_and(is_it))
    }

    pub fn setters(&self, slot: u32) -> &[u32] {
        &self.setters[slot as usize]
    }

    pub fn setters_of(&self, slot: u32) -> impl Iterator<Item = usize> {
        self.setters(slot).iter().map(|&test| test as usize)
    }

    pub fn readers(&self, file: &str) -> &[u32] {
        self.readers.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn was_set(&self, slot: u32) -> bool {
        self.was_set_outside_tests(slot)
            || !self.setters(slot).is_empty()
            || self.set_as_source.contains(&slot)
    }

    /// Before the first test; or after the last, if no test set it.
    pub fn was_set_outside_tests(&self, slot: u32) -> bool {
        self.first_set[slot as usize].is_some_and(|moment| self.moments[moment].0.is_none())
    }

    pub fn was_set_in_fixtures(&self, slot: u32) -> bool {
        self.set_in_fixtures.contains(&slot)
    }

    pub fn was_set_in_a_wide_fixture(&self, slot: u32) -> bool {
        self.set_in_wide_fixtures.contains(&slot)
    }

    pub(super) fn first_test_moment(&self) -> usize {
        self.moments.iter().position(|(test, _)| test.is_some()).unwrap_or(self.moments.len() - 1)
    }

    pub fn was_set_before_tests(&self, slot: u32) -> bool {
        self.first_set[slot as usize].is_some_and(|moment| moment < self.first_test_moment())
    }

    /// Whether it was first set in the moment in which a file was first opened, as by a test's own import.
    pub fn was_set_on_opening(&self, slot: u32, file: &str) -> bool {
        self.first_set[slot as usize].is_some_and(|moment| self.first_opened.get(file) == Some(&moment))
    }

    /// The test that was running when a file was first opened, or else the first of all.
    pub fn first_test_to_need(&self, file: &str) -> usize {
        self.first_opened.get(file).and_then(|&it| self.moments[it].0).unwrap_or(0)
    }
}

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use languages::python::Observed;

use project::Launch;
use workspace::Layout;

use super::rehearsal::Rehearsal;
use crate::protocol::Point;

#[derive(Clone, Debug, Default)]
pub struct TracedTest {
    pub id: String,
    pub file: String,
    /// False for a doctest, whose file may be source.
    pub is_function: bool,
    pub is_skipped: bool,
    pub seconds: f64,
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
    /// Tests that have both passed and failed with no mutant.
    pub flaky: BTreeSet<usize>,
    /// Tests that fail with probes and pass without, and so may reach anything.
    pub opaque: Vec<u32>,
    pub unguarded: Option<Unguarded>,
    /// Slots that are set only where code that is usually compiled runs as source.
    pub(crate) set_as_source: HashSet<u32>,
    /// Nothing is known of what runs when, because the suite can't be collected with probes.
    pub is_blind: bool,
    /// The suite passes only with no worker in it, and so is run as a command.
    pub is_broken_by_the_worker: bool,
    /// For each slot: the tests that set it, or that lived with a fixture that did; and when it was first set.
    pub(crate) setters: Vec<Vec<u32>>,
    pub(crate) first_set: Vec<Option<usize>>,
    /// By mutated file: when it was first opened, and the tests that read it as text.
    pub(crate) first_opened: HashMap<String, usize>,
    pub(crate) readers: HashMap<String, Vec<u32>>,
    /// For each moment, its test, and the last point so far.
    pub(crate) moments: Vec<(Option<usize>, usize)>,
    /// The pauses at which the suite can be forked.
    pub(crate) points: Vec<Point>,
    /// What jobs would spend on getting from the last of those to where they are needed, at one job a slot.
    pub(crate) seconds_lost_without_forks: f64,
    pub(crate) rehearsal: Rehearsal,
    /// The first thing outside its workspace that the suite was seen to use.
    pub outside: Option<String>,
    /// The project's files that it opened.
    pub opened: BTreeSet<String>,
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
        let test = |(index, it): (usize, &TracedTest)| engine::Test {
            seconds: it.seconds,
            draws: it.draws,
            is_replayable: self.rehearsal.replayable.contains(&index),
        };
        engine::Suite {
            tests: self.tests.iter().enumerate().map(test).collect(),
            points: self.points.iter().map(|it| engine::Point { next_test: it.test() }).collect(),
            start_seconds: self.seconds_outside_tests,
            has_outside_state: self.outside.is_some(),
        }
    }

    /// Whether a file holds tests, or is the script that starts them.
    pub fn is_test_code(&self, file: &str) -> bool {
        let is_it = |script: &String| script.trim_start_matches("./") == file;
        self.test_files.contains(file)
            || matches!(&self.launch, Launch::Script(it) if it.first().is_some_and(is_it))
    }

    pub(crate) fn is_for_visits(&self, point: usize) -> bool {
        point >= self.points.len()
    }

    pub(crate) fn point(&self, point: usize) -> Point {
        self.points.get(point).cloned().unwrap_or_else(|| Point::before(point - self.points.len()))
    }

    /// Whether each test that sets a slot was seen to do so as often when it ran again.
    pub fn is_steady(&self, slot: u32) -> bool {
        !self.rehearsal.unsteady_slots.contains(&slot)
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

    fn first_test_moment(&self) -> usize {
        self.moments.iter().position(|(test, _)| test.is_some()).unwrap_or(self.moments.len() - 1)
    }

    pub fn was_set_before_tests(&self, slot: u32) -> bool {
        self.first_set[slot as usize].is_some_and(|moment| moment < self.first_test_moment())
    }

    /// Whether it was first set in the moment in which a file was first opened, as by a test's own import.
    pub fn was_set_on_opening(&self, slot: u32, file: &str) -> bool {
        self.first_set[slot as usize].is_some_and(|moment| self.first_opened.get(file) == Some(&moment))
    }

    pub fn point_before_setting(&self, slot: u32) -> Option<usize> {
        self.first_set[slot as usize].map(|moment| self.moments[moment].1)
    }

    /// The last point at which a file can be edited with nothing having seen it. A test may start a program
    /// that reads it unseen, so this is never after the first test.
    pub fn point_before_reading(&self, file: &str) -> usize {
        let first_test = self.first_test_moment();
        self.moments[self.first_opened.get(file).map_or(first_test, |&it| it.min(first_test))].1
    }

    pub fn point_before_test(&self, test: usize) -> usize {
        self.moments.iter().find(|(own, _)| *own == Some(test)).map_or(0, |(_, point)| *point)
    }
}

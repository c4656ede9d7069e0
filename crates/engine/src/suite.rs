//! What the trace showed of the suite. Tests and points are named by their place in it.

use std::ops::Range;

use crate::start::Start;

/// Some tests that take this share of the suite's time save too little over running all of it.
const NEARLY_ALL: f64 = 0.7;

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub seconds: f64,
    /// The CPU time of its body, which a busy machine does not lengthen.
    pub computing_seconds: f64,
    /// Whether it draws from a `random` that the project has not seeded.
    pub draws: bool,
    /// The same number for the tests of one file.
    pub file: usize,
    /// How many tests reach just what it does.
    pub alike: usize,
}

/// A moment at which the real, unmutated suite can wait and be forked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// The first test that has not ended. None before the tests are collected.
    pub next_test: Option<usize>,
    /// Whether all of that test's fixtures are set up, and only its body is to come.
    pub is_at_call: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// In the order of time.
    pub points: Vec<Point>,
    /// What a new process takes beside its tests.
    pub start_seconds: f64,
    /// Whether it has state that all its processes share, where one run's leftovers can fail the next.
    pub is_shared: bool,
}

impl Suite {
    pub(crate) fn next_test(&self, start: Start) -> usize {
        match start {
            Start::Fork(point) => self.points[point].next_test.unwrap_or(0),
            Start::Replay(test) => test,
            Start::NewProcess | Start::Kept => 0,
        }
    }

    /// Whether the tests have been collected by then.
    pub(crate) fn is_collected(&self, start: Start) -> bool {
        matches!(start, Start::Fork(point) if self.points[point].next_test.is_some()) || start.is_in_place()
    }

    fn points_in(&self, test: usize) -> Range<usize> {
        let before = |test| self.points.partition_point(|it| it.next_test < Some(test));
        before(test)..before(test + 1)
    }

    pub(crate) fn can_fork_in(&self, test: usize) -> bool {
        !self.points_in(test).is_empty()
    }

    /// The latest fork at which nothing of a test has run.
    pub(crate) fn fork_before(&self, test: usize) -> Start {
        let own = self.points_in(test);
        let is_first = |point: &usize| self.points.get(*point).is_some_and(|it| !it.is_at_call);
        own.clone()
            .next()
            .filter(is_first)
            .or(own.start.checked_sub(1))
            .map_or(Start::NewProcess, Start::Fork)
    }

    /// The latest start before a test's body, or with `with_fixtures` before its own fixtures too.
    pub(crate) fn latest_in(&self, test: usize, with_fixtures: bool) -> Start {
        let point = self.points_in(test).rfind(|&it| !(with_fixtures && self.points[it].is_at_call));
        point.map_or(Start::Replay(test), Start::Fork)
    }

    pub(crate) fn seconds(&self, tests: impl IntoIterator<Item = usize>) -> f64 {
        tests.into_iter().map(|test| self.tests[test].seconds).sum()
    }

    /// Of one plain run.
    pub fn whole_seconds(&self) -> f64 {
        self.start_seconds + self.seconds(0..self.tests.len())
    }

    pub(crate) fn is_nearly_all(&self, tests: &[usize], from: Start) -> bool {
        self.seconds(tests.iter().copied())
            >= NEARLY_ALL * self.seconds(self.next_test(from)..self.tests.len())
    }
}

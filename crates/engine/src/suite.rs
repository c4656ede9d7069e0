//! What the trace showed of the suite. Tests and points are named by their place in it.

use std::ops::Range;

/// The first point. A job that starts there gets a process of its own, and no fork.
pub const NEW_PROCESS: usize = 0;

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub seconds: f64,
    /// Whether it draws from a `random` that the project has not seeded.
    pub draws: bool,
    /// Whether it has been seen to pass twice running in one process.
    pub is_replayable: bool,
}

/// A moment at which the real, unmutated suite can wait and be forked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// The first test that has not ended. None before the tests are collected.
    pub next_test: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// In the order of time. After them comes a point for visits before each test.
    pub points: Vec<Point>,
    /// What a new process takes beside its tests.
    pub start_seconds: f64,
    /// Whether it keeps state outside its workspace, where one run's leavings can fail the next.
    pub has_outside_state: bool,
}

impl Suite {
    pub(crate) fn point_for_visits(&self, test: usize) -> usize {
        self.points.len() + test
    }

    /// The test that a host waits before, if the point is one for visits.
    pub fn visited_at(&self, point: usize) -> Option<usize> {
        point.checked_sub(self.points.len())
    }

    pub(crate) fn next_test(&self, point: usize) -> usize {
        self.visited_at(point).or_else(|| self.points[point].next_test).unwrap_or(0)
    }

    /// The latest point at which nothing of a test has run.
    pub(crate) fn point_before(&self, test: usize) -> usize {
        let first = self.points.partition_point(|it| it.next_test < Some(test));
        if self.points.get(first).is_some_and(|it| it.next_test == Some(test)) { first } else { first - 1 }
    }

    /// The tests that have not ended at a point.
    pub(crate) fn rest(&self, point: usize) -> Range<usize> {
        self.next_test(point)..self.tests.len()
    }

    pub(crate) fn seconds(&self, tests: impl IntoIterator<Item = usize>) -> f64 {
        tests.into_iter().map(|test| self.tests[test].seconds).sum()
    }
}

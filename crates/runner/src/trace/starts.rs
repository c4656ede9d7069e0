//! Where in the suite's course a job can start.

use engine::Start;

use super::Trace;
use crate::protocol::{Kind, Point};

impl Trace {
    pub(crate) fn point(&self, start: Start) -> Point {
        match start {
            Start::NewProcess => Point(Kind::Start, String::new(), -1, 0),
            Start::Fork(point) => self.points[point].clone(),
            Start::Replay(test) => Point::before(test),
            Start::Kept => Point::before(self.kept_from),
        }
    }

    /// Whether the suite comes to the first no later than to the second.
    pub(crate) fn comes_by(&self, first: Start, second: Start) -> bool {
        match first.is_in_place() || second.is_in_place() {
            true => self.point(first).comes_by(&self.point(second)),
            false => first <= second,
        }
    }

    /// Where a host leaves trunks on its way to a start, in order: before it loads any mutated file, before its
    /// first test, where the kept process waits, as late as can be before a replay, and at its `home`.
    pub(crate) fn trunks(&self, start: Start, home: Option<Start>) -> Vec<Start> {
        let first_read = self.first_opened.values().copied().min().unwrap_or(usize::MAX);
        let before = |test| self.start_before_test(test);
        let mut all =
            vec![self.moments[first_read.min(self.first_test_moment())].1, before(0), before(self.kept_from)];
        all.extend(if let Start::Replay(test) = start { Some(before(test)) } else { None });
        all.extend(home);
        all.retain(|it| *it != Start::NewProcess);
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn start_before_setting(&self, slot: u32) -> Option<Start> {
        self.first_set[slot as usize].map(|moment| self.moments[moment].1)
    }

    /// The last start at which a file can be edited with nothing having seen it. A test may start a program
    /// that reads it unseen, so this is never after the first test.
    pub fn start_before_reading(&self, file: &str) -> Start {
        let first_test = self.first_test_moment();
        self.moments[self.first_opened.get(file).map_or(first_test, |&it| it.min(first_test))].1
    }

    pub fn start_before_test(&self, test: usize) -> Start {
        let tests = &self.moments[self.first_test_moment()..];
        let first = tests.partition_point(|(own, _)| own.is_some_and(|it| it < test));
        tests.get(first).map_or(Start::NewProcess, |it| it.1)
    }
}

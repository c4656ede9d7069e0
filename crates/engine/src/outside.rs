//! Suites with state outside their workspace, such as a database, where one run's leavings can fail the next.

use model::{Error, Result};

use crate::controls::{Control, FAILURES_OF_A_BROKEN_CONTROL};
use crate::worker::Worker;
use crate::{Failure, NEW_PROCESS, Tests};

/// Forks of a host that owns outside state are given up once they have spoiled it this often, and once more
/// for each [`KILLS_PER_SPOILING`] kills.
const MOST_SPOILINGS: usize = 2;
const KILLS_PER_SPOILING: usize = 16;

impl Worker<'_, '_> {
    pub fn is_guest(&self) -> bool {
        self.scheduler.suite.points[self.point].is_shared
    }

    /// A control has failed in a fork that shares its host's outside state. The host's own teardown, and the
    /// next one's set-up, put back what the suite owns.
    pub fn replace_spoiled_host(&mut self) -> Result<()> {
        self.note_spoiling(false);
        self.runner.restart()
    }

    pub fn note_spoiling(&self, is_lasting: bool) {
        let mut state = self.scheduler.state();
        state.spoilings += 1;
        if is_lasting || state.spoilings > MOST_SPOILINGS + state.kills.len() / KILLS_PER_SPOILING {
            state.last_sound_point = state.last_sound_point.min(self.scheduler.suite.last_unshared_point());
        }
    }

    /// A failure counts only straight after the same tests have passed with no mutant. False if they don't here.
    pub fn clear_outside_state(&mut self, failure: &Failure) -> Result<bool> {
        if !self.scheduler.suite.has_outside_state {
            return Ok(true);
        }
        if self.is_guest() {
            // Passing twice running shows that a pass leaves nothing behind that fails the next run.
            let is_new = self.scheduler.state().passed_twice.insert((self.point, failure.test));
            for _ in 0..=usize::from(is_new) {
                if !matches!(self.control(self.point, &failure.extent(), 0)?, Control::Holds { .. }) {
                    self.scheduler.state().passed_twice.remove(&(self.point, failure.test));
                    return self.replace_spoiled_host().map(|()| false);
                }
            }
            return Ok(true);
        }
        let mut last = None;
        for _ in 0..FAILURES_OF_A_BROKEN_CONTROL {
            // Only the whole suite is sure to put back what it owns.
            let (point, tests) =
                if last.is_none() { (self.point, failure.extent()) } else { (NEW_PROCESS, Tests::Rest) };
            match self.control(point, &tests, 0)? {
                Control::Fails(failure) => last = Some(failure),
                _ => return Ok(true),
            }
        }
        Err(self.broken(last.flatten().as_ref()))
    }

    pub fn broken(&self, failure: Option<&Failure>) -> Error {
        let what = failure.and_then(|it| it.test).map_or("the suite", |test| &self.scheduler.names[test]);
        Error::CannotJudge(format!(
            "{what} no longer passes with no mutant: something outside the project has changed, such as a \
             database. Put that right; if a mutant did it, exclude that code."
        ))
    }
}

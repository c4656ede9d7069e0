//! Suites with state outside their workspace, such as a database, where one run's leavings can fail the next.

use model::{Error, Result};

use crate::controls::{Control, FAILURES_OF_A_BROKEN_CONTROL};
use crate::worker::Worker;
use crate::{Failure, NEW_PROCESS, Tests};

impl Worker<'_, '_> {
    /// A failure counts only straight after the same tests have passed with no mutant.
    pub fn clear_outside_state(&mut self, failure: &Failure) -> Result<()> {
        if !self.scheduler.suite.has_outside_state {
            return Ok(());
        }
        let mut last = None;
        for _ in 0..FAILURES_OF_A_BROKEN_CONTROL {
            // Only the whole suite is sure to put back what it owns.
            let (point, tests) =
                if last.is_none() { (self.point, failure.extent()) } else { (NEW_PROCESS, Tests::Rest) };
            match self.control(point, &tests, 0)? {
                Control::Fails(failure) => last = Some(failure),
                _ => return Ok(()),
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

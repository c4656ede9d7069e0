//! Suites with state outside their workspace, such as a database, where one run's leavings can fail the next.

use model::{Error, Result};

use crate::controls::{Control, FAILURES_OF_A_BROKEN_CONTROL};
use crate::worker::Worker;
use crate::{Failure, Job, NEW_PROCESS, Outcome, Runner, Scheduler, Tests};

const TRIAL: &str = "trying copies of the suite side by side";

impl Scheduler<'_> {
    fn passes(&self, runner: &mut impl Runner, point: usize, tests: Tests) -> Result<bool> {
        let job = Job { ignored: self.flaky_tests(), ..Job::new(TRIAL, point, &[], tests) };
        Ok(matches!(runner.run(&job)?, Outcome::Ran(ran) if ran.failures.is_empty() && ran.is_whole))
    }

    /// The first runner's suite waits halfway, with all that it has set up, while the second's comes and goes.
    pub fn is_disturbed<R: Runner>(&self, runners: &mut [R]) -> Result<bool> {
        let [waiting, passing, ..] = runners else { return Ok(false) };
        let (middle, end) = (self.suite.tests.len() / 2, self.suite.tests.len());
        let point = self.suite.point_for_visits(middle);
        let all_pass = self.passes(waiting, point, Tests::Only(vec![middle]))?
            && self.passes(passing, NEW_PROCESS, Tests::Through(middle))?
            && self.passes(waiting, point, Tests::Only(Vec::from_iter((middle + 1).min(end - 1)..end)))?;
        waiting.restart().map(|()| !all_pass)
    }

    /// Whether the whole suite passes in all the runners at once.
    pub fn pass_together<R: Runner>(&self, runners: &mut [R]) -> Result<bool> {
        std::thread::scope(|scope| {
            let start = |runner| scope.spawn(move || self.passes(runner, NEW_PROCESS, Tests::Rest));
            let panicked = |_| Err(Error::Internal("a worker's thread panicked".into()));
            let threads = Vec::from_iter(runners.iter_mut().map(start));
            let results = Vec::from_iter(threads.into_iter().map(|it| it.join().unwrap_or_else(panicked)));
            results.into_iter().try_fold(true, |all, passes| Ok(all & passes?))
        })
    }
}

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

//! Suites with state outside their workspace, such as a database, where one run's leavings can fail the next.

use std::collections::BTreeSet;

use model::{Error, Result};

use crate::controls::{Control, FAILURES_OF_A_BROKEN_CONTROL};
use crate::worker::Worker;
use crate::{Failure, Job, NEW_PROCESS, Outcome, Tests};

/// What the last jobs may have done to that state.
#[derive(Default)]
pub(crate) struct Leavings {
    /// The last mutants that ran.
    mutants: Vec<usize>,
    /// How far they came before a failure, which may have cut a teardown short, until that test has passed again.
    failed: Option<Tests>,
    /// The tests that have passed with no mutant since.
    passed: Option<Tests>,
}

impl Worker<'_, '_> {
    /// Visits have controls of their own.
    pub fn note_leavings(&mut self, job: &Job, outcome: &Outcome) {
        let suite = self.scheduler.suite;
        if !suite.has_outside_state {
            return;
        }
        let failed = match outcome {
            Outcome::Ran(ran) => ran.failures.last().map(Failure::extent),
            Outcome::Stopped(_, test) => Some(test.map_or(Tests::Rest, Tests::Through)),
            _ => None,
        };
        let (leavings, is_a_visit) = (&mut self.leavings, suite.visited_at(job.point).is_some());
        if !job.mutants.is_empty() {
            leavings.mutants.clone_from(&job.mutants);
            leavings.failed = failed.clone().filter(|_| !is_a_visit).or(leavings.failed.take());
        }
        let is_whole = matches!(outcome, Outcome::Ran(ran) if ran.is_whole);
        leavings.passed = (job.mutants.is_empty() && failed.is_none() && is_whole && !is_a_visit)
            .then(|| job.tests.clone());
    }

    /// Before any other mutant runs. What one has left could make the next pass, and two together could leave
    /// what the suite can't clear away.
    pub fn clear_leavings(&mut self) -> Result<()> {
        match self.leavings.failed.take() {
            Some(Tests::Through(test)) => self.require_a_pass(Tests::Only(vec![test])),
            tests => tests.map_or(Ok(()), |it| self.require_a_pass(it)),
        }
    }

    /// A failure counts only straight after the same tests have passed with no mutant.
    pub fn clear_outside_state(&mut self, failure: &Failure) -> Result<()> {
        self.leavings.failed.take_if(|it| *it == failure.extent());
        self.clear_leavings()?;
        if self.scheduler.suite.has_outside_state { self.require_a_pass(failure.extent()) } else { Ok(()) }
    }

    fn require_a_pass(&mut self, tests: Tests) -> Result<()> {
        match (&self.leavings.passed, &tests) {
            (Some(Tests::Rest), _) => return Ok(()),
            (Some(Tests::Through(passed)), Tests::Through(last)) if passed >= last => return Ok(()),
            _ => {}
        }
        let mut last = None;
        for attempt in 0..FAILURES_OF_A_BROKEN_CONTROL {
            // Only the whole suite is sure to put back what it owns, and a later test may be the one that does.
            if attempt + 1 == FAILURES_OF_A_BROKEN_CONTROL {
                self.run(&Job::whole_suite())?;
            }
            let (point, tests) =
                if attempt == 0 { (self.point, &tests) } else { (NEW_PROCESS, &Tests::Rest) };
            match self.control(point, tests, 0)? {
                Control::Fails(failure) => last = failure,
                _ => return Ok(()),
            }
        }
        Err(self.broken(last.as_ref()))
    }

    pub fn broken(&self, failure: Option<&Failure>) -> Error {
        let what = failure.and_then(|it| it.test).map_or("the suite", |test| &self.scheduler.names[test]);
        let places =
            BTreeSet::from_iter(self.leavings.mutants.iter().map(|&it| &*self.scheduler.candidate(it).place));
        let advice = match places.is_empty() {
            true => "if a mutant did it, exclude that code".into(),
            false => format!(
                "the last mutants were at {}, where `# pragma: no mutate` would leave them out",
                Vec::from_iter(places).join(", ")
            ),
        };
        Error::CannotJudge(format!(
            "{what} no longer passes with no mutant: something outside the project has changed, such as a \
             database. Put that right; {advice}."
        ))
    }
}

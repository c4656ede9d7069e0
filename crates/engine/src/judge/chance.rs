//! Tests that draw from `random`. One replay would leave it to luck whether they kill, so they get many.

use model::{How, Result};

use super::evidence::Inquiry;
use super::trial::{Outcome, Patience, Trial};
use crate::plan::{Job, Route, Scope};
use crate::worker::Failure;

/// Such a test is run this often, as far as the time allows.
pub(super) const MOST_RUNS: usize = 40;
const SECONDS: f64 = 0.1;

impl<'i> Inquiry<'i, '_> {
    /// Whether the test that failed can also pass with the mutant.
    pub(super) fn is_luck(&mut self, failure: &Failure, route: Route) -> Result<bool> {
        match (failure.test, failure.how) {
            (Some(test), How::Assertion | How::Exception) if self.is_worth_repeating(test, route) => {
                self.ever_ends(test, Some(self.job), false)
            }
            _ => Ok(false),
        }
    }

    /// A test that has passed with the mutant, and can also fail with it.
    pub(super) fn unlucky_test(&mut self, route: Route) -> Result<Option<usize>> {
        let set_aside = self.set_aside();
        let tests = &self.planner.suite.tests;
        for &test in self.job.tests.iter().filter(|&&test| tests[test].report.draws) {
            if self.is_worth_repeating(test, route)
                && !set_aside.contains(&test)
                && self.ever_ends(test, Some(self.job), true)?
            {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    /// Whether it is the mutant that brings in the chance, so that the test can still be trusted with others.
    pub(super) fn is_sound_despite_chance(&mut self, test: usize, route: Route) -> Result<bool> {
        Ok(self.is_worth_repeating(test, route) && !self.ever_ends(test, None, true)?)
    }

    /// Only warm runs are cheap enough to repeat, and only a quick test can be repeated enough.
    fn is_worth_repeating(&self, test: usize, route: Route) -> bool {
        route == Route::Warm && self.planner.may_draw(test) && self.runs_of(test) > MOST_RUNS / 4
    }

    fn runs_of(&self, test: usize) -> usize {
        let seconds = self.planner.suite.tests[test].report.seconds + self.planner.context_seconds(test);
        MOST_RUNS.min((SECONDS / seconds) as usize)
    }

    /// Whether the test ever fails, or ever passes. What a used process shows must be seen in a clean one too.
    fn ever_ends(&mut self, test: usize, job: Option<&'i Job<'i>>, in_failure: bool) -> Result<bool> {
        let scope = Scope::Tests(self.planner.with_context(&[test]));
        let runs = self.runs_of(test);
        // Looking for a pass, it is enough to suspect a hang.
        let patience = if in_failure { Patience::Long } else { Patience::Short };
        'processes: for (clean, runs) in [(false, runs), (true, 4 * runs)] {
            for _ in 0..runs {
                let trial = Trial::new("repeating tests that draw at random", job, Route::Warm, &scope);
                match self.run(Trial { clean, patience, ..trial }, false)? {
                    Outcome::Failed(failure) if in_failure && failure.test == Some(test) => {
                        continue 'processes;
                    }
                    Outcome::Passed(_) if !in_failure => continue 'processes,
                    _ => {}
                }
            }
            return Ok(false);
        }
        Ok(true)
    }
}

//! Runs with no mutant, which show that a failure is the mutant's doing.

use std::collections::BTreeSet;

use model::{Error, Result};

use super::trial::{Outcome, Trial};
use super::{Lane, Record};
use crate::plan::{Planner, Route, Scope};
use crate::worker::Failure;

/// Before a test kills anything it must pass with no mutant this often, as far as the time allows.
const MOST_CONTROLS: usize = 10;
const CONTROL_SECONDS: f64 = 0.01;
const SMALL_SUITE_CONTROL_SECONDS: f64 = 0.6;
const FORK_SECONDS: f64 = 0.005;
/// A control that fails this often, and never passes, is not failing by chance.
const FAILURES_OF_A_BROKEN_CONTROL: usize = 4;

pub(super) enum Control {
    Holds,
    /// The tests fail this way whatever the mutant.
    Broken(Failure),
    Flaky,
}

pub(super) struct Controls<'c, 'a> {
    pub lane: &'c mut Lane<'a>,
    pub planner: &'c Planner<'a>,
    pub record: &'c Record,
}

impl Controls<'_, '_> {
    /// Only `clean` processes can show that the tests are flaky, or never pass.
    pub fn run(&mut self, route: Route, scope: &Scope, clean: bool) -> Result<Control> {
        let key = (route, scope.clone());
        let passed_before = match self.record.learned().controls.get(&key) {
            Some(Err(failure)) if route != Route::Fresh => return Ok(Control::Broken(failure.clone())),
            known => known.and_then(|it| it.as_ref().ok().copied()).unwrap_or(0),
        };
        let wanted = self.wanted(route, scope, clean).saturating_sub(passed_before);
        if wanted == 0 && route != Route::Warm {
            // It costs as much as the mutant did, so one at the end serves all kills that came before.
            self.lane.owed_controls.insert(key);
            return Ok(Control::Holds);
        }
        if let (0, false, Scope::Tests(tests)) = (wanted, clean, scope)
            && let [_, .., test] = tests[..]
            && self.repeat(route, &Scope::Tests(vec![test]), false, 1)?.1.is_empty()
        {
            // It is known to pass after the others, and this shows that the process is still sound.
            return Ok(Control::Holds);
        }
        let (passes, failures) = self.repeat(route, scope, clean, wanted.max(1))?;
        let Some(failure) = failures.first().cloned() else {
            self.record.learned().controls.insert(key, Ok(passed_before + passes));
            return Ok(Control::Holds);
        };
        if !clean {
            // Whether the process or the test is at fault, the test must prove itself anew.
            self.record.learned().controls.remove(&key);
        } else if passed_before + passes > 0 || failures.iter().any(|other| other.test != failure.test) {
            failures
                .iter()
                .filter_map(|it| it.test)
                .min()
                .into_iter()
                .for_each(|test| self.record.distrust(test));
            return Ok(Control::Flaky);
        } else {
            self.record.learned().controls.insert(key, Err(failure.clone()));
        }
        Ok(Control::Broken(failure))
    }

    /// Runs the controls that the lane owes. A mutant may have broken something outside it for good.
    pub fn settle(&mut self) -> Result<()> {
        let mut owed = std::mem::take(&mut self.lane.owed_controls);
        // Each has passed on its own, so one process can show that they all still do.
        let cold = |(route, scope): &(Route, Scope)| match (route, scope) {
            (Route::Cold, Scope::Tests(tests)) => Some(tests.clone()),
            _ => None,
        };
        let together: BTreeSet<usize> = owed.iter().filter_map(cold).flatten().collect();
        if !together.is_empty()
            && self.repeat(Route::Cold, &Scope::Tests(Vec::from_iter(together)), true, 1)?.1.is_empty()
        {
            owed.retain(|it| cold(it).is_none());
        }
        for (route, scope) in owed {
            match self.repeat(route, &scope, true, 1)? {
                (_, failures) if failures.is_empty() => {}
                (_, failures) if failures.iter().any(|it| it.test.is_some()) => {
                    failures.iter().filter_map(|it| it.test).for_each(|test| self.record.distrust(test));
                }
                (0, _) => {
                    return Err(Error::CannotJudge(
                        "the tests no longer load with no mutant: one has changed something outside the project. \
                         Put that right, and exclude the code that does it."
                            .into(),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The passes and the failures. After a failure it goes on only to see if the tests can pass at all.
    fn repeat(
        &mut self,
        route: Route,
        scope: &Scope,
        clean: bool,
        times: usize,
    ) -> Result<(usize, Vec<Failure>)> {
        let skip = self.record.distrusted();
        let most_failures = if clean { FAILURES_OF_A_BROKEN_CONTROL } else { 1 };
        let (mut passes, mut failures) = (0, Vec::new());
        while failures.len() < most_failures && passes < if failures.is_empty() { times } else { 1 } {
            let trial = Trial { clean, skip: &skip, ..Trial::new("controls", None, route, scope) };
            match self.lane.run(trial, self.planner.leaves_nothing(scope))? {
                Outcome::Failed(failure) => failures.push(failure),
                _ => passes += 1,
            }
        }
        Ok((passes, failures))
    }

    fn wanted(&self, route: Route, scope: &Scope, clean: bool) -> usize {
        let suite = self.planner.suite;
        let start = match route {
            _ if !clean => 0.0,
            Route::Warm => FORK_SECONDS,
            Route::Cold | Route::Fresh => suite.start_seconds,
        };
        let tests = match scope {
            Scope::Tests(tests) => tests.iter().map(|&test| suite.tests[test].report.seconds).sum(),
            _ => suite.seconds(),
        };
        let time = if self.planner.is_small() { SMALL_SUITE_CONTROL_SECONDS } else { CONTROL_SECONDS };
        ((time / (start + tests)) as usize).clamp(2, MOST_CONTROLS)
    }
}

//! The killers of a mutant beyond its first.

use std::collections::BTreeSet;

use model::{How, Result};

use super::controls::Control;
use super::evidence::Inquiry;
use super::trial::{Outcome, Patience, Trial};
use crate::plan::{Killers, Route, Scope};
use crate::worker::Failure;

const PURPOSE: &str = "finding more killers";

impl Inquiry<'_, '_> {
    /// None if the first is all that is wanted, or if it stops every test.
    pub(super) fn other_killers(&mut self, first: &Failure, route: Route) -> Result<Option<Vec<Failure>>> {
        let (job, planner) = (self.job, self.planner);
        let is_enough = |last: &Failure| {
            job.wanted == Killers::First || (job.wanted == Killers::UntilACheck && last.by_check)
        };
        if is_enough(first) || first.test.is_none() {
            return Ok(None);
        }
        let mut done: BTreeSet<usize> = self.set_aside().into_iter().chain(first.test).collect();
        let mut left = planner.candidates(job);
        let mut killers: Vec<Failure> = Vec::new();
        while !killers.last().is_some_and(is_enough) {
            left.retain(|test| !done.contains(test));
            let scope = |tests: &[usize]| {
                Scope::Tests(
                    planner.with_context(tests).into_iter().filter(|test| !done.contains(test)).collect(),
                )
            };
            // One hang has been waited out, so the mutant is known to make them.
            let has_hung = killers.iter().chain([first]).any(|it| it.how == How::Timeout);
            let patience = if has_hung { Patience::Short } else { Patience::Long };
            let rest = scope(&left);
            let trial = Trial { clean: false, patience, ..Trial::new(PURPOSE, Some(job), route, &rest) };
            let outcome = if left.is_empty() { break } else { self.run(trial, false)? };
            let Outcome::Failed(failure @ Failure { test: Some(test), .. }) = outcome else { break };
            let own = scope(&[test]);
            for clean in [false, true] {
                let again = self.run(Trial { scope: &own, clean, ..trial }, false)?;
                if matches!(again, Outcome::Failed(again) if again.test == failure.test)
                    && matches!(self.control(route, &own, clean || route != Route::Warm)?, Control::Holds)
                {
                    killers.push(failure);
                    break;
                }
            }
            done.insert(test);
            left.retain(|&other| other > test);
        }
        Ok(Some(killers))
    }
}

//! Which state a mutant changes: what its tests leave behind, less what they leave with no mutant too.

use std::collections::{BTreeSet, HashSet};

use model::Result;

use super::Lane;
use super::trial::{Outcome, Trial};
use crate::plan::{Route, Scope};
use crate::worker::Write;

impl Lane<'_> {
    fn writes_with_no_mutant(&mut self, tests: Vec<usize>) -> Result<HashSet<Write>> {
        let scope = Scope::Tests(tests);
        let trial = Trial { notes_writes: true, ..Trial::new("controls", None, Route::Warm, &scope) };
        Ok(if let Outcome::Passed(wrote) = self.run(trial, false)? {
            wrote.into_iter().collect()
        } else {
            HashSet::new()
        })
    }

    /// The owners of what differs, after a sweep in which the mutant could affect `affected` and ran in `direct`.
    pub(super) fn taint(
        &mut self,
        affected: &[usize],
        direct: &[usize],
        wrote: &[Write],
    ) -> Result<BTreeSet<String>> {
        let planner = self.bench.planner;
        if planner.has_short_context {
            // The trace's past was another, so the same tests are compared.
            let natural = if wrote.is_empty() {
                HashSet::new()
            } else {
                self.writes_with_no_mutant(planner.with_context(affected))?
            };
            // State that has no digest counts as alike, unless its test ran the mutant.
            let is_in_doubt = |(test, _, digest): &&Write| {
                digest.is_none() && test.is_some_and(|test| direct.binary_search(&test).is_ok())
            };
            let own = wrote.iter().cloned().collect();
            let changed = natural.symmetric_difference(&own).chain(wrote.iter().filter(is_in_doubt));
            return Ok(changed.map(|(_, owner, _)| owner.clone()).collect());
        }
        let is_affected = |test: &usize| affected.binary_search(test).is_ok();
        let own: HashSet<&Write> =
            wrote.iter().filter(|(test, ..)| test.as_ref().is_none_or(is_affected)).collect();
        let mut owners: BTreeSet<String> = BTreeSet::new();
        let writers: Vec<usize> = planner.writers.iter().copied().filter(is_affected).collect();
        if !writers.is_empty() && self.natural_writes.is_none() {
            self.natural_writes = Some(self.writes_with_no_mutant(planner.writers.clone())?);
        }
        let is_natural = |write: &Write| {
            write.0.is_some()
                && write.2.is_some()
                && self.natural_writes.as_ref().is_some_and(|it| it.contains(write))
        };
        owners.extend(own.iter().filter(|write| !is_natural(write)).map(|(_, owner, _)| owner.clone()));
        for test in writers {
            let is_kept = |owner: &String| own.iter().any(|it| it.0 == Some(test) && it.1 == *owner);
            owners.extend(planner.suite.tests[test].report.wrote.iter().filter(|it| !is_kept(it)).cloned());
        }
        Ok(owners)
    }
}

//! Mutants that each need a build, such as constants. No trace sees them, so any test may kill one; but one
//! that passes the tests near it is likely to survive, and can share builds and runs of the suite.

use std::collections::BTreeSet;

use model::Result;

use crate::kills::NEARLY_ALL;
use crate::worker::Worker;
use crate::{Job, Patience, Tests};

/// A suspect is compiled again for each of its two packs.
const FURTHER_BUILDS: f64 = 2.0;

impl Worker<'_, '_> {
    /// One that does not become a suspect runs alone at once, while the runner has its build.
    pub fn screen(&mut self, mutant: usize) -> Result<()> {
        let (suite, candidate) = (self.scheduler.suite, self.scheduler.candidate(mutant));
        let near = candidate.near_tests.iter().flatten().copied().flatten().map(|&test| test as usize);
        let tests = BTreeSet::from_iter(near.chain(candidate.hint));
        let [own, whole] = [suite.seconds(tests.iter().copied()), suite.seconds(suite.rest(self.point))]
            .map(|it| it + suite.start_seconds);
        let pays = |build_seconds: f64| own + FURTHER_BUILDS * build_seconds < NEARLY_ALL * whole;
        if pays(self.runner.last_build_seconds()) {
            let job = self.job_for(mutant, "hunting for killers", Tests::Only(Vec::from_iter(tests)));
            let Some(ran) = self.run_for(mutant, &Job { patience: Patience::Short, ..job })? else {
                return Ok(());
            };
            if ran.failures.is_empty() && pays(self.runner.last_build_seconds()) {
                self.scheduler.state().suspects.add(mutant);
                self.report_suspect(mutant);
                return Ok(());
            }
        }
        self.run_alone(mutant)
    }
}

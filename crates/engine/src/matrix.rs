//! The killers of a mutant beyond its first.

use model::{How, Result};

use crate::worker::Worker;
use crate::{Failure, Job, Killers, Outcome, Patience, Tests, Until};

impl Worker<'_, '_> {
    /// Runs the rest of the suite past each failure, as plain pytest does, and past those that end the process.
    pub fn find_more_killers(&mut self, mutant: usize) -> Result<()> {
        let (suite, candidate) = (self.scheduler.suite, self.scheduler.candidate(mutant));
        let Some(first) = self.scheduler.state().kills.get(&mutant).map(|it| it.killer.clone()) else {
            return Ok(());
        };
        let until = if candidate.wanted == Killers::All { Until::Failures(usize::MAX) } else { Until::Check };
        let mut job = Job { until, ..self.job_for(mutant, "finding more killers", Tests::Rest) };
        let mut killers: Vec<Failure> = vec![first.clone()];
        loop {
            // One hang has been waited out, so the mutant is known to make them.
            if killers.iter().any(|it| it.how == How::Timeout) {
                job.patience = Patience::Short;
            }
            let failures = match self.run(&job)? {
                Outcome::Ran(ran) => ran.failures,
                Outcome::Unavailable if job.may_swap => {
                    self.scheduler.push(candidate.loads_from, crate::queue::Task::MoreKillers { mutant });
                    return Ok(());
                }
                _ => break,
            };
            let died_in = failures.last().filter(|it| it.is_fatal).and_then(|it| it.test);
            killers.extend(failures.into_iter().filter(|it| it.id.is_some() && it.test != first.test));
            let later = died_in.map_or(suite.tests.len(), |test| test + 1)..suite.tests.len();
            let left: Vec<usize> = later.filter(|&test| candidate.may_differ_in(test)).collect();
            if left.is_empty() || (until == Until::Check && killers.iter().any(|it| it.by_check)) {
                break;
            }
            job.tests = Tests::Only(left);
        }
        killers.sort_by_key(|it| it.test);
        self.give_killers(mutant, first.how, killers);
        Ok(())
    }
}

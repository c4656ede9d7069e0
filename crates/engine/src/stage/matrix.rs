//! A killed mutant's other killers, where those are wanted.

use super::{Mover, Stage};
use crate::candidate::Killers;
use crate::control::Control;
use crate::job::{Failure, Job, Ran, Tests, Until};

impl Mover<'_, '_> {
    /// For a mutant that has its first killer: the search for the others, if they are wanted.
    pub fn more_killers(&self, first: &Failure) -> Option<Stage> {
        let candidate = self.candidate();
        let is_enough = candidate.wanted == Killers::First
            || (candidate.wanted == Killers::UntilACheck && first.by_check);
        let killer = first.test.filter(|_| !is_enough)?;
        let mut own = Vec::from_iter(
            candidate.own_tests().chain(candidate.users().filter(|_| self.record.needs_cold_start)),
        );
        let start = if candidate.is_read_by(killer) { candidate.loads_from } else { candidate.differs_from };
        own.retain(|&it| it >= self.facts.suite.next_test(start));
        own.sort_unstable();
        own.dedup();
        let is_all = candidate.needs_loading()
            || own.binary_search(&killer).is_err()
            || self.facts.suite.is_nearly_all(&own, start);
        (is_all || own.len() > 1).then(|| Stage::Matrix {
            killers: vec![first.clone()],
            start,
            tests: if is_all { Tests::Rest } else { Tests::Only(own) },
        })
    }

    /// It runs past each failure, as plain pytest does, and past those that end the process.
    pub(super) fn after_matrix(&mut self, known: Vec<Failure>, job: &Job, ran: Ran) -> Stage {
        let (candidate, mut killers) = (self.candidate(), known.clone());
        let died_in =
            ran.failures.last().filter(|it| it.is_fatal && it.deed.is_none()).and_then(|it| it.test);
        let is_new = |it: &Failure| it.id.is_some() && it.deed.is_none() && it.test != known[0].test;
        killers.extend(ran.failures.into_iter().filter(is_new));
        let count = self.facts.suite.tests.len();
        let left = Vec::from_iter(
            (died_in.map_or(count, |it| it + 1)..count).filter(|&it| candidate.may_differ_in(it)),
        );
        let is_enough = job.until == Until::Check && killers.iter().any(|it| it.by_check);
        let is_doubtful = |tests: &[usize]| {
            killers[known.len()..].iter().flat_map(|it| it.test).any(|it| {
                it > tests[0]
                    && !self
                        .facts
                        .trust
                        .is_independent_from(it, tests[tests.partition_point(|&own| own < it).max(1) - 1])
            })
        };
        let doubt = match &job.tests {
            Tests::Only(tests) if known.len() == 1 && died_in.is_none() && is_doubtful(tests) => {
                Some(job.tests.clone())
            }
            _ => None,
        };
        let next = match left.first() {
            Some(&first) if !is_enough => {
                let start =
                    if job.may_swap { job.start.max(self.facts.suite.fork_before(first)) } else { job.start };
                Stage::Matrix { killers, start, tests: Tests::Only(left) }
            }
            _ => Stage::Killed { killers, is_complete: true },
        };
        match doubt {
            Some(tests) => Stage::after(
                Control::new(job.start, tests),
                next,
                Stage::Matrix { killers: known, start: job.start, tests: Tests::Rest },
            ),
            None => next,
        }
    }
}

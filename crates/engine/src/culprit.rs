//! Finds the members at fault in a pack that has failed, in runs of a few tests. It lets the members back in, half by
//! half, and keeps out each one with which the failure comes back.

use std::collections::BTreeSet;

use crate::facts::Facts;
use crate::job::{Failure, Job, Outcome, Tests, TimeLimit};
use crate::start::Start;

/// A member passes its own tests, so it fails a later one through what it has left in one of them.
const TESTS_FOR_EACH_MEMBER: usize = 3;

#[derive(Debug)]
pub(crate) struct Bisection {
    failure: Failure,
    /// False once the few tests have failed to show it, so that all before it must run.
    is_brief: bool,
    whole: Vec<usize>,
    /// They pass it together.
    pub admitted: Vec<usize>,
    /// The others, of which so many from the start are thought to bring the failure back.
    waiting: Vec<usize>,
    doubted: usize,
    next: Step,
    /// They fail it alone.
    pub culprits: Vec<usize>,
    /// The members that had been let in, and one that fails it only beside them.
    pub quarrels: Vec<[Vec<usize>; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    /// So many of the waiting members, beside those that have been let in.
    Beside(usize),
    /// The first of them. It may have been seen to fail beside the others already.
    Alone { has_failed_beside: bool },
    /// The same one, which has passed alone.
    BesideAgain,
}

impl Bisection {
    pub fn new(members: Vec<usize>, failure: Failure) -> Self {
        Self {
            is_brief: failure.test.is_some(),
            failure,
            admitted: Vec::new(),
            waiting: members.clone(),
            doubted: 0,
            next: Step::Beside(members.len()),
            whole: members,
            culprits: Vec::new(),
            quarrels: Vec::new(),
        }
    }

    pub fn failed_test(&self) -> Option<usize> {
        self.failure.test
    }

    /// The failure, if a few tests are enough to show it.
    pub fn lead(&self) -> Option<Failure> {
        self.is_brief.then(|| self.failure.clone())
    }

    pub fn is_over(&self) -> bool {
        self.waiting.is_empty()
    }

    fn members_to_run(&self) -> Vec<usize> {
        match self.next {
            Step::Beside(count) => [&self.admitted, &self.waiting[..count]].concat(),
            Step::Alone { .. } => self.waiting[..1].into(),
            Step::BesideAgain => [&self.admitted, &self.waiting[..1]].concat(),
        }
    }

    /// The same for each set, so that the real suite need not go back and forth.
    pub fn start(&self, facts: &Facts) -> Start {
        let candidates = self.whole.iter().map(|&it| facts.candidate(it));
        let is_read = |test| candidates.clone().any(|it| it.is_read_by(test));
        let can_swap = self.is_brief
            && !self.failure.test.is_some_and(is_read)
            && candidates.clone().all(|it| it.can_swap && !it.needs_loading());
        let loading = candidates.map(|it| it.loads_from).min().unwrap_or(Start::NewProcess);
        if can_swap { facts.suite.fork_before(0).max(loading) } else { loading }
    }

    pub fn job(&self, facts: &Facts) -> Job {
        let members = self.members_to_run();
        let tests = match self.failure.test.filter(|_| self.is_brief) {
            Some(failed) => {
                let earlier = |&member: &usize| {
                    let own = Vec::from_iter(facts.candidate(member).own_tests().filter(|&it| it < failed));
                    let last = own.iter().rev().take(TESTS_FOR_EACH_MEMBER - 1);
                    Vec::from_iter(own.first().into_iter().chain(last).copied())
                };
                Tests::Only(Vec::from_iter(BTreeSet::from_iter(
                    members.iter().flat_map(earlier).chain([failed]),
                )))
            }
            None => self.failure.extent(),
        };
        let time_limit = if self.failure.ran_out_of_time { TimeLimit::Short } else { TimeLimit::Full };
        let job = facts.job("finding a pack's culprit", self.start(facts), &members, tests);
        Job { time_limit, preloads: self.is_brief && facts.may_preload, ..job }
    }

    /// The failed test must pass in the brief run with no mutant, or every member would seem guilty.
    pub fn needs_history(&mut self) {
        self.is_brief = false;
    }

    pub fn take(&mut self, outcome: &Outcome) {
        if self.is_brief && self.next == Step::Beside(self.whole.len()) && outcome.failure().is_none() {
            return self.needs_history();
        }
        let has_failed = !outcome.has_passed();
        match (self.next, has_failed) {
            (Step::Beside(1) | Step::Alone { .. }, true) if self.members_to_run().len() == 1 => {
                self.culprits.push(self.waiting.remove(0));
                self.doubted = 0;
            }
            (Step::Beside(count), true) => self.doubted = count,
            (Step::Beside(count), false) => {
                self.admitted.extend(self.waiting.drain(..count));
                self.doubted = self.doubted.saturating_sub(count);
            }
            (Step::Alone { has_failed_beside: false }, _) => return self.next = Step::BesideAgain,
            (Step::Alone { .. }, _) | (Step::BesideAgain, true) => {
                self.quarrels.push([self.admitted.clone(), vec![self.waiting.remove(0)]]);
                self.doubted = 0;
            }
            (Step::BesideAgain, false) => {
                self.admitted.push(self.waiting.remove(0));
                self.doubted = 0;
            }
        }
        self.next = match self.doubted {
            0 => Step::Beside(self.waiting.len()),
            1 => Step::Alone { has_failed_beside: has_failed },
            doubted => Step::Beside(doubted / 2),
        };
    }
}

#[cfg(test)]
mod tests {
    use model::How;

    use super::*;
    use crate::job::Ran;

    #[test]
    fn each_member_at_fault_is_found_in_a_few_runs_and_the_others_pass_together() {
        for seed in 0..300 {
            let mut chance = fastrand::Rng::with_seed(seed);
            let members = Vec::from_iter(0..chance.usize(2..200));
            // Each set fails the test if all of it is on.
            let mut some = |most| chance.choose_multiple(members.iter().copied(), most);
            let faults = Vec::from_iter((0..=seed % 3).map(|it| some(1 + (seed + it) as usize % 2)));
            let fails = |on: &[usize]| faults.iter().any(|set| set.iter().all(|it| on.contains(it)));
            let failure = Failure::new(How::Assertion, Some(0));
            let (mut bisection, mut runs) = (Bisection::new(members.clone(), failure.clone()), 0);
            while !bisection.is_over() {
                let failures = Vec::from_iter(fails(&bisection.members_to_run()).then(|| failure.clone()));
                bisection.take(&Outcome::Ran(Ran { failures, is_whole: true, ..Ran::default() }));
                runs += 1;
            }
            let Bisection { admitted, culprits, quarrels, .. } = bisection;
            assert!(!fails(&admitted) && runs <= 1 + 11 * faults.len(), "seed {seed}: {runs} runs");
            assert_eq!(culprits, Vec::from_iter(members.iter().copied().filter(|&it| fails(&[it]))));
            assert!(quarrels.iter().all(|it| fails(&it.concat()) && !fails(&it[0]) && !fails(&it[1])));
            assert_eq!(admitted.len() + culprits.len() + quarrels.len(), members.len());
        }
    }
}

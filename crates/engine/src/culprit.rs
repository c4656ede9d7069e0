//! Finds the members at fault in a pack that has failed, in runs of a few tests. Each one with which the failure
//! comes back is also tried alone.

use std::collections::BTreeSet;

use crate::facts::Facts;
use crate::halving::Halving;
use crate::job::{Failure, Job, Outcome, Tests, TimeLimit};
use crate::start::Start;

/// A member passes its own tests, so it fails a later one through what it has left in one of them.
const TESTS_FOR_EACH_MEMBER: usize = 3;

/// What runs before the failed test. Each is tried once the one before has not shown the failure.
#[derive(Clone, Copy, Debug, PartialEq)]
enum History {
    Nothing,
    /// A few of each member's own tests.
    Brief,
    Whole,
}

#[derive(Debug)]
pub(crate) struct Bisection {
    failure: Failure,
    history: History,
    /// Whether the failed test is still to pass after that history with no mutant. Or every member would seem guilty.
    needs_a_control: bool,
    /// Whether the whole pack has failed after that history.
    has_come_back: bool,
    whole: Vec<usize>,
    pub halving: Halving,
    /// What has been seen of its suspect.
    has_failed_beside: bool,
    has_passed_alone: bool,
    /// They fail it alone.
    pub culprits: Vec<usize>,
    /// The members that had been let in, and one that fails it only beside them.
    pub quarrels: Vec<[Vec<usize>; 2]>,
}

impl Bisection {
    pub fn new(members: Vec<usize>, failure: Failure) -> Self {
        Self {
            history: if failure.test.is_some() { History::Nothing } else { History::Whole },
            needs_a_control: failure.test.is_some(),
            has_come_back: false,
            failure,
            halving: Halving::new(members.clone()),
            has_failed_beside: false,
            has_passed_alone: false,
            whole: members,
            culprits: Vec::new(),
            quarrels: Vec::new(),
        }
    }

    pub fn failed_test(&self) -> Option<usize> {
        self.failure.test
    }

    fn is_brief(&self) -> bool {
        self.history != History::Whole
    }

    /// The failure, if a few tests are enough to show it.
    pub fn lead(&self) -> Option<Failure> {
        self.is_brief().then(|| self.failure.clone())
    }

    pub fn is_over(&self) -> bool {
        self.halving.newcomers().is_empty()
    }

    fn to_try_alone(&self) -> Option<usize> {
        self.halving.suspect().filter(|_| !self.has_passed_alone)
    }

    fn members_to_run(&self) -> Vec<usize> {
        self.to_try_alone().map_or_else(|| self.halving.members_to_run(), |it| vec![it])
    }

    /// The same for each set, so that the real suite need not go back and forth.
    pub fn start(&self, facts: &Facts) -> Start {
        let candidates = self.whole.iter().map(|&it| facts.candidate(it));
        let is_read = |test| candidates.clone().any(|it| it.is_read_by(test));
        let can_swap = self.is_brief()
            && !self.failure.test.is_some_and(is_read)
            && candidates.clone().all(|it| it.can_swap && !it.needs_loading());
        let loading = candidates.map(|it| it.loads_from).min().unwrap_or(Start::NewProcess);
        if can_swap { facts.suite.fork_before(0).max(loading) } else { loading }
    }

    pub fn job(&self, facts: &Facts) -> Job {
        let members = self.members_to_run();
        let tests = match self.failure.test.filter(|_| self.is_brief()) {
            Some(failed) => {
                let earlier = |&member: &usize| {
                    let own = Vec::from_iter(facts.candidate(member).own_tests().filter(|&it| it < failed));
                    let last = own.iter().rev().take(TESTS_FOR_EACH_MEMBER - 1);
                    Vec::from_iter(own.first().into_iter().chain(last).copied())
                };
                Tests::Only(Vec::from_iter(BTreeSet::from_iter(
                    members
                        .iter()
                        .filter(|_| self.history == History::Brief)
                        .flat_map(earlier)
                        .chain([failed]),
                )))
            }
            None => self.failure.extent(),
        };
        let time_limit = if self.failure.ran_out_of_time { TimeLimit::Short } else { TimeLimit::Full };
        let job = facts.job("finding a pack's culprit", self.start(facts), &members, tests);
        let job = Job { time_limit, preloads: self.is_brief() && facts.may_preload, ..job };
        if self.needs_a_control { Job { mutants: Vec::new(), may_swap: false, ..job } } else { job }
    }

    fn lengthen_history(&mut self) {
        self.history = if self.history == History::Nothing { History::Brief } else { History::Whole };
        self.needs_a_control = self.is_brief();
    }

    pub fn take(&mut self, outcome: &Outcome) {
        let (members, has_failed) = (self.members_to_run(), !outcome.has_passed());
        let is_first = self.is_brief() && !self.has_come_back;
        match std::mem::take(&mut self.needs_a_control) {
            true if has_failed => return self.lengthen_history(),
            true => return,
            false if is_first && outcome.failure().is_none() => return self.lengthen_history(),
            false => self.has_come_back = true,
        }
        match (has_failed, self.to_try_alone()) {
            (true, _) if members.len() == 1 => self.culprits.extend(self.halving.take_newcomers()),
            (false, Some(_)) => self.has_passed_alone = true,
            (false, None) => self.halving.note_pass(),
            (true, _) => {
                self.has_failed_beside = self.halving.newcomers().len() == 1;
                self.halving.note_failure();
            }
        }
        if self.has_failed_beside && self.has_passed_alone {
            self.quarrels.push([self.halving.admitted.clone(), self.halving.take_newcomers()]);
        }
        if self.halving.suspect().is_none() {
            (self.has_failed_beside, self.has_passed_alone) = (false, false);
        }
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
                let has_failed = !bisection.needs_a_control && fails(&bisection.members_to_run());
                let failures = Vec::from_iter(has_failed.then(|| failure.clone()));
                bisection.take(&Outcome::Ran(Ran { failures, is_whole: true, ..Ran::default() }));
                runs += 1;
            }
            let Bisection { halving: Halving { admitted, .. }, culprits, quarrels, .. } = bisection;
            assert!(!fails(&admitted) && runs <= 2 + 11 * faults.len(), "seed {seed}: {runs} runs");
            assert_eq!(culprits, Vec::from_iter(members.iter().copied().filter(|&it| fails(&[it]))));
            assert!(quarrels.iter().all(|it| fails(&it.concat()) && !fails(&it[0]) && !fails(&it[1])));
            assert_eq!(admitted.len() + culprits.len() + quarrels.len(), members.len());
        }
    }
}

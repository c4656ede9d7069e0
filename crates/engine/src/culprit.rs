//! Finds the members at fault in a pack that has failed, by halving it in runs of a few tests.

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
    /// At first, a second half is taken to fail if the first has passed. That finds no culprit in a quarrel.
    is_hasty: bool,
    /// The sets that are still to run, the next one last.
    open: Vec<Set>,
    whole: Vec<usize>,
    /// They fail it alone.
    pub culprits: Vec<usize>,
    /// Two halves that fail it only together.
    pub quarrels: Vec<[Vec<usize>; 2]>,
}

#[derive(Debug)]
struct Set {
    members: Vec<usize>,
    /// For the second half of a set that has failed: the first, if that has passed.
    passed_sibling: Option<Vec<usize>>,
    is_first_half: bool,
}

impl Bisection {
    pub fn new(members: Vec<usize>, failure: Failure) -> Self {
        let open = vec![Set { members: members.clone(), passed_sibling: None, is_first_half: false }];
        Self {
            is_brief: failure.test.is_some(),
            is_hasty: true,
            failure,
            open,
            whole: members,
            culprits: Vec::new(),
            quarrels: Vec::new(),
        }
    }

    pub fn members(&self) -> &[usize] {
        &self.whole
    }

    pub fn failed_test(&self) -> Option<usize> {
        self.failure.test
    }

    /// The failure, if a few tests are enough to show it.
    pub fn lead(&self) -> Option<Failure> {
        self.is_brief.then(|| self.failure.clone())
    }

    pub fn is_over(&self) -> bool {
        self.open.is_empty()
    }

    fn next(&self) -> &[usize] {
        self.open.last().map_or(&[], |it| &it.members)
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
        let tests = match self.failure.test.filter(|_| self.is_brief) {
            Some(failed) => {
                let earlier = |&member: &usize| {
                    let own = Vec::from_iter(facts.candidate(member).own_tests().filter(|&it| it < failed));
                    let last = own.iter().rev().take(TESTS_FOR_EACH_MEMBER - 1);
                    Vec::from_iter(own.first().into_iter().chain(last).copied())
                };
                Tests::Only(Vec::from_iter(BTreeSet::from_iter(
                    self.next().iter().flat_map(earlier).chain([failed]),
                )))
            }
            None => self.failure.extent(),
        };
        let time_limit = if self.failure.ran_out_of_time { TimeLimit::Short } else { TimeLimit::Full };
        let job = facts.job("finding a pack's culprit", self.start(facts), self.next(), tests);
        Job { time_limit, preloads: self.is_brief && facts.may_preload, ..job }
    }

    /// The failed test must pass in the brief run with no mutant, or every member would seem guilty.
    pub fn needs_history(&mut self) {
        self.is_brief = false;
    }

    pub fn take(&mut self, outcome: &Outcome) {
        let Some(set) = self.open.pop() else { return };
        let has_failed = !outcome.has_passed();
        if self.is_brief && set.members.len() == self.whole.len() && outcome.failure().is_none() {
            self.is_brief = false;
            return self.open.push(set);
        }
        match (&set.members[..], has_failed) {
            ([culprit], true) => self.culprits.push(*culprit),
            (members, true) => self.split(members),
            (_, false) if set.is_first_half => {
                match self.open.pop_if(|it| self.is_hasty && it.members.len() > 1) {
                    Some(second) => self.split(&second.members),
                    None => self
                        .open
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.passed_sibling = Some(set.members.clone())),
                }
            }
            (_, false) if self.is_hasty && set.passed_sibling.is_some() && self.whole.len() > 2 => {
                (self.is_hasty, self.open) = (false, Vec::new());
                self.culprits.clear();
                self.split(&self.whole.clone());
            }
            (_, false) => self.quarrels.extend(set.passed_sibling.map(|it| [it, set.members])),
        }
    }

    fn split(&mut self, members: &[usize]) {
        let (first, second) = members.split_at(members.len() / 2);
        let half = |members: &[usize], is_first_half| Set {
            members: members.into(),
            passed_sibling: None,
            is_first_half,
        };
        self.open.extend([half(second, false), half(first, true)]);
    }
}

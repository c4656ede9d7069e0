//! What a mutant has been through, from which its next step follows.

use std::collections::BTreeSet;

use crate::candidate::Candidate;
use crate::facts::{Facts, Place};
use crate::job::Failure;

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub is_searched: bool,
    /// The tests that it has faced alone in the kept process, and those that it is still to face so.
    pub tried: BTreeSet<usize>,
    pub leads: Vec<usize>,
    /// Suspected hangs, which are waited out only if no other test fails at once.
    pub hangs: Vec<Failure>,
    /// Its own tests with an earlier place than this have passed with it, beside other suspects.
    pub shared_to: Place,
    /// All tests before this one have passed with it on from the start.
    pub exact_to: usize,
    /// The kept process can't take it, or passed a test without running its code, as when a cache is full.
    pub needs_cold_start: bool,
    /// The tests that have passed with it from a cold start.
    pub passed_cold: BTreeSet<usize>,
    /// A test has failed after direct calls. If it passes by itself, it may yet fail in its place.
    pub needs_protocol: bool,
    /// Failures with it that did not repeat, or that came from a flaky test.
    pub by_chance: BTreeSet<Option<usize>>,
    /// Those of the tests that count for nothing with it which end the process.
    pub skipped: Vec<usize>,
    pub failed_groups: usize,
    /// Runs that should have settled it, and did not.
    pub setbacks: usize,
}

impl Record {
    pub fn is_excused(&self, test: usize) -> bool {
        self.by_chance.contains(&Some(test))
    }

    /// Its own tests that it has not passed in the kept process, in no order.
    pub fn open_tests(&self, mutant: usize, facts: &Facts) -> Vec<usize> {
        let is_open = |test: usize| test >= self.exact_to && facts.place(test) >= self.shared_to;
        let own = facts.candidate(mutant).own_tests();
        own.filter(|&it| is_open(it) && !self.tried.contains(&it) && !self.is_excused(it)).collect()
    }

    pub fn note_excused(&mut self, candidate: &Candidate, tests: &[usize]) {
        self.by_chance.extend(tests.iter().filter(|&&it| candidate.may_differ_in(it)).map(|&it| Some(it)));
    }
}

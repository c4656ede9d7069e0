//! Suspects face the rest of their tests together in the kept process, one from each function.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::dealing::Hand;
use crate::facts::{Facts, Place};
use crate::job::{Job, Outcome, Tests, TimeLimit};
use crate::record::Record;
use crate::start::Start;

/// A suspect whose groups keep failing may not get along with its partners, so its groups get smaller.
const LARGEST_GROUP: usize = 256;

/// Takes the next group out of `suspects`.
pub(crate) fn deal(
    suspects: &mut BTreeSet<usize>,
    records: &HashMap<usize, Record>,
    facts: &Facts,
) -> Vec<usize> {
    let (mut hand, mut functions, mut room) = (Hand::default(), HashSet::new(), LARGEST_GROUP);
    let is_at_slow_tests = |mutant: &usize| records[mutant].shared_to.is_slow;
    let are_all_at_slow_tests = suspects.iter().all(is_at_slow_tests);
    let joins = |mutant: &usize| {
        let (candidate, most) =
            (facts.candidate(*mutant), (LARGEST_GROUP >> (records[mutant].failed_groups / 2).min(8)));
        let fits = is_at_slow_tests(mutant) == are_all_at_slow_tests
            && functions.len() < room.min(most)
            && !functions.contains(&candidate.function)
            && hand.admit(candidate, &[]);
        if fits {
            functions.insert(candidate.function);
            room = room.min(most);
        }
        fits
    };
    suspects.extract_if(.., joins).collect()
}

pub(crate) fn job(group: &[usize], records: &HashMap<usize, Record>, facts: &Facts) -> Job {
    let is_slow = records[&group[0]].shared_to.is_slow;
    let is_due = |&test: &usize| facts.place(test).is_slow == is_slow && !facts.trust.needs_history(test);
    let tests = BTreeSet::from_iter(group.iter().flat_map(|&it| records[&it].open_tests(it, facts)));
    let tests = Tests::Only(tests.into_iter().filter(is_due).collect());
    Job {
        watches: true,
        time_limit: TimeLimit::Short,
        ..facts.job("sharing suspects' tests", Start::Kept, group, tests)
    }
}

/// A member must face alone each test that failed, and each that its partners kept from running its code.
pub(crate) fn credit(mutant: usize, record: &mut Record, job: &Job, outcome: &Outcome, facts: &Facts) {
    let candidate = facts.candidate(mutant);
    let mut open = record.open_tests(mutant, facts);
    open.sort_unstable();
    let Outcome::Ran(ran) = outcome else { return record.leads = open };
    let is_open = |test: &usize| open.binary_search(test).is_ok();
    let missed =
        ran.passed.iter().filter(|(test, seen)| candidate.is_run_by(*test) && !seen.contains(&mutant));
    let failed = ran.failures.iter().filter_map(|it| it.test);
    record.leads =
        missed.map(|it| it.0).chain(ran.excused.iter().copied()).chain(failed).filter(is_open).collect();
    record.failed_groups += usize::from(!ran.failures.is_empty());
    record.shared_to = match (ran.failures.first(), ran.passed.last()) {
        (None, _) if record.shared_to.is_slow => Place { is_slow: true, test: usize::MAX },
        (None, _) => Place { is_slow: true, test: 0 },
        (Some(_), Some((last, _))) => record.shared_to.max(Place { test: last + 1, ..record.shared_to }),
        (Some(_), None) => record.shared_to,
    };
    // A failure outside any test leads nowhere.
    if job.mutants.len() == 1 && ran.failures.iter().any(|it| it.test.is_none()) {
        record.needs_cold_start = true;
    }
}

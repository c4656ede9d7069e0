//! Which tests a mutant faces first. These guesses only order the work.

use std::collections::BTreeSet;

use crate::candidate::Reach;
use crate::facts::Facts;
use crate::record::Record;
use crate::start::Start;
use crate::suite::{Suite, Test};

/// A mutant faces this many tests alone, and more while they are quick, before it shares the rest.
const TESTS_ALONE: usize = 8;
const SECONDS_ALONE: f64 = 0.04;
const MOST_TESTS_ALONE: usize = 128;
/// Of the time of all its tests.
const SHARE_ALONE: f64 = 0.05;
/// A hang takes a second to confirm, so this much is spent on finding a test that fails at once instead.
const SECONDS_TO_AVOID_A_HANG: f64 = 0.3;
/// The kill of the first test to reach a mutant is the cheapest to confirm, by about this much.
const SECONDS_SAVED_BY_THE_FIRST: f64 = 0.01;
/// A shortcut may not show a failure, so it must be this many times as quick as the whole way.
const LEAST_GAIN_OF_A_SHORTCUT: f64 = 3.0;
/// A test that draws at random is run this often, as far as its computing allows, and its waiting.
const DRAWS: (usize, usize) = (3, 20);
const SECONDS_COMPUTING_DRAWS: f64 = 0.1;
const SECONDS_WAITING_FOR_DRAWS: f64 = 2.0;

pub(crate) fn draws(facts: &Facts, test: usize) -> usize {
    let Test { draws: true, seconds, computing_seconds, .. } = facts.suite.tests[test] else { return 1 };
    let affordable = (SECONDS_COMPUTING_DRAWS / computing_seconds).min(SECONDS_WAITING_FOR_DRAWS / seconds);
    (affordable as usize).clamp(DRAWS.0, DRAWS.1)
}

/// Quick tests that have never hung come first, and of those the ones that go their own way through the code.
/// Neighbours are often cases of one test, so like ones are in a fixed shuffle.
fn rank(facts: &Facts, test: usize) -> (bool, u32, u32, u32) {
    let Test { seconds, alike, .. } = facts.suite.tests[test];
    let slowness = ((seconds * 100.0) as u32).checked_ilog2().map_or(0, |it| it + 1);
    (facts.trust.has_hung(test), slowness, (alike + 1).ilog(4), (test as u32).wrapping_mul(0x9E37_79B9))
}

/// Up to `count` of some tests, in the order in which they are worth trying.
pub(crate) fn quickest(facts: &Facts, mut tests: Vec<usize>, count: usize) -> Vec<usize> {
    tests.retain(|&test| facts.trust.may_run_aside(test));
    if tests.len() > count {
        tests.select_nth_unstable_by_key(count, |&test| rank(facts, test));
        tests.truncate(count);
    }
    tests.sort_by_key(|&test| rank(facts, test));
    tests
}

/// The tests for a mutant's next turn alone in the kept process.
pub(crate) fn in_kept_process(facts: &Facts, mutant: usize, record: &Record) -> Vec<usize> {
    // A few may already show that the kept process hides it.
    let leads = record.leads.iter().copied().take(TESTS_ALONE.max(record.tried.len()));
    let mut tests = if record.leads.is_empty() { likeliest(facts, mutant, record) } else { leads.collect() };
    tests.retain(|&test| facts.trust.may_run_aside(test));
    tests.into_iter().flat_map(|test| std::iter::repeat_n(test, draws(facts, test))).collect()
}

fn likeliest(facts: &Facts, mutant: usize, record: &Record) -> Vec<usize> {
    let (candidate, suite) = (facts.candidate(mutant), facts.suite);
    let mut open = record.open_tests(mutant, facts);
    open.sort_unstable();
    let is_open = |test: &usize| open.binary_search(test).is_ok();
    let (first, hint) = (candidate.first_test().filter(is_open), candidate.hint.filter(is_open));
    let all: Vec<usize> = if first.is_some_and(|it| !suite.can_fork_in(it)) {
        // A replay runs all from the first test to the killer, so the earliest killer is the best.
        open.iter().copied().take(TESTS_ALONE).collect()
    } else {
        // The kill of a test that reads the source is confirmed by a run of the suite from its start.
        let (readers, others): (Vec<_>, _) = open.iter().partition(|&&it| candidate.is_read_by(it));
        let quick = [others, readers].map(|tests| quickest(facts, tests, MOST_TESTS_ALONE)).concat();
        let least = quick.first().map_or(0.0, |&it| suite.tests[it].seconds);
        let first = first.filter(|&it| suite.tests[it].seconds <= least + SECONDS_SAVED_BY_THE_FIRST);
        let near = facts.killers_near(mutant).iter().copied().filter(is_open);
        let is_cheap = |&test: &usize| !facts.trust.has_hung(test) && !candidate.is_read_by(test);
        first.into_iter().chain(near).filter(is_cheap).chain(quick).collect()
    };
    let least = if record.hangs.is_empty() { SECONDS_ALONE } else { SECONDS_TO_AVOID_A_HANG };
    let allowance = least.max(SHARE_ALONE * suite.seconds(open.iter().copied()));
    let (mut chosen, mut seconds) = (Vec::new(), 0.0);
    for test in hint.into_iter().chain(all) {
        if !chosen.contains(&test) && (chosen.len() < TESTS_ALONE || seconds < allowance) {
            seconds += suite.tests[test].seconds;
            chosen.push(test);
        }
    }
    chosen
}

/// The run that shows a killer to fail for the mutant, and not for a mix of its work with the original's. The
/// first test to reach the mutant comes before the killer, unless it is slow or may hang.
pub(crate) fn short_history(
    facts: &Facts,
    mutant: usize,
    first: usize,
    killer: usize,
) -> (Start, Vec<usize>) {
    let (suite, candidate) = (facts.suite, facts.candidate(mutant));
    let is_slow = suite.tests[first].seconds > suite.tests[killer].seconds + SECONDS_SAVED_BY_THE_FIRST;
    match is_slow || facts.trust.has_hung(first) {
        true => (suite.fork_before(first).min(candidate.differs_from), vec![killer]),
        false => (candidate.differs_from, vec![first, killer]),
    }
}

/// The fewest tests with which a run gets from a start to a test, if that saves enough.
pub(crate) fn shortcut(suite: &Suite, start: Start, test: usize) -> Option<Vec<usize>> {
    let first = suite.next_test(start);
    // Its start may lie inside its first test.
    let tests = Vec::from_iter(suite.is_collected(start).then_some(first).into_iter().chain([test]));
    let seconds = SECONDS_SAVED_BY_THE_FIRST + suite.seconds(tests.iter().copied());
    let pays = suite.seconds(first..=test) > LEAST_GAIN_OF_A_SHORTCUT * seconds;
    // With shared state, it would meet what the failure has left.
    (pays && !suite.is_shared && !start.is_in_place()).then_some(tests)
}

/// The tests that a mutant is still to face from a cold start, in order.
pub(crate) fn still_cold(facts: &Facts, mutant: usize, record: &Record) -> Vec<usize> {
    let candidate = facts.candidate(mutant);
    let faces_all = record.needs_cold_start || !candidate.can_swap || candidate.reach != Reach::InTests;
    let own = candidate.own_tests().filter(|&test| faces_all || facts.trust.needs_history(test));
    let first = facts.suite.next_test(candidate.differs_from).max(record.exact_to);
    let mut tests = BTreeSet::from_iter(own.chain(candidate.users().filter(|_| faces_all)));
    tests.extend(candidate.hint.filter(|_| faces_all));
    // The kept process never shows the first time that code runs, when it may find a cache empty.
    let is_worth_it =
        |&test: &usize| facts.suite.can_fork_in(test) || facts.runs_once.contains(&candidate.function);
    tests.extend(candidate.first_test().filter(is_worth_it));
    tests.retain(|&it| it >= first && !record.passed_cold.contains(&it) && !record.is_excused(it));
    tests.into_iter().collect()
}

/// Of those, the ones for its next run. Collecting a file costs as much as many tests, so a mutant that must be
/// loaded anew first faces one file's.
pub(crate) fn from_a_cold_start(facts: &Facts, mutant: usize, record: &Record) -> Vec<usize> {
    let (candidate, mut tests) = (facts.candidate(mutant), still_cold(facts, mutant, record));
    if !candidate.needs_loading() {
        // Its start may lie inside its first test.
        let first = facts.suite.next_test(facts.sound(candidate.differs_from));
        tests.splice(..0, (tests.first() != Some(&first)).then_some(first));
        return tests;
    }
    if let Some(&killer) = record.leads.first() {
        return vec![killer];
    }
    if !record.passed_cold.is_empty() || candidate.reach == Reach::Built {
        return tests;
    }
    let file_of = |test: &usize| facts.suite.tests[*test].file;
    let known =
        candidate.hint.iter().chain(facts.killers_near(mutant)).find(|it| tests.binary_search(it).is_ok());
    let density =
        |file: &[usize]| file.len() as f64 / (SECONDS_ALONE + facts.suite.seconds(file.iter().copied()));
    let files = tests.chunk_by(|a, b| file_of(a) == file_of(b));
    let file = known.or(files.max_by(|a, b| density(a).total_cmp(&density(b))).map(|it| &it[0])).map(file_of);
    tests.retain(|it| Some(file_of(it)) == file);
    tests
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_machine_does_not_cut_the_draws_of_a_quick_test() {
        let test =
            |seconds, computing_seconds| Test { seconds, computing_seconds, draws: true, ..Test::default() };
        let tests = vec![test(0.001, 0.001), test(0.06, 0.001), test(0.06, 0.06), test(5.0, 0.001)];
        let suite = Suite { tests, ..Suite::default() };
        assert_eq!([0, 1, 2, 3].map(|it| draws(&Facts::new(&suite, &[], &[]), it)), [20, 20, 3, 3]);
    }
}

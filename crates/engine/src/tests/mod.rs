//! Whatever a suite's hidden state, order or flakiness, the verdicts are those of the one rule.

mod program;
mod runner;

use std::collections::BTreeMap;
use std::sync::Mutex;

use model::{Judgement, Verdict};

use self::program::Program;
use self::runner::{Fake, Hazards};
use crate::{Finding, Killers, Reach, Scheduler, Start, Tests};

const SEEDS: u64 = 400;

/// The verdicts, and every job that was run for them.
fn judge(
    program: &Program,
    hazards: &Hazards,
    workers: usize,
    wanted: Killers,
) -> (BTreeMap<usize, Judgement>, Vec<crate::Job>) {
    let (mut suite, reach) = (program.suite(hazards.last_forkable_test), program.reach());
    suite.is_shared = hazards.test_that_leaves_a_row.is_some();
    if suite.is_shared {
        suite.points.retain(|it| it.next_test.is_none());
    }
    let mut candidates = program.candidates(&suite, &reach, wanted);
    let built = candidates
        .iter_mut()
        .flatten()
        .zip(&reach)
        .filter(|it| hazards.needs_builds && it.0.function % 2 == 0);
    for (it, tests) in built {
        (it.reach, it.loads_from, it.differs_from) = (Reach::Built, Start::NewProcess, Start::NewProcess);
        (it.is_reached, it.can_swap, it.reaching, it.differing) = (false, false, &[], Default::default());
        // A poor guess, which misses most killers.
        it.users = tests[..tests.len().min(1)].into();
    }
    let names = Vec::from_iter((0..suite.tests.len()).map(|test| test.to_string()));
    let (jobs, mut verdicts) = (Mutex::default(), BTreeMap::new());
    let mut runners = Vec::from_iter((0..workers).map(|_| Fake::new(program, &suite, hazards, &jobs)));
    let mut take = |finding| {
        if let Finding::Verdict(mutant, judgement) = finding {
            verdicts.insert(mutant, judgement);
        }
        Ok(())
    };
    let all = Vec::from_iter(0..candidates.len());
    Scheduler::new(&suite, &names, &candidates)
        .judge((&mut runners, workers.min(2)), &all, &mut take)
        .unwrap();
    assert_eq!(verdicts.len(), all.len());
    (verdicts, jobs.into_inner().unwrap())
}

fn follows_the_one_rule(workers: usize, hazards: impl Fn(&mut fastrand::Rng, &Program) -> Hazards) {
    let mut totals = [0; 2];
    for seed in 0..SEEDS {
        let mut chance = fastrand::Rng::with_seed(seed);
        let program = Program::random(&mut chance).with_fates(&mut chance);
        let hazards = hazards(&mut chance, &program);
        for (mutant, judgement) in judge(&program, &hazards, workers, Killers::First).0 {
            let (right, verdict) = (program.verdict(mutant), judgement.verdict);
            let is_missed = matches!(verdict, Verdict::Survived | Verdict::NotCovered)
                || (verdict == Verdict::Flaky && hazards.flaky_test.is_some());
            // What only the flaky test would show counts for nothing once that is found out.
            let mut others = program.killers(mutant).into_iter().chain(program.deaths(mutant));
            let is_excused = hazards.flaky_test.is_some() && others.all(|it| Some(it) == hazards.flaky_test);
            // A flaky test that ends the process is skipped, and the tests that need it can then show nothing.
            let is_skipped = program.deaths(mutant).into_iter().any(|it| Some(it) == hazards.flaky_test);
            let is_excused = is_excused || (is_skipped && verdict == Verdict::Flaky);
            assert!(
                right == Some(verdict) || (is_missed && (right.is_none() || is_excused)),
                "seed {seed}, mutant {mutant}, {hazards:?}: {judgement:?}, and not {right:?}"
            );
            totals[usize::from(is_missed)] += 1;
        }
    }
    assert!(totals.iter().all(|&it| it > SEEDS), "the programs should have both kinds: {totals:?}");
}

#[test]
fn state_that_passes_between_tests_changes_no_verdict() {
    follows_the_one_rule(1, |_, _| Hazards::default());
}

#[test]
fn several_workers_give_the_same_verdicts() {
    follows_the_one_rule(3, |_, _| Hazards::default());
}

#[test]
fn a_test_that_fails_every_third_time_kills_nothing() {
    follows_the_one_rule(1, |chance, it| Hazards {
        flaky_test: Some(chance.usize(..it.tests.len())),
        ..Hazards::default()
    });
}

#[test]
fn a_suite_that_cannot_be_forked_for_long_gets_the_same_verdicts() {
    follows_the_one_rule(1, |chance, it| Hazards {
        last_forkable_test: Some(chance.usize(..it.tests.len())),
        ..Hazards::default()
    });
}

#[test]
fn replays_decide_most_kills_where_nothing_can_be_forked() {
    let hazards = Hazards { last_forkable_test: Some(0), ..Hazards::default() };
    let (verdicts, jobs) = judge(&Program::checked(100), &hazards, 1, Killers::First);
    assert!(verdicts.values().all(|it| it.verdict == Verdict::Killed));
    assert_eq!(jobs.iter().filter(|it| matches!(it.start, Start::Replay(_))).count(), 99);
}

#[test]
fn a_test_that_fails_in_any_late_fork_is_not_taken_for_a_killer_or_for_flaky() {
    follows_the_one_rule(1, |chance, it| Hazards {
        test_with_a_thread: Some(chance.usize(..it.tests.len())),
        ..Hazards::default()
    });
}

#[test]
fn a_row_that_a_test_leaves_behind_kills_nothing() {
    follows_the_one_rule(1, |chance, it| Hazards {
        test_that_leaves_a_row: Some(chance.usize(..it.tests.len())),
        ..Hazards::default()
    });
}

#[test]
fn mutants_that_cannot_be_swapped_in_get_the_same_verdicts() {
    follows_the_one_rule(1, |_, _| Hazards { refuses_swaps: true, ..Hazards::default() });
}

#[test]
fn mutants_that_share_builds_get_the_same_verdicts() {
    follows_the_one_rule(2, |_, _| Hazards { needs_builds: true, ..Hazards::default() });
}

#[test]
fn any_hazards_together_change_no_verdict() {
    follows_the_one_rule(1, |chance, it| {
        let mut some_test = || (chance.u8(..3) == 0).then(|| chance.usize(..it.tests.len()));
        Hazards {
            flaky_test: some_test(),
            last_forkable_test: some_test(),
            test_with_a_thread: some_test(),
            refuses_swaps: some_test().is_some(),
            needs_builds: some_test().is_some(),
            test_that_leaves_a_row: some_test(),
        }
    });
}

#[test]
fn a_matrix_has_every_test_that_reaches_a_mutant_and_fails() {
    for seed in 0..SEEDS / 4 {
        let program = Program::random(&mut fastrand::Rng::with_seed(seed));
        for (mutant, judgement) in judge(&program, &Hazards::default(), 1, Killers::All).0 {
            let (reach, killers) = (&program.reach()[mutant], program.killers(mutant));
            let is_named = |test: &usize| judgement.killed_by.contains(&test.to_string());
            assert!(killers.iter().filter(|&&it| reach.contains(&(it as u32))).all(is_named), "seed {seed}");
            assert_eq!(
                killers.iter().filter(|it| is_named(it)).count(),
                judgement.killed_by.len(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn survivors_that_get_along_share_one_run_of_the_suite_and_those_that_need_builds_another() {
    for (needs_builds, runs) in [(false, 1), (true, 2)] {
        let hazards = Hazards { needs_builds, ..Hazards::default() };
        let (verdicts, jobs) = judge(&Program::unchecked(400), &hazards, 1, Killers::First);
        assert!(verdicts.values().all(|it| it.verdict == Verdict::Survived));
        assert_eq!(jobs.iter().filter(|it| it.tests == Tests::Rest).count(), runs);
    }
}

#[test]
fn a_failure_late_in_the_real_suite_is_shown_again_without_the_tests_before_it() {
    let (verdicts, jobs) = judge(&Program::checked_last(50), &Hazards::default(), 1, Killers::First);
    assert_eq!(verdicts[&0].killed_by, ["50"]);
    assert_eq!(jobs.iter().filter(|it| !matches!(it.tests, Tests::Only(_))).count(), 1);
}

#[test]
fn a_kill_costs_one_search_one_fork_and_one_control() {
    let (verdicts, jobs) = judge(&Program::checked(100), &Hazards::default(), 1, Killers::First);
    assert!(verdicts.values().all(|it| it.verdict == Verdict::Killed));
    assert_eq!(jobs.len(), 300);
}

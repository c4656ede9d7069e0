//! Whatever a suite's hidden state, order or flakiness, the verdicts are those of the one rule.

mod program;
mod runner;

use std::collections::BTreeMap;
use std::sync::Mutex;

use model::{Judgement, Verdict};

use self::program::Program;
use self::runner::{Fake, Hazards};
use crate::{Finding, Killers, NEW_PROCESS, Reach, Scheduler};

const SEEDS: u64 = 400;

/// The verdicts, and every job that was run for them.
fn judge(
    program: &Program,
    hazards: &Hazards,
    workers: usize,
    wanted: Killers,
) -> (BTreeMap<usize, Judgement>, Vec<crate::Job>) {
    let (mut suite, reach) = (program.suite(hazards.last_forkable_test), program.reach());
    suite.has_outside_state = hazards.test_that_leaves_a_row.is_some();
    if suite.has_outside_state {
        suite.points.retain(|it| it.next_test.is_none());
        suite.tests.iter_mut().for_each(|it| it.is_replayable = true);
    }
    let mut candidates = program.candidates(&suite, &reach, wanted);
    if hazards.build_seconds.is_some() {
        suite.tests.last_mut().unwrap().seconds += 9.0;
        for (it, tests) in candidates.iter_mut().flatten().zip(&reach).filter(|it| it.0.function % 2 == 0) {
            (it.reach, it.loads_from, it.is_reached) = (Reach::Everything, NEW_PROCESS, false);
            // A poor guess, which misses most killers.
            it.near_tests = Some(vec![&tests[..tests.len().min(1)]]);
        }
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
    Scheduler::new(&suite, &names, &candidates).judge(&mut runners, &all, &mut take).unwrap();
    assert_eq!(verdicts.len(), all.len());
    (verdicts, jobs.into_inner().unwrap())
}

fn follows_the_one_rule(workers: usize, hazards: impl Fn(&mut fastrand::Rng, &Program) -> Hazards) {
    let mut totals = [0; 2];
    for seed in 0..SEEDS {
        let mut chance = fastrand::Rng::with_seed(seed);
        let program = Program::random(&mut chance);
        let hazards = hazards(&mut chance, &program);
        for (mutant, judgement) in judge(&program, &hazards, workers, Killers::First).0 {
            let killers = program.killers(mutant);
            let is_killed = judgement.verdict == Verdict::Killed;
            // Where only the flaky test kills it, it may be found flaky first.
            let is_excused = !is_killed && killers == Vec::from_iter(hazards.flaky_test);
            assert!(
                is_killed != killers.is_empty() || is_excused,
                "seed {seed}, mutant {mutant}: {judgement:?}"
            );
            assert!(
                judgement.verdict != Verdict::Skipped
                    && (judgement.verdict != Verdict::Flaky || hazards.flaky_test.is_some())
            );
            totals[usize::from(is_killed)] += 1;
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
fn visits_decide_most_kills_where_nothing_can_be_forked() {
    let hazards = Hazards { last_forkable_test: Some(0), ..Hazards::default() };
    let (verdicts, jobs) = judge(&Program::checked(100), &hazards, 1, Killers::First);
    assert!(verdicts.values().all(|it| it.verdict == Verdict::Killed));
    assert_eq!(jobs.iter().filter(|it| it.purpose == "replaying visits").count(), 99);
}

#[test]
fn a_test_that_fails_in_any_late_fork_is_not_taken_for_a_killer_or_for_flaky() {
    follows_the_one_rule(1, |chance, it| Hazards {
        test_with_a_thread: Some(chance.usize(..it.tests.len())),
        ..Hazards::default()
    });
}

#[test]
fn a_row_that_a_visit_leaves_behind_kills_nothing() {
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
fn a_matrix_has_every_test_that_fails() {
    for seed in 0..SEEDS / 4 {
        let program = Program::random(&mut fastrand::Rng::with_seed(seed));
        for (mutant, judgement) in judge(&program, &Hazards::default(), 1, Killers::All).0 {
            assert_eq!(
                judgement.killed_by,
                Vec::from_iter(program.killers(mutant).iter().map(usize::to_string)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn survivors_share_about_twice_the_root_of_their_number_of_runs() {
    let (verdicts, jobs) = judge(&Program::unchecked(400), &Hazards::default(), 1, Killers::First);
    assert!(verdicts.values().all(|it| it.verdict == Verdict::Survived));
    let whole_runs = jobs.iter().filter(|it| it.tests == crate::Tests::Rest && !it.may_swap).count();
    assert!((2..=44).contains(&whole_runs), "{whole_runs}");
}

#[test]
fn mutants_that_share_builds_get_the_same_verdicts() {
    follows_the_one_rule(2, |_, _| Hazards { build_seconds: Some(0.1), ..Hazards::default() });
}

#[test]
fn survivors_that_need_builds_share_runs_unless_a_build_costs_more() {
    for (build_seconds, expected) in [(0.1, 2..=22), (60.0, 100..=100)] {
        let hazards = Hazards { build_seconds: Some(build_seconds), ..Hazards::default() };
        let (verdicts, jobs) = judge(&Program::unchecked(200), &hazards, 1, Killers::First);
        assert!(verdicts.values().all(|it| it.verdict == Verdict::Survived));
        let whole_runs = jobs.iter().filter(|it| it.tests == crate::Tests::Rest);
        let count = whole_runs.filter(|it| it.mutants.iter().any(|mutant| mutant % 2 == 0)).count();
        assert!(expected.contains(&count), "{count}");
    }
}

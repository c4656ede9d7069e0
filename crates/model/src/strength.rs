//! How strong each test is, from a run in which every test faced every mutant that it reaches.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use serde::Serialize;

use crate::{Run, TestStatus, Verdict};

#[derive(Debug, Serialize)]
pub struct TestStrength {
    pub id: String,
    pub status: TestStatus,
    pub kills: usize,
    pub unique_kills: usize,
    /// Kills in which one of its own checks failed, and not the code under test.
    pub kills_by_checks: usize,
    /// The ids of the mutants that it ran, and passed.
    pub missed: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Strength {
    pub schema: u32,
    pub tests: Vec<TestStrength>,
    /// Whether only part of the project was mutated, so that any test may be a good test of the rest.
    pub is_partial: bool,
    /// The tests that run none of that part. They are in no other list.
    pub unrelated: Vec<String>,
    pub kill_nothing: Vec<String>,
    /// Those above, and those that kill only when the code itself raises, crashes or hangs.
    pub weak: Vec<String>,
    /// Tests that kill something, and can all go at once with no kill lost.
    pub redundant: Vec<String>,
    /// A small set of tests that keeps every kill; no test of it can go.
    pub minimal_set: Vec<String>,
}

impl Strength {
    pub fn of(run: &Run) -> Self {
        let places: HashMap<&String, usize> = run.tests.iter().map(|test| &test.id).zip(0..).collect();
        let known = |ids: &[String]| -> BTreeSet<usize> {
            ids.iter().filter_map(|id| places.get(id).copied()).collect()
        };
        let blank = |test: &crate::Test| TestStrength {
            id: test.id.clone(),
            status: test.status,
            kills: 0,
            unique_kills: 0,
            kills_by_checks: 0,
            missed: Vec::new(),
        };
        let mut tests: Vec<TestStrength> = run.tests.iter().map(blank).collect();
        let mut kills = vec![Vec::new(); tests.len()];
        for (index, mutant) in run.mutants.iter().enumerate() {
            let Some(judgement) = &mutant.judgement else { continue };
            let killers = known(&judgement.killed_by);
            for &test in &killers {
                kills[test].push(index);
                tests[test].kills += 1;
                tests[test].unique_kills += usize::from(killers.len() == 1);
            }
            known(&judgement.checked_by).into_iter().for_each(|test| tests[test].kills_by_checks += 1);
            // A mutant that breaks the import never faced a test.
            if !killers.is_empty() || matches!(judgement.verdict, Verdict::Survived | Verdict::Flaky) {
                let passed = mutant.insight.reached_by.iter().filter(|test| !killers.contains(test));
                passed.for_each(|&test| tests[test].missed.push(mutant.id.clone()));
            }
        }
        let kept = small_cover(&kills, run.mutants.len(), |test| tests[test].kills_by_checks);
        let ids = |is: &dyn Fn(usize, &TestStrength) -> bool| -> Vec<String> {
            let sound = tests.iter().enumerate().filter(|(_, it)| it.status == TestStatus::Passed);
            sound.filter(|(test, it)| is(*test, it)).map(|(_, it)| it.id.clone()).collect()
        };
        let is_partial = run.invocation.is_partial_matrix || run.invocation.since.is_some();
        let is_unrelated = |it: &TestStrength| is_partial && it.kills == 0 && it.missed.is_empty();
        Self {
            schema: crate::SCHEMA,
            is_partial,
            unrelated: ids(&|_, it| is_unrelated(it)),
            kill_nothing: ids(&|_, it| it.kills == 0 && !is_unrelated(it)),
            weak: ids(&|_, it| it.kills_by_checks == 0 && !is_unrelated(it)),
            redundant: ids(&|test, it| it.kills > 0 && !kept.contains(&test)),
            minimal_set: ids(&|test, _| kept.contains(&test)),
            tests,
        }
    }
}

/// Greedy, and then without each set that the others cover. `merit` breaks ties.
fn small_cover(sets: &[Vec<usize>], items: usize, merit: impl Fn(usize) -> usize) -> BTreeSet<usize> {
    let mut times_covered = vec![0_usize; items];
    let mut queue: BinaryHeap<_> =
        (0..sets.len()).map(|set| (sets[set].len(), merit(set), Reverse(set))).collect();
    let mut chosen = Vec::new();
    while let Some((promised @ 1.., merit, Reverse(set))) = queue.pop() {
        let gain = sets[set].iter().filter(|&&item| times_covered[item] == 0).count();
        if gain < promised {
            queue.push((gain, merit, Reverse(set)));
        } else {
            sets[set].iter().for_each(|&item| times_covered[item] += 1);
            chosen.push(set);
        }
    }
    chosen.retain(|&set| {
        let is_needed = sets[set].iter().any(|&item| times_covered[item] == 1);
        sets[set].iter().for_each(|&item| times_covered[item] -= usize::from(!is_needed));
        is_needed
    });
    chosen.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cover_keeps_every_item_and_needs_each_of_its_sets() {
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let sets: Vec<Vec<usize>> =
                (0..8).map(|_| (0..12).filter(|_| chance.u8(..4) == 0).collect()).collect();
            let union =
                |chosen: &BTreeSet<usize>| BTreeSet::from_iter(chosen.iter().flat_map(|&set| &sets[set]));
            let cover = small_cover(&sets, 12, |_| 0);
            assert_eq!(union(&cover), union(&(0..8).collect()));
            assert!(cover.iter().all(|&set| union(&(&cover - &BTreeSet::from([set]))) != union(&cover)));
        }
    }
}

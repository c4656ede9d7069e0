//! What the lanes have learned about the tests so far.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::plan::{Job, Route, Scope};
use crate::trace::Suite;
use crate::worker::Failure;

/// A hunt tries tests until they add up to this long, or to this share of all that reach the mutant.
const HUNT_SECONDS: f64 = 0.02;
const HUNT_SHARE: f64 = 0.1;

#[derive(Default)]
pub(super) struct Learned {
    /// Tests that fail by chance. They kill nothing.
    pub distrusted: BTreeSet<usize>,
    /// Tests that have failed in a hunt for some reason other than the mutant.
    pub misleading: HashSet<usize>,
    /// For some tests run some way with no mutant: how often they have passed, or how they always fail.
    pub controls: HashMap<(Route, Scope), Result<usize, Failure>>,
    /// By file and function, and by file alone: each killer, with the number of the last kill it made.
    killers: HashMap<(String, Option<String>), HashMap<usize, usize>>,
    kills: usize,
}

pub(crate) struct Record(Mutex<Learned>);

impl Record {
    pub fn new(suite: &Suite) -> Self {
        Self(Mutex::new(Learned { distrusted: suite.flaky.clone(), ..Learned::default() }))
    }

    pub(super) fn learned(&self) -> MutexGuard<'_, Learned> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn distrusted(&self) -> Vec<usize> {
        self.learned().distrusted.iter().copied().collect()
    }

    pub(super) fn distrust(&self, test: usize) {
        self.learned().distrusted.insert(test);
    }

    pub(super) fn note_kill(&self, job: &Job, test: usize) {
        let mut learned = self.learned();
        learned.kills += 1;
        let number = learned.kills;
        for function in [job.function.map(String::from), None] {
            learned.killers.entry((job.file.into(), function)).or_default().insert(test, number);
        }
    }

    /// The tests to try first: those that killed a neighbour, latest first, and then the quickest, with one
    /// case of each parametrized test before a second of any.
    pub(super) fn likely_killers(&self, job: &Job, tests: &[usize], suite: &Suite) -> Vec<usize> {
        let learned = self.learned();
        let of = |function: Option<&str>| learned.killers.get(&(job.file.into(), function.map(String::from)));
        let (near, far) = (of(job.function), of(None));
        let usable = |test: &usize| !learned.distrusted.contains(test) && !learned.misleading.contains(test);
        let mut ranked: Vec<usize> = tests.iter().copied().filter(usable).collect();
        ranked.sort_by_cached_key(|test| {
            let last_kill = |killers: Option<&HashMap<usize, usize>>| {
                std::cmp::Reverse(killers.and_then(|it| it.get(test).copied()))
            };
            let traced = &suite.tests[*test];
            (
                traced.is_opaque,
                last_kill(near),
                last_kill(far),
                traced.collected.key.1,
                (traced.report.seconds * 1e4) as u64,
            )
        });
        let seconds = |test: &usize| suite.tests[*test].report.seconds;
        let mut left = HUNT_SECONDS.max(HUNT_SHARE * ranked.iter().map(seconds).sum::<f64>());
        let fits = |test: &usize| {
            let had_time = left > 0.0;
            left -= seconds(test);
            had_time
        };
        ranked.into_iter().take_while(fits).collect()
    }
}

//! What the lanes have learned about the tests so far.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::chance::MOST_RUNS;
use crate::plan::{Job, Planner, Route, Scope};
use crate::trace::Suite;
use crate::worker::Failure;

/// A hunt tries tests until they add up to this long, or to this share of all that reach the mutant.
const HUNT_SECONDS: f64 = 0.02;
const HUNT_SHARE: f64 = 0.1;
/// Below this, differences in the trace's times are noise.
const LEAST_TEST_SECONDS: f64 = 0.0005;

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

    pub fn distrust(&self, test: usize) {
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

    /// The tests to try first: those with the best chance for their time. Having just killed a neighbour is
    /// the best sign, and a later case of a parametrized test the worst.
    pub(super) fn likely_killers(&self, job: &Job, tests: &[usize], planner: &Planner) -> Vec<usize> {
        let (learned, suite) = (self.learned(), planner.suite);
        let of = |function: Option<&str>| learned.killers.get(&(job.file.into(), function.map(String::from)));
        let (near, far) = (of(job.function), of(None));
        let usable = |test: &usize| !learned.distrusted.contains(test) && !learned.misleading.contains(test);
        let mut ranked: Vec<usize> = tests.iter().copied().filter(usable).collect();
        ranked.sort_by_cached_key(|test| {
            let traced = &suite.tests[*test];
            let recency = |killers: Option<&HashMap<usize, usize>>| {
                killers
                    .and_then(|it| it.get(test))
                    .map_or(0.0, |kill| 1.0 / (1.0 + ((learned.kills - kill) as f64).sqrt()))
            };
            let stranger = if traced.is_opaque { 0.001 } else { 0.02 / (1 + traced.collected.key.1) as f64 };
            let chance = stranger + recency(near) + 0.3 * recency(far);
            let runs = if planner.may_draw(*test) { MOST_RUNS as f64 } else { 1.0 };
            let hunting = runs * (traced.report.seconds + LEAST_TEST_SECONDS) / chance;
            (1e6 * (hunting + planner.context_seconds(*test))) as u64
        });
        let seconds = |test: &usize| suite.tests[*test].report.seconds;
        let mut left = HUNT_SECONDS.max(HUNT_SHARE * ranked.iter().map(seconds).sum::<f64>());
        let fits = |(place, test): &(usize, usize)| {
            left -= seconds(test);
            *place == 0 || left > 0.0
        };
        ranked.into_iter().enumerate().take_while(fits).map(|(_, test)| test).collect()
    }
}

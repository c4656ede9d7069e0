//! A rough forecast of a run, from what a part of the suite has reached.

use std::fmt;

use runner::Trace;
use serde::Serialize;

/// A fork, a swap and the confirmation of a kill.
const SECONDS_PER_MUTANT: f64 = 0.03;
/// Most mutants fall to one of their first tests. The others face all that reach them.
const TESTS_TO_A_KILL: f64 = 3.0;
const SHARE_SURVIVING: f64 = 0.2;
/// Survivors then face the whole suite, about this many at once.
const PACK_SIZE: f64 = 20.0;
/// How far the true cost may be from the forecast, either way.
const SPREAD: f64 = 3.0;

#[derive(Debug, Serialize)]
pub(super) struct Cost {
    /// Of Python alone.
    mutants: usize,
    suite_seconds: f64,
    /// For one worker.
    low_seconds: f64,
    high_seconds: f64,
}

impl Cost {
    /// `reached` has, for each mutant, the slot that its code sets.
    pub fn of_tests(trace: &Trace, reached: &[Option<u32>]) -> Self {
        let tried = Vec::from_iter(trace.tests.iter().filter(|it| it.seconds > 0.0));
        let scale = trace.tests.len() as f64 / tried.len().max(1) as f64;
        let start = trace.suite().start_seconds;
        let suite = start + tried.iter().map(|it| it.seconds * scale + it.fixture_seconds).sum::<f64>();
        let cost = |slot: u32| {
            let own: f64 = trace.setters_of(slot).map(|test| trace.tests[test].seconds).sum();
            let to_a_kill = own.min(TESTS_TO_A_KILL * own / trace.setters(slot).len().max(1) as f64);
            let loading = if trace.was_set_before_tests(slot) { start / 2.0 } else { 0.0 };
            SECONDS_PER_MUTANT + loading + to_a_kill + SHARE_SURVIVING * (own * scale + suite / PACK_SIZE)
        };
        let (at_import, later): (Vec<u32>, Vec<u32>) = reached
            .iter()
            .flatten()
            .filter(|&&it| trace.was_set(it))
            .partition(|&&it| trace.was_set_before_tests(it));
        // The tests that were not tried are taken to reach the rest of the code, as the first ones reach theirs.
        let to_come = (reached.len() - at_import.len()) as f64 / later.len().max(1) as f64;
        let total = |slots: Vec<u32>| slots.into_iter().map(cost).sum::<f64>();
        Self::around(reached.len(), suite, 3.0 * suite + total(at_import) + total(later) * to_come.min(scale))
    }

    pub fn of_a_command(mutants: usize, seconds: f64) -> Self {
        Self::around(mutants, seconds, (mutants + 2) as f64 * seconds)
    }

    fn around(mutants: usize, suite_seconds: f64, seconds: f64) -> Self {
        Self { mutants, suite_seconds, low_seconds: seconds / SPREAD, high_seconds: seconds * SPREAD }
    }
}

fn in_words(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{} s", seconds.ceil()),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.0} h", seconds / 3600.0),
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [suite, low, high] = [self.suite_seconds, self.low_seconds, self.high_seconds].map(in_words);
        write!(
            out,
            "roughly {low} to {high} on one core, for {} Python mutants and a suite of {suite}",
            self.mutants
        )
    }
}

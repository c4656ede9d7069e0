//! Adds up where the time goes, for `--timings`.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use model::{Activity, How, Timings};

use crate::judge::{Outcome, Trial};
use crate::plan::{Route, Scope};
use crate::trace::Suite;

#[derive(Default)]
struct Totals {
    activities: HashMap<(&'static str, Option<Route>), (usize, f64)>,
    runs_by_test: HashMap<usize, usize>,
    /// For each scope that does not list its tests, and the test at which it stopped.
    wide_runs: HashMap<(Scope, usize), usize>,
}

#[derive(Default)]
pub(crate) struct Clock(Mutex<Totals>);

impl Clock {
    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, name: &'static str, route: Option<Route>, began: Instant) {
        let mut totals = self.totals();
        let (times, seconds) = totals.activities.entry((name, route)).or_default();
        *times += 1;
        *seconds += began.elapsed().as_secs_f64();
    }

    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.note(name, None, began);
        result
    }

    pub fn note_trial(&self, trial: &Trial, outcome: &Outcome, began: Instant) {
        let failure = if let Outcome::Failed(failure) = outcome { Some(failure) } else { None };
        let has_hung = failure.is_some_and(|it| it.how == How::Timeout);
        self.note(if has_hung { "waiting out hangs" } else { trial.purpose }, Some(trial.route), began);
        let mut totals = self.totals();
        match (trial.scope, failure.map(|it| it.test)) {
            (_, Some(None)) => {}
            (Scope::Tests(tests), last) => {
                let end =
                    tests.iter().position(|&test| Some(Some(test)) == last).map_or(tests.len(), |at| at + 1);
                tests[..end].iter().for_each(|&test| *totals.runs_by_test.entry(test).or_default() += 1);
            }
            (wide, last) => {
                *totals.wide_runs.entry((wide.clone(), last.flatten().unwrap_or(usize::MAX))).or_default() +=
                    1
            }
        }
    }

    pub fn timings(&self, suite: &Suite) -> Timings {
        let totals = self.totals();
        let activities = totals.activities.iter().map(|(&(name, route), &(times, seconds))| {
            let route = route.map(|it| format!(" ({it:?})").to_lowercase()).unwrap_or_default();
            Activity { name: format!("{name}{route}"), times, seconds }
        });
        let tests = suite.tests.iter().enumerate().map(|(index, test)| {
            let has_it = |scope: &Scope| !matches!(scope, Scope::Files(files) if !files.contains(&test.collected.file));
            let wide = totals.wide_runs.iter().filter(|((scope, last), _)| index <= *last && has_it(scope));
            let times = totals.runs_by_test.get(&index).unwrap_or(&0) + wide.map(|(_, runs)| runs).sum::<usize>();
            Activity { name: test.collected.id.clone(), times, seconds: times as f64 * test.report.seconds }
        });
        let writers = suite.tests.iter().filter(|test| !test.report.wrote.is_empty());
        let writers = writers.map(|test| (test.collected.id.clone(), test.report.wrote.clone())).collect();
        let mut timings = Timings { activities: activities.collect(), tests: tests.collect(), writers };
        for list in [&mut timings.activities, &mut timings.tests] {
            list.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        }
        timings
    }
}

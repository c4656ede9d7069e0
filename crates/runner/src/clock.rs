//! Adds up where the time goes, for `--timings`.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use engine::{Job, Outcome, Tests, TimeLimit};
use model::{Activity, How, Timings};

use crate::Trace;

#[derive(Default)]
struct Totals {
    activities: HashMap<&'static str, (usize, f64)>,
    /// At each test, how many more runs have it than have the test before.
    steps: HashMap<usize, isize>,
}

#[derive(Default)]
pub struct Clock(Mutex<Totals>);

impl Clock {
    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, name: &'static str, began: Instant) {
        let mut totals = self.totals();
        let (times, seconds) = totals.activities.entry(name).or_default();
        *times += 1;
        *seconds += began.elapsed().as_secs_f64();
    }

    pub fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.note(name, began);
        result
    }

    pub(crate) fn note_job(&self, job: &Job, outcome: &Outcome, first: Option<usize>, began: Instant) {
        let Outcome::Ran(ran) = outcome else { return };
        let failure = ran.failures.last();
        self.note(
            if failure.is_some_and(|it| it.how == How::Timeout) && job.time_limit == TimeLimit::Full {
                "waiting out hangs"
            } else {
                job.purpose
            },
            began,
        );
        let failed_in =
            failure.and_then(|it| if it.how == How::Import { Some(0) } else { Some(it.test? + 1) });
        let end = failed_in.unwrap_or(usize::MAX);
        let stretches = match &job.tests {
            Tests::Only(tests) => {
                let run = tests.iter().position(|&it| it + 1 == end).map_or(tests.len(), |it| it + 1);
                Vec::from_iter(tests[..run].iter().filter(|_| end > 0).map(|&it| (it, it + 1)))
            }
            Tests::Through(last) => vec![(first.unwrap_or(0), end.min(last + 1))],
            Tests::Rest => vec![(first.unwrap_or(0), end)],
        };
        let steps = &mut self.totals().steps;
        for (start, end) in stretches.into_iter().filter(|(start, end)| start < end) {
            *steps.entry(start).or_default() += 1;
            *steps.entry(end).or_default() -= 1;
        }
    }

    pub fn timings(&self, trace: &Trace) -> Timings {
        let (totals, mut runs) = (self.totals(), 0);
        let activities = totals.activities.iter().map(|(&name, &(times, seconds))| Activity {
            name: name.into(),
            times,
            seconds,
        });
        let tests = trace.tests.iter().enumerate().map(|(index, test)| {
            runs += totals.steps.get(&index).unwrap_or(&0);
            Activity { name: test.id.clone(), times: runs as usize, seconds: runs as f64 * test.seconds }
        });
        let mut timings = Timings { activities: activities.collect(), tests: tests.collect() };
        for list in [&mut timings.activities, &mut timings.tests] {
            list.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        }
        timings
    }
}

//! How long the rest of a run will take, from what its jobs have taken so far.

use crate::job::{Job, Tests};
use crate::start::Start;
use crate::suite::Suite;

/// A search that finds a killer leads to a check of its history, its confirmation, and a share of a control.
const FORKS_FOR_EACH_SEARCH: f64 = 2.0;
/// A job that waits leads to this many, with itself.
const JOBS_FOR_EACH_TASK: f64 = 1.7;
/// Suspects that are still to be found need about this many packs.
const USUAL_PACKS: usize = 4;

#[derive(Clone, Copy)]
enum Kind {
    Search,
    Fork,
    Loading,
    WholeSuite,
}

pub(crate) struct Outlook<'a> {
    suite: &'a Suite,
    /// For each kind of job, the seconds and the count. Each starts with one guess.
    taken: [(f64, f64); 4],
}

impl<'a> Outlook<'a> {
    pub fn new(suite: &'a Suite) -> Self {
        let whole = suite.whole_seconds();
        let test = (whole - suite.start_seconds) / suite.tests.len().max(1) as f64;
        Self { suite, taken: [4.0 * test, 0.01 + test, suite.start_seconds / 2.0, whole].map(|it| (it, 1.0)) }
    }

    fn kind(&self, start: Start) -> Kind {
        match start {
            Start::Kept => Kind::Search,
            Start::Fork(point) if self.suite.points[point].next_test.is_some() => Kind::Fork,
            Start::Replay(_) => Kind::Fork,
            _ => Kind::Loading,
        }
    }

    pub fn note(&mut self, job: &Job, seconds: f64) {
        let kind = if job.tests == Tests::Rest { Kind::WholeSuite } else { self.kind(job.start) };
        let (sum, count) = &mut self.taken[kind as usize];
        (*sum, *count) = (*sum + seconds, *count + 1.0);
    }

    fn mean(&self, kind: Kind) -> f64 {
        let (sum, count) = self.taken[kind as usize];
        sum / count
    }

    /// In all workers together. `waiting` are the tasks at each start, and `packs` those that the suspects make.
    pub fn seconds_left(&self, waiting: impl Iterator<Item = (Start, usize)>, packs: usize) -> f64 {
        let (mut seconds, mut packs) = (0.0, packs);
        for (start, tasks) in waiting {
            let each = match self.kind(start) {
                Kind::Search => {
                    packs = packs.max(USUAL_PACKS.min(tasks / 10));
                    self.mean(Kind::Search) + FORKS_FOR_EACH_SEARCH * self.mean(Kind::Fork)
                }
                kind => JOBS_FOR_EACH_TASK * self.mean(kind),
            };
            seconds += each * tasks as f64;
        }
        seconds + packs as f64 * self.mean(Kind::WholeSuite)
    }
}

//! A thread for each runner. It runs the jobs that it is sent, and decides nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};

use model::{Error, Result};

use crate::job::{Job, Outcome, Runner};

pub(crate) struct Workers {
    jobs: Vec<Sender<Job>>,
    outcomes: Receiver<(usize, Job, Result<Outcome>)>,
}

impl Workers {
    /// Once `work` has ended, the jobs that are under way are waited for.
    pub fn with<R: Runner, T>(runners: &mut [R], work: impl FnOnce(&Self) -> T) -> T {
        let (report, outcomes) = mpsc::channel();
        std::thread::scope(|scope| {
            let start = |(number, runner): (usize, _)| {
                let ((sender, jobs), report, runner): (_, _, &mut R) =
                    (mpsc::channel::<Job>(), report.clone(), runner);
                scope.spawn(move || {
                    jobs.into_iter().try_for_each(|job| {
                        let outcome = catch_unwind(AssertUnwindSafe(|| runner.run(&job)));
                        report.send((number, job, outcome.map_err(Error::from).flatten())).ok()
                    })
                });
                sender
            };
            work(&Self { jobs: runners.iter_mut().enumerate().map(start).collect(), outcomes })
        })
    }

    pub fn send(&self, worker: usize, job: Job) {
        let _ = self.jobs[worker].send(job);
    }

    pub fn receive(&self) -> Result<(usize, Job, Outcome)> {
        let (worker, job, outcome) =
            self.outcomes.recv().map_err(|_| Error::Internal("no worker is left".into()))?;
        Ok((worker, job, outcome?))
    }
}

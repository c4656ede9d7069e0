//! How many copies of the suite run at once, and what they leave outside themselves.

use engine::{Job, Outcome, Runner as _};
use model::{Error, Result};
use runner::LazyRunner;

use crate::session::Session;

/// A worker takes a moment to set up, so each must have this many mutants to judge.
const LEAST_MUTANTS_PER_WORKER: usize = 4;
/// The others work only while one waits for a process that sleeps.
const WORKERS_PER_CORE: usize = 4;

impl Session<'_> {
    /// The first thing that two copies of the suite would both use.
    fn shared(&self) -> Option<String> {
        self.context.trace.outside.as_ref().and_then(|_| self.context.origin.shared().into_iter().next())
    }

    /// Gives how many of them may compute at once.
    pub(crate) fn open_workers(&mut self, mutants: usize) -> Result<usize> {
        let most = if self.shared().is_some() {
            1
        } else {
            self.context.layout.copies_that_fit(self.context.origin) + 1
        };
        let cores = self.context.settings.job_count().min(mutants / LEAST_MUTANTS_PER_WORKER).clamp(1, most);
        let count = (cores * WORKERS_PER_CORE).min(most);
        self.runners.truncate(if self.shared().is_some() { 1 } else { usize::MAX });
        for number in self.runners.len()..count {
            self.runners.push(LazyRunner::new(
                self.context,
                &number.to_string(),
                None,
                self.trailer.clone(),
            )?);
        }
        Ok(cores)
    }

    /// Why no more than one worker ran, if that was the suite's doing.
    pub(crate) fn explain_working_alone(&self) -> Option<String> {
        let shared = self.shared()?;
        Some(format!(
            "Mutants were judged one at a time, since the suite uses {shared}, which is outside its copy."
        ))
    }

    /// Workers that were stopped in the middle of a job still hold its mutant.
    pub(crate) fn abandon_workers(&mut self) {
        self.runners.clear();
        self.trailer = None;
    }

    /// Says so if the suite, which has state outside its copy, no longer passes. One run may mend it for the next.
    pub(crate) fn check_outside_state(&mut self) -> Result<Option<String>> {
        let Some(shared) = self.shared() else { return Ok(None) };
        self.open_workers(1)?;
        let job = Job { ignored: self.scheduler.flaky_tests(), ..Job::whole_suite() };
        for runner in &mut self.runners {
            let mut fails = || {
                Ok::<_, Error>(match runner.run(&job)? {
                    Outcome::Ran(ran) if ran.failures.is_empty() => None,
                    Outcome::Ran(ran) => Some(ran.failures.into_iter().find_map(|it| it.id)),
                    _ => Some(None),
                })
            };
            if fails()?.is_some()
                && let Some(test) = fails()?
            {
                return Ok(Some(format!(
                    "{} no longer passes with no mutant: one has left something behind in {shared}. Put that right.",
                    test.as_deref().unwrap_or("The suite")
                )));
            }
        }
        Ok(None)
    }
}

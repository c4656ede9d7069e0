//! How many copies of the suite run at once, and what they leave outside themselves.

use engine::{Job, Outcome, Runner as _};
use model::{Error, Result};
use runner::Runner;

use crate::session::Session;

/// A worker takes a moment to set up, so each must have this many mutants to judge.
const LEAST_MUTANTS_PER_WORKER: usize = 4;

impl Session<'_> {
    /// The first thing that two copies of the suite would both use.
    fn shared(&self) -> Option<String> {
        self.context.trace.outside.as_ref().and_then(|_| self.context.origin.shared().into_iter().next())
    }

    pub(crate) fn open_workers(&mut self, mutants: usize) -> Result<()> {
        if self.shared().is_some() {
            self.runners.truncate(1);
            return self.open(1);
        }
        self.open(self.context.settings.job_count().min(mutants / LEAST_MUTANTS_PER_WORKER).max(1))
    }

    fn open(&mut self, count: usize) -> Result<()> {
        for number in self.runners.len()..count {
            match Runner::new(self.context, &number.to_string(), None) {
                // The disk has room for fewer copies.
                Err(Error::CannotJudge(_)) if number > 0 => break,
                runner => self.runners.push(runner?),
            }
        }
        Ok(())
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
    }

    /// Says so if the suite, which has state outside its copy, no longer passes. One run may mend it for the next.
    pub(crate) fn check_outside_state(&mut self) -> Result<Option<String>> {
        let Some(shared) = self.shared() else { return Ok(None) };
        self.open(1)?;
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

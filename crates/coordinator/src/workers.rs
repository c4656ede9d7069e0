//! How many copies of the suite run at once, and what they leave outside themselves.

use std::collections::HashSet;

use engine::{Job, Outcome, Runner as _};
use model::{Context, Result};
use runner::Runner;
use system::fence::{Entry, Journal};

use crate::session::Session;

/// A worker takes a moment to set up, so each must have this many mutants to judge.
const LEAST_MUTANTS_PER_WORKER: usize = 4;
/// The trial takes about four runs of the suite, which fewer mutants would not win back.
const LEAST_MUTANTS_FOR_A_TRIAL: usize = 24;

/// What is known of running a suite that has state outside its copy beside itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Company {
    Untried,
    /// Each of so many of pytest-xdist's workers has its own part of that state.
    KeptApart(usize),
    Alone(&'static str),
}

impl Session<'_> {
    pub(crate) fn open_workers(&mut self, mutants: usize) -> Result<()> {
        let (trace, jobs) = (self.context.trace, self.context.settings.job_count());
        // Another name than those that the user's command gives could mean a database that is not for tests.
        let named = jobs.min(trace.xdist_workers);
        if trace.shares.is_some()
            && self.company == Company::Untried
            && named > 1
            && mutants >= LEAST_MUTANTS_FOR_A_TRIAL
        {
            self.company = self.try_company(named)?;
        }
        match self.company {
            Company::KeptApart(count) => self.open(count),
            _ if trace.shares.is_some() => {
                self.runners.truncate(1);
                self.open(1)
            }
            _ => self.open(jobs.min(mutants / LEAST_MUTANTS_PER_WORKER).max(1)),
        }
    }

    fn open(&mut self, count: usize) -> Result<()> {
        for number in self.runners.len()..count {
            let mut runner = Runner::new(self.context, &number.to_string(), None)?;
            runner.stand_in_for(if matches!(self.company, Company::KeptApart(_)) { number } else { 0 });
            self.runners.push(runner);
        }
        Ok(())
    }

    /// Copies that pass side by side may only have been lucky. So they must also be seen to disturb each other
    /// under one name: then the name is what divides the one thing that they share.
    fn try_company(&mut self, count: usize) -> Result<Company> {
        let entries = Journal::open(&self.context.origin.journal).cannot("read in .mutascope")?.news();
        let shared =
            entries.iter().filter_map(|it| if let Entry::Shares(thing) = it { Some(thing) } else { None });
        if HashSet::<_>::from_iter(shared).len() > 1 {
            return Ok(Company::Alone(
                "It uses more such things, and no trial can tell which its workers share.",
            ));
        }
        self.open(count)?;
        if !self.scheduler.is_disturbed(&mut self.runners)? {
            return Ok(Company::Alone(
                "No trial showed that each of pytest-xdist's workers has its own part of it.",
            ));
        }
        self.runners.iter_mut().enumerate().for_each(|(number, runner)| runner.stand_in_for(number));
        if self.scheduler.is_disturbed(&mut self.runners)?
            || !self.scheduler.pass_together(&mut self.runners)?
        {
            return Ok(Company::Alone("Two copies of the suite disturbed each other in a trial."));
        }
        Ok(Company::KeptApart(count))
    }

    /// Why no more than one worker ran, if that was the suite's doing.
    pub(crate) fn explain_working_alone(&self) -> Option<String> {
        let (trace, shared) = (self.context.trace, self.context.trace.shares.as_ref()?);
        let more = match self.company {
            Company::KeptApart(_) => return None,
            Company::Alone(reason) => reason,
            Company::Untried
                if trace.xdist_workers > 1 || !matches!(trace.launch, project::Launch::Pytest(..)) =>
            {
                ""
            }
            Company::Untried => {
                "If each of pytest-xdist's workers gets its own part of that, add `-- -n auto`."
            }
        };
        let note = format!(
            "Mutants were judged one at a time, since the suite uses {shared}, which is outside its copy. {more}"
        );
        Some(note.trim_end().into())
    }

    /// Workers that were stopped in the middle of a job still hold its mutant.
    pub(crate) fn abandon_workers(&mut self) {
        self.runners.clear();
    }

    /// Says so if the suite, which has state outside its copy, no longer passes. One run may mend it for the next.
    pub(crate) fn check_outside_state(&mut self) -> Result<Option<String>> {
        let Some(shared) = &self.context.trace.shares else { return Ok(None) };
        self.open(if let Company::KeptApart(count) = self.company { count } else { 1 })?;
        let job = Job { ignored: self.scheduler.flaky_tests(), ..Job::whole_suite() };
        for runner in &mut self.runners {
            let mut fails = || {
                Ok::<_, model::Error>(match runner.run(&job)? {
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

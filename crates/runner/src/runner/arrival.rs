//! Has a host wait where a job is to start.

use engine::{Failure, Job, Outcome, Start};
use model::Result;
use system::fence::Mode;
use workspace::Workspace;

use super::Runner;
use crate::host::{History, Host};

/// The fence learns from the unmutated suite again at most this often.
const MOST_LESSONS: usize = 2;
/// After this many, forks are taken to be what fails the suite.
const MOST_FAILED_BRANCHES: usize = 3;

/// A second try leaves out the libraries that the first could not import.
const MOST_PRELOADINGS: usize = 2;

impl Runner<'_> {
    /// Brings the host to the job's start, or gives the outcome that stands for the job's.
    pub(super) fn arrive(&mut self, job: &Job) -> Result<Option<Outcome>> {
        let trace = self.context.trace;
        let first = trace.trunks(job.start, None).first().copied().filter(|it| *it <= job.start);
        let can_preload = job.preloads && !job.may_swap && trace.point(job.start).test().is_none();
        while let Some(first) = first.filter(|_| can_preload && self.failed_preloadings < MOST_PRELOADINGS) {
            if self.arrive_preloaded(job, first)? {
                return Ok(None);
            }
            self.failed_preloadings += 1;
        }
        self.arrive_as_it_is(job)
    }

    /// Libraries are imported at the `first` point, so that all workers come to each later one in the same state.
    fn arrive_preloaded(&mut self, job: &Job, first: Start) -> Result<bool> {
        let context = self.context;
        let is_past =
            |it: &Host| it.history == History::Preloaded && (it.place > job.start || !it.is_alive());
        if let Some(host) = self.host.take_if(|it| is_past(it) || it.history == History::Spoiled) {
            self.host = host.back_to_trunk(context, &mut self.workspace)?;
        }
        if !self.host.as_ref().is_some_and(|it| it.history == History::Preloaded && !is_past(it)) {
            let failed = self.arrive_as_it_is(&Job { start: first, ..job.clone() })?;
            let Some(host) = self.host.as_mut().filter(|_| failed.is_none()) else { return Ok(false) };
            let modules = context.trace.libraries.iter().filter(|it| !self.refused.contains(*it)).collect();
            let preload = || host.preload(context, &mut self.workspace, modules);
            self.refused.extend(context.clock.time("importing libraries", preload)?);
        }
        let Some(host) = self.host.as_mut().filter(|it| it.history == History::Preloaded) else {
            return Ok(false);
        };
        if host.place == first && job.start != first {
            host.branch(&mut self.workspace)?;
        }
        if host.advance(context, &mut self.workspace, job.start, job)?.is_some() {
            self.host = None;
        }
        Ok(self.host.is_some())
    }

    fn arrive_as_it_is(&mut self, job: &Job) -> Result<Option<Outcome>> {
        if self.missed.contains(&job.start) {
            return Ok(Some(Outcome::Unavailable));
        }
        if job.is_fresh {
            self.host = None;
        }
        let mut may_branch = self.failed_branches < MOST_FAILED_BRANCHES;
        loop {
            while self.host.as_ref().is_some_and(|it| !it.can_reach(self.context, job.start)) {
                let trunk = self.host.take().map(|it| it.back_to_trunk(self.context, &mut self.workspace));
                self.host = trunk.transpose()?.flatten();
            }
            let mut host = match self.host.take() {
                Some(host) => host,
                None => {
                    self.reset()?;
                    match Host::start(self.context, &self.workspace, Mode::Enforce)? {
                        Ok(host) => host,
                        Err(failure) => return Ok(Some(Outcome::NeverArrived(failure))),
                    }
                }
            };
            match self.take_to_start(&mut host, job, may_branch)? {
                None => {
                    self.host = Some(host);
                    return Ok(None);
                }
                // A mutant may have spoiled it.
                Some(_) if host.is_used => {}
                Some(Outcome::NeverArrived(Failure { deed: Some(_), .. })) => {
                    drop(host);
                    if !self.learn_again()? {
                        return Ok(Some(Outcome::Unavailable));
                    }
                }
                // Only a suite that is no fork may be held against a test.
                Some(outcome) if std::mem::take(&mut may_branch) => {
                    self.failed_branches += usize::from(matches!(outcome, Outcome::NeverArrived(_)))
                }
                Some(outcome) => {
                    self.missed.extend(matches!(outcome, Outcome::Unavailable).then_some(job.start));
                    return Ok(Some(outcome));
                }
            }
        }
    }

    /// Gives an outcome if it fails on the way.
    fn take_to_start(&mut self, host: &mut Host, job: &Job, may_branch: bool) -> Result<Option<Outcome>> {
        let (context, trace, workspace) = (self.context, self.context.trace, &mut self.workspace);
        if host.history == History::Kept || (host.place == job.start && !job.start.is_in_place()) {
            return Ok(None);
        }
        let is_on_the_way = |it: &Start| {
            let leaves_it = *it != job.start && trace.comes_by(*it, job.start);
            may_branch && host.history == History::Real && trace.comes_by(host.place, *it) && leaves_it
        };
        let trunks = Vec::from_iter(trace.trunks(job.start, self.home).into_iter().filter(is_on_the_way));
        let advance = |host: &mut Host, workspace: &mut Workspace, to| {
            context.clock.time("taking the suite to its points", || host.advance(context, workspace, to, job))
        };
        for trunk in trunks {
            if let failed @ Some(_) = advance(host, workspace, trunk)? {
                return Ok(failed);
            }
            host.branch(workspace)?;
        }
        advance(host, workspace, job.start)
    }

    pub(super) fn reset(&mut self) -> Result<()> {
        self.host = None;
        if !self.workspace.is_intact() {
            let layout = self.workspace.layout.clone();
            self.name += "+";
            let workspace =
                Workspace::create(&self.name, self.context.origin, layout, self.context.instrumented.slots)?;
            self.workspace = Self::new(self.context, &self.name, Some(workspace))?.workspace;
        }
        self.workspace.take_stop();
        self.workspace.reset()
    }

    /// The unmutated suite has done something that it did not in the trace, as when a second run finds a cache.
    pub(super) fn learn_again(&mut self) -> Result<bool> {
        self.lessons += 1;
        if self.lessons <= MOST_LESSONS {
            self.attempt(&Job::whole_suite(), Mode::Learn)?;
        }
        Ok(self.lessons <= MOST_LESSONS)
    }
}

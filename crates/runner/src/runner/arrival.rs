//! Has a host wait where a job is to start.

use engine::{Job, NEW_PROCESS, Outcome};
use model::Result;
use system::fence::Mode;
use workspace::Workspace;

use super::Runner;
use crate::host::Host;

/// The fence learns from the unmutated suite again at most this often.
const MOST_LESSONS: usize = 2;

impl Runner<'_> {
    /// Brings the host to the job's point, or gives the outcome that stands for the job's.
    pub(super) fn arrive(&mut self, job: &Job) -> Result<Option<Outcome>> {
        if self.missed.contains(&job.point) {
            return Ok(Some(Outcome::Unavailable));
        }
        if self.host.as_ref().is_some_and(|it| it.trunk.is_some() && !it.can_reach(self.context, job.point)) {
            self.replace_host()?;
        }
        loop {
            self.branch_for(job)?;
            let mut host = match self.host.take().filter(|it| it.can_reach(self.context, job.point)) {
                Some(host) => host,
                None => {
                    self.reset()?;
                    match Host::start(self.context, &self.workspace, Mode::Enforce)? {
                        Ok(host) => host,
                        Err(failure) => return Ok(Some(Outcome::NeverArrived(failure))),
                    }
                }
            };
            let (context, workspace) = (self.context, &mut self.workspace);
            let outcome = match host.point < job.point {
                true => context
                    .clock
                    .time("taking the suite to its points", || host.advance(context, workspace, job))?,
                false => None,
            };
            match outcome {
                None if host.is_usable => {
                    self.host = Some(host);
                    return Ok(None);
                }
                None => {
                    self.missed.insert(job.point);
                    return Ok(Some(Outcome::Unavailable));
                }
                // A mutant may have spoiled it.
                Some(_) if host.is_used => {}
                Some(_) if host.trunk.is_some() => self.may_branch = false,
                Some(Outcome::Stopped(..)) => {
                    drop(host);
                    if !self.learn_again()? {
                        return Ok(Some(Outcome::Unavailable));
                    }
                }
                outcome => return Ok(outcome),
            }
        }
    }

    /// For a visit, a branch from the last point at which the suite can be forked, if no host is past that.
    fn branch_for(&mut self, job: &Job) -> Result<()> {
        let (context, trunk) = (self.context, self.context.trace.points.len() - 1);
        let is_past = |it: &Host| it.can_reach(context, job.point) && !it.can_reach(context, trunk);
        let is_wanted = self.may_branch
            && trunk > NEW_PROCESS
            && context.trace.is_for_visits(job.point)
            && context.trace.point(trunk).comes_by(&context.trace.point(job.point));
        if !is_wanted || self.host.as_ref().is_some_and(|it| it.trunk.is_some() || is_past(it)) {
            return Ok(());
        }
        self.may_branch = self.arrive(&Job { point: trunk, ..job.clone() })?.is_none();
        self.host.iter_mut().filter(|_| self.may_branch).try_for_each(Host::branch)
    }

    /// Gives up the host, and all that it has written. A branch's trunk takes its place.
    pub(super) fn replace_host(&mut self) -> Result<()> {
        let trunk = self.host.take().map(|it| it.back_to_trunk(self.context, &mut self.workspace));
        self.host = trunk.transpose()?.flatten();
        if self.host.is_some() { Ok(()) } else { self.reset() }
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

//! The real, unmutated suite, which is taken from point to point.

use engine::{Failure, Job, Outcome, Patience};
use model::Result;
use system::fence::Mode;
use workspace::{Watchdog, Workspace};

use crate::Context;
use crate::ending::death;
use crate::link::Link;
use crate::protocol::{Order, Reply};

pub(crate) struct Host {
    pub link: Link,
    pub point: usize,
    /// False if it has gone past that point without meeting it, or can't be forked there as it should.
    pub is_usable: bool,
    /// Whether a job has run in it or beside it.
    pub is_used: bool,
    /// If it is a branch, the point at which its trunk waits.
    pub trunk: Option<usize>,
}

impl Host {
    /// The inner error says how a worker ended that could not start.
    pub fn start(
        context: &Context,
        workspace: &Workspace,
        mode: Mode,
    ) -> Result<std::result::Result<Self, Failure>> {
        workspace.progress.clear()?;
        let started = context.with_limits(Patience::Long, |limits| {
            Link::start(workspace, mode, Some(&mut Watchdog::new(limits, &workspace.progress)))
        });
        let mut link = match started? {
            Ok(link) => link,
            Err(reply) => return death(&reply, &workspace.progress).map(Err),
        };
        link.leaves_things_behind = context.trace.outside.is_some();
        link.send(&Order::begin(
            workspace,
            &context.trace.launch,
            context.instrumented.files(),
            Some(context.names),
        ))?;
        Ok(Ok(Self { link, point: engine::NEW_PROCESS, is_usable: true, is_used: false, trunk: None }))
    }

    /// Visits spoil a host, and a fork is far quicker to replace than a process that has loaded the suite.
    pub fn branch(&mut self) -> Result<()> {
        self.link.send(&Order::Branch)?;
        self.is_used = false;
        self.trunk = matches!(self.link.receive(None)?, Reply::Branched { .. }).then_some(self.point);
        Ok(())
    }

    /// None unless it is a branch whose trunk is still there.
    pub fn back_to_trunk(mut self, context: &Context, workspace: &mut Workspace) -> Result<Option<Self>> {
        let Some(point) = self.trunk.take() else { return Ok(None) };
        if self.link.is_branch() {
            context.with_limits(Patience::Long, |limits| {
                self.link.leave(&mut Watchdog::new(limits, &workspace.progress))
            })?;
        }
        workspace.take_stop();
        let is_whole = self.link.is_alive && workspace.is_intact() && workspace.restore()?;
        Ok(is_whole.then_some(Self { point, is_usable: true, is_used: true, ..self }))
    }

    /// Whether the process that came to its point is still there.
    pub fn is_alive(&self) -> bool {
        self.link.is_alive && self.link.is_branch() == self.trunk.is_some()
    }

    /// A suite only moves forward.
    pub fn can_reach(&self, context: &Context, point: usize) -> bool {
        self.is_alive()
            && self.point <= point
            && context.trace.point(self.point).comes_by(&context.trace.point(point))
    }

    /// Gives an outcome if the suite fails on the way. The host is then of no more use.
    pub fn advance(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        job: &Job,
    ) -> Result<Option<Outcome>> {
        let (goal, is_for_visits) = (&context.trace.point(job.point), context.trace.is_for_visits(job.point));
        if *goal == context.trace.point(self.point) {
            self.point = job.point;
            return Ok(None);
        }
        self.link.send(&Order::Advance { to: Some(goal), ignored: &job.ignored, skipped: &job.skipped })?;
        let reply = context.with_limits(Patience::Long, |limits| {
            let mut watchdog = Watchdog::new(limits, &workspace.progress);
            loop {
                match self.link.receive(Some(&mut watchdog))? {
                    Reply::Excused { .. } => {}
                    other => return Ok::<_, model::Error>(other),
                }
            }
        })?;
        if let Some(deed) = workspace.take_stop() {
            return Ok(Some(Outcome::Stopped(deed, None)));
        }
        Ok(match reply {
            Reply::Paused { point, can_fork, .. } => {
                (self.point, self.is_usable) = (job.point, (can_fork || is_for_visits) && point == *goal);
                if self.trunk.is_none() {
                    self.link.note_residents();
                    workspace.checkpoint()?;
                }
                None
            }
            Reply::Failed { how, by_check, test, id, .. } => Some(Outcome::NeverArrived(Failure {
                how,
                test,
                id: Some(id),
                by_check,
                is_fatal: false,
                ran_out_of_time: false,
            })),
            Reply::Done { .. } => Some(Outcome::Unavailable),
            other => Some(Outcome::NeverArrived(death(&other, &workspace.progress)?)),
        })
    }
}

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
        link.leaves_things_behind = context.trace.shares.is_some();
        link.send(&Order::begin(
            workspace,
            &context.trace.launch,
            context.instrumented.files(),
            Some(context.names),
        ))?;
        Ok(Ok(Self { link, point: engine::NEW_PROCESS, is_usable: true, is_used: false }))
    }

    /// A suite only moves forward.
    pub fn can_reach(&self, context: &Context, point: usize) -> bool {
        let (here, there) = (context.trace.point(self.point), context.trace.point(point));
        self.link.is_alive && self.point <= point && (here.2, here.3) <= (there.2, there.3)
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
                self.link.note_residents();
                workspace.checkpoint()?;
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

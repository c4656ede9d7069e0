//! The real, unmutated suite, which is taken from point to point. It only moves forward, so at a few points it
//! leaves a trunk behind: a process that waits there, while a fork of it goes on.

use engine::{Failure, Job, Outcome, Start, TimeLimit};
use model::Result;
use system::fence::Mode;
use workspace::{Watchdog, Workspace};

use crate::Context;
use crate::ending::{death, failure_in};
use crate::link::Link;
use crate::protocol::{Order, Reply};

pub(crate) struct Host {
    pub link: Link,
    /// Where it waits.
    pub place: Start,
    /// Where each of its trunks does, the nearest last.
    trunks: Vec<(Start, History)>,
    pub history: History,
    /// Whether a job has run in it or beside it.
    pub is_used: bool,
}

/// What has run in a host itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum History {
    /// Only the suite.
    Real,
    /// Also the imports of the suite's libraries, ahead of their time.
    Preloaded,
    /// Also replays, of tests before this one.
    Replayed(usize),
    /// Any tests, with any mutants.
    Kept,
    /// It has not come to rest as it should, or a mutant has left it unfit for anything.
    Spoiled,
}

impl Host {
    /// The inner error says how a worker ended that could not start.
    pub fn start(
        context: &Context,
        workspace: &Workspace,
        mode: Mode,
    ) -> Result<std::result::Result<Self, Failure>> {
        workspace.progress.clear()?;
        let started = context.with_limits(TimeLimit::Full, |limits| {
            Link::start(workspace, mode, Some(&mut Watchdog::new(limits, &workspace.progress)))
        });
        let mut link = match started? {
            Ok(link) => link,
            Err(reply) => return death(&reply, &workspace.progress).map(Err),
        };
        link.leaves_things_behind = context.trace.is_shared;
        link.send(&Order::begin(
            workspace,
            &context.trace.launch,
            context.instrumented.files(),
            Some(context.names),
            context.trace.is_shared,
        ))?;
        Ok(Ok(Self::at(link, Start::NewProcess)))
    }

    pub fn at(link: Link, place: Start) -> Self {
        Self { link, place, trunks: Vec::new(), history: History::Real, is_used: false }
    }

    /// Imports libraries in a branch. Gives those that could not be, in which case the branch is spoiled.
    pub fn preload(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        modules: Vec<&String>,
    ) -> Result<Vec<String>> {
        self.branch(workspace)?;
        if self.trunks.last() != Some(&(self.place, self.history)) {
            return Ok(Vec::new());
        }
        self.history = History::Spoiled;
        workspace.progress.clear()?;
        self.link.send(&Order::Preload { modules })?;
        let reply = context.with_limits(TimeLimit::Full, |limits| {
            self.link.receive(Some(&mut Watchdog::new(limits, &workspace.progress)))
        })?;
        let (Reply::Preloaded { refused, can_fork: true }, None) = (reply, workspace.take_stop()) else {
            return Ok(Vec::new());
        };
        if refused.is_empty() {
            self.history = History::Preloaded;
            workspace.checkpoint()?;
        }
        Ok(refused)
    }

    /// Whether the process that came to its place is still there.
    pub fn is_alive(&self) -> bool {
        self.link.is_alive && self.link.depth() == self.trunks.len()
    }

    /// Whether it can be taken to a start with no help from a trunk.
    pub fn can_reach(&self, context: &Context, start: Start) -> bool {
        self.is_alive()
            && match (self.history, start) {
                (History::Kept, start) => start == Start::Kept,
                (History::Replayed(untouched_from), Start::Replay(test)) => untouched_from <= test,
                (History::Real, start) => context.trace.comes_by(self.place, start),
                _ => false,
            }
    }

    /// Leaves a trunk here, unless there is one.
    pub fn branch(&mut self, workspace: &mut Workspace) -> Result<()> {
        if self.trunks.last() == Some(&(self.place, self.history)) {
            return Ok(());
        }
        self.link.send(&Order::Branch)?;
        if let Reply::Branched { .. } = self.link.receive(None)? {
            self.trunks.push((self.place, self.history));
            workspace.descend()?;
        }
        Ok(())
    }

    /// None unless its nearest trunk is still there.
    pub fn back_to_trunk(mut self, context: &Context, workspace: &mut Workspace) -> Result<Option<Self>> {
        let Some((place, history)) = self.trunks.pop() else { return Ok(None) };
        context.with_limits(TimeLimit::Full, |limits| {
            self.link.leave_to(self.trunks.len(), &mut Watchdog::new(limits, &workspace.progress))
        })?;
        workspace.take_stop();
        let is_whole = self.is_alive() && workspace.is_intact() && workspace.ascend()?;
        Ok(is_whole.then_some(Self { place, history, is_used: true, ..self }))
    }

    /// Gives an outcome if the suite fails on the way. The host is then of no more use.
    pub fn advance(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        to: Start,
        job: &Job,
    ) -> Result<Option<Outcome>> {
        let goal = &context.trace.point(to);
        if self.link.depth() != self.trunks.len() {
            return Ok(Some(Outcome::Unavailable));
        }
        if *goal == context.trace.point(self.place) {
            self.place = if to == Start::Kept { self.place } else { to };
            return Ok(None);
        }
        workspace.progress.clear()?;
        self.link.send(&Order::Advance { to: Some(goal), ignored: &job.ignored, skipped: &job.skipped })?;
        let reply = context.with_limits(TimeLimit::Full, |limits| {
            let mut watchdog = Watchdog::new(limits, &workspace.progress);
            loop {
                match self.link.receive(Some(&mut watchdog))? {
                    Reply::Excused { .. } => {}
                    other => return Ok::<_, model::Error>(other),
                }
            }
        })?;
        let deed = workspace.take_stop();
        Ok(match reply {
            Reply::Paused { point, can_fork, .. }
                if deed.is_none() && point == *goal && (can_fork || to.is_in_place()) =>
            {
                self.place = to;
                self.link.note_residents();
                workspace.checkpoint()?;
                None
            }
            Reply::Paused { .. } | Reply::Done { .. } if deed.is_none() => Some(Outcome::Unavailable),
            Reply::Paused { .. } | Reply::Done { .. } => {
                Some(Outcome::NeverArrived(Failure { deed, ..Failure::new(model::How::Exception, None) }))
            }
            other => {
                let failure = failure_in(&other).map_or_else(|| death(&other, &workspace.progress), Ok)?;
                Some(Outcome::NeverArrived(Failure { deed, ..failure }))
            }
        })
    }
}

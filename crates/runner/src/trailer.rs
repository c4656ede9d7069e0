//! A real suite that follows the trace on another core, and stops before the first test to reach changed code.
//! When the trace ends, it already waits where the confirming runs begin.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use engine::{Job, Outcome, Start};
use model::Result;
use project::Launch;
use system::fence::Mode;
use workspace::{Layout, Limits, Origin, Watchdog, Workspace};

use crate::host::Host;
use crate::link::Link;
use crate::protocol::{Order, Point, Reply};
use crate::{Context, Instrumented, Runner};

/// What the trace tells it.
pub enum Lead {
    /// With the tests' ids.
    Collected(Vec<String>),
    /// Nothing before this test has reached changed code.
    Clear(Step),
}

pub struct Step(pub(crate) Point);

/// A suite that has followed a trace, which may yet turn out not to be the one that counts.
pub struct Trailing<'a> {
    // Before the workspace, so that its processes end first.
    link: Link,
    workspace: Workspace<'a>,
    point: Point,
    tests: Vec<String>,
    took: Duration,
}

pub struct Trailer<'a> {
    runner: Mutex<Runner<'a>>,
    home: Start,
    /// What it would cost another worker to come as far.
    way: Duration,
}

impl<'a> Trailing<'a> {
    /// It ends when the leads do. None if the suite could not be taken that way.
    pub fn follow(
        (origin, layout): (&'a Origin, Arc<Layout>),
        instrumented: &Instrumented,
        (launch, timeout): (&Launch, f64),
        leads: Receiver<Lead>,
    ) -> Result<Option<Self>> {
        let began = Instant::now();
        let (Ok(Lead::Collected(tests)), Ok(Lead::Clear(mut next))) = (leads.recv(), leads.recv()) else {
            return Ok(None);
        };
        let mut workspace = Workspace::create("trailer", origin, layout, instrumented.slots)?;
        instrumented.remove_from(&mut workspace)?;
        let Ok(mut link) = Link::start(&workspace, Mode::Enforce, None)? else { return Ok(None) };
        link.send(&Order::begin(&workspace, launch, instrumented.files(), Some(&tests), false))?;
        loop {
            // The trace has done all of it in this time.
            let so_far = began.elapsed().as_secs_f64();
            let limits = Limits {
                fixed_seconds: timeout,
                usual_seconds: &|_| so_far,
                body_seconds: &|_| f64::INFINITY,
                resident_bytes: u64::MAX,
            };
            link.send(&Order::Advance { to: Some(&next.0), ignored: &[], skipped: &[] })?;
            let reply = link.receive(Some(&mut Watchdog::new(limits, &workspace.progress)))?;
            if !matches!(reply, Reply::Paused { point, can_fork: true, .. } if point == next.0) {
                return Ok(None);
            }
            let took = began.elapsed();
            match leads.recv().into_iter().chain(leads.try_iter()).last() {
                Some(Lead::Clear(step)) => next = step,
                _ if workspace.take_stop().is_some() => return Ok(None),
                _ => return Ok(Some(Self { link, workspace, point: next.0, tests, took })),
            }
        }
    }

    pub fn settle(self, context: &'a Context<'a>) -> Result<Option<Trailer<'a>>> {
        let Self { mut link, mut workspace, point, tests, took } = self;
        let trace = context.trace;
        let is_same = tests == context.names
            && trace.failing.is_empty()
            && !trace.is_shared
            && trace.unguarded.is_none();
        let Some(home) = trace.points.iter().position(|it| *it == point).filter(|_| is_same).map(Start::Fork)
        else {
            drop(link);
            return Ok(None);
        };
        tracing::debug!(?home, "a second suite has trailed the trace");
        link.note_residents();
        workspace.checkpoint()?;
        let runner = Runner::new(context, "trailer", Some(workspace))?.with_host(Host::at(link, home));
        Ok(Some(Trailer { runner: Mutex::new(runner), home, way: took }))
    }
}

impl Trailer<'_> {
    /// A worker waits for it until that has cost as much as its own suite would have.
    pub(crate) fn is_the_quicker_way(&self, job: &Job, waited: Duration) -> bool {
        matches!(job.start, Start::Fork(_)) && job.start >= self.home && waited < self.way
    }

    pub(crate) fn run(&self, job: &Job, waited: &mut Duration) -> Result<Outcome> {
        let began = Instant::now();
        let mut runner = self.runner.lock().unwrap_or_else(PoisonError::into_inner);
        *waited += began.elapsed();
        runner.run(job)
    }
}

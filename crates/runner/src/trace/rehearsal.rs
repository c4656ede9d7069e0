//! One pass in which each test that no fork can get near runs twice, to learn which mutants a host can try itself.
//! A cache, a fixture or a row that keeps what some code once gave would keep that from before the mutant. Such
//! code runs less often the second time.

use std::collections::HashSet;

use engine::Patience;
use model::Result;
use system::fence::Mode;
use workspace::{Watchdog, Workspace};

use super::{Instrumented, Probing, Trace};
use crate::link::Link;
use crate::protocol::{Order, Point, Reply};

/// It must be likely to save this many runs of the suite, which is about twice what it costs.
const LEAST_RUNS_SAVED: f64 = 6.0;
/// What `probes.py` puts in a slot, in place of a count, when another process runs the code.
const ELSEWHERE: u8 = 255;
/// The probes make a test slower, and one that hangs here only loses its visits.
const PATIENCE_SECONDS: f64 = 5.0;

/// A slot, and its value.
type Count = (u32, u8);

#[derive(Clone, Debug, Default)]
pub(crate) struct Rehearsal {
    /// The tests that passed both times.
    pub replayable: HashSet<usize>,
    pub unsteady_slots: HashSet<u32>,
}

pub(super) fn hold(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    trace: &Trace,
) -> Result<Rehearsal> {
    let one_run = trace.seconds_outside_tests
        + trace.tests.iter().map(|it| it.seconds + it.fixture_seconds).sum::<f64>();
    if trace.is_blind || trace.seconds_lost_without_forks < LEAST_RUNS_SAVED * one_run {
        return Ok(Rehearsal::default());
    }
    workspace.leave_out(trace.failing.keys())?;
    let rehearsal = instrumented.while_in(workspace, Probing::Counts, |it| rehearse(it, instrumented, trace));
    workspace.take_stop();
    workspace.switch.take_hits()?;
    workspace.reset().and(rehearsal)
}

fn rehearse(workspace: &mut Workspace, instrumented: &Instrumented, trace: &Trace) -> Result<Rehearsal> {
    let mut rehearsal = Rehearsal::default();
    instrumented.whereabouts.begin_a_run("its start");
    workspace.progress.clear()?;
    let Ok(mut link) = Link::start(workspace, Mode::Learn, None)? else { return Ok(rehearsal) };
    let names = Vec::from_iter(trace.tests.iter().map(|it| it.id.clone()));
    link.send(&Order::begin(workspace, &trace.launch, instrumented.files(), Some(&names)))?;
    // Whether all passed, and the slots that were set; none if the suite has not come to rest again.
    let mut perform = |order: &Order| -> Result<Option<(bool, Vec<Count>)>> {
        link.send(order)?;
        let (mut passes, mut is_whole) = (true, false);
        let last = trace.with_limits(PATIENCE_SECONDS, Patience::Long, |limits| {
            let mut watchdog = Watchdog::new(limits, &workspace.progress);
            loop {
                match link.receive(Some(&mut watchdog))? {
                    Reply::Failed { .. } => passes = false,
                    Reply::Done { is_whole: whole, .. } => is_whole = whole,
                    last => return Ok::<_, model::Error>(last),
                }
            }
        })?;
        let is_at_rest = match order {
            Order::Visit { .. } => link.is_alive && matches!(last, Reply::Ended { .. }),
            // After the last test the process ends.
            _ => matches!(last, Reply::Paused { .. }) || (is_whole && matches!(last, Reply::Ended { .. })),
        };
        let values = workspace.switch.take_values()?;
        Ok(is_at_rest.then_some((passes, values)))
    };
    let first = trace.points.last().and_then(Point::test).unwrap_or(0);
    perform(&Order::Advance { to: Some(&Point::before(first)), ignored: &[], skipped: &[] })?;
    for (test, name) in names.iter().enumerate().skip(first) {
        instrumented.whereabouts.reach(name);
        let visit = Order::Visit { swap: None, tests: &[test] };
        let go_on = Order::Advance { to: Some(&Point::before(test + 1)), ignored: &[], skipped: &[] };
        let (Some((passed, once)), Some((passes, again))) = (perform(&visit)?, perform(&go_on)?) else {
            break;
        };
        rehearsal.replayable.extend((passed && passes).then_some(test));
        rehearsal.compare(&once, &again, instrumented.bases.first().copied().unwrap_or(u32::MAX));
    }
    Ok(rehearsal)
}

impl Rehearsal {
    /// Native guards, whose slots come before `first_counted`, don't count. Any difference is held against them.
    fn compare(&mut self, once: &[Count], again: &[Count], first_counted: u32) {
        let is_same = once == again;
        for (own, other) in [(once, again), (again, once)] {
            let is_unsteady = |hit: &&Count| match hit.0 < first_counted {
                true => !is_same,
                false => hit.1 == ELSEWHERE || other.binary_search(hit).is_err(),
            };
            self.unsteady_slots.extend(own.iter().filter(is_unsteady).map(|hit| hit.0));
        }
    }
}

//! One pass over the suite, with or without probes. It pauses at every point for the switch file to be read.

use std::collections::HashSet;
use std::sync::mpsc::Sender;
use std::time::Instant;

use engine::Start;
use model::{Context, Error, Result};
use project::Launch;
use reuse::{Footprint, Input};
use system::fence::{Entry, Journal, Mode};
use workspace::Workspace;

use super::{Instrumented, Trace, TracedTest};
use crate::Lead;
use crate::link::Link;
use crate::protocol::{Kind, Order, Point, Reply, Segment};
use crate::trailer::Step;

/// Each point costs a control, so one that comes before the tests must be this much later than the last.
const LEAST_SECONDS_SAVED: f64 = 0.005;
/// A kept process is replaced after each hang, so it starts after the set-up of a fixture as slow as this.
const SLOW_FIXTURE_SECONDS: f64 = 0.05;

pub(super) enum Pass {
    /// With the name and the file of each module that was loaded in the end.
    Finished(Box<Trace>, Vec<(String, String)>),
    /// The process died in this test.
    Died(String),
    /// The suite ended before the tests, with this status and these words.
    Refused(i32, String),
}

pub(super) fn pass(workspace: &mut Workspace, instrumented: &Instrumented, launch: &Launch) -> Result<Pass> {
    workspace.switch.take_hits()?;
    workspace.progress.clear()?;
    workspace.accesses.take();
    system::tree::create(&workspace.log()).cannot("write in .mutascope")?;
    let pass = record(workspace, instrumented, launch);
    workspace.take_stop();
    workspace.origin.require_safety()?;
    workspace.share_bytecode()?;
    workspace.reset().and(pass)
}

/// What the journal says that the suite has used outside its workspace, since the last call.
pub(super) fn newly_used(journal: &mut Journal) -> Option<String> {
    let used = |it| if let Entry::Uses(thing) | Entry::Shares(thing) = it { Some(thing) } else { None };
    journal.news().into_iter().find_map(used)
}

fn record(workspace: &mut Workspace, instrumented: &Instrumented, launch: &Launch) -> Result<Pass> {
    let mut journal = Journal::open(&workspace.origin.journal).cannot("read in .mutascope")?;
    journal.news();
    instrumented.whereabouts.begin_a_run("its start");
    let Ok(mut link) = Link::start(workspace, Mode::Learn, None)? else {
        return Err(Error::CannotJudge(format!(
            "Python does not start in a copy of the project:\n{}",
            workspace.said(&workspace.log())
        )));
    };
    link.send(&Order::begin(workspace, launch, instrumented.files(), None, false))?;
    let mut recorder = Recorder::new(instrumented.slots);
    recorder.trailer = instrumented.lead(None);
    let go_on = Order::Advance { to: None, ignored: &[], skipped: &[] };
    let (mut modules, mut is_whole) = (None, false);
    link.send(&go_on)?;
    let status = loop {
        match link.receive(None)? {
            Reply::Paused { point, can_fork, segment } => {
                let trace = &mut recorder.trace;
                trace.outside = trace.outside.take().or(newly_used(&mut journal));
                if let Some(test) = point.test().and_then(|it| trace.tests.get(it)) {
                    instrumented.whereabouts.reach(&test.id);
                }
                if point.0 == Kind::Finished {
                    instrumented.whereabouts.reach("its end");
                    trace.resident_bytes = link.usage().resident_bytes;
                }
                let segment = segment.unwrap_or_default();
                // A fork copies nothing outside the workspace, so there must be none of that yet.
                let can_fork = can_fork && trace.outside.is_none();
                recorder.read_moment(workspace, instrumented, segment)?;
                recorder.begin_moment(point, can_fork);
                link.send(&go_on)?;
            }
            Reply::Collected { tests, libraries } => {
                recorder.trace.libraries = libraries;
                recorder.lead(|| Lead::Collected(tests.iter().map(|it| it.id.clone()).collect()));
                let functions = tests.iter().filter(|it| it.is_function);
                recorder.trace.test_files = functions.map(|it| it.file.clone()).collect();
                let traced = tests.into_iter().map(|it| TracedTest {
                    id: it.id,
                    file: it.file,
                    is_function: it.is_function,
                    is_skipped: true,
                    ..TracedTest::default()
                });
                recorder.trace.tests = traced.collect();
            }
            Reply::Failed { id, message, .. } => drop(recorder.trace.failing.insert(id, message)),
            Reply::Loaded { modules: loaded, opened } => {
                let own = |(name, file): &(String, String)| {
                    Some((name.clone(), workspace.base.name(file.as_ref())?))
                };
                recorder.trace.modules = loaded.iter().filter_map(own).collect();
                (modules, recorder.trace.opened) = (Some(loaded), opened.into_iter().collect())
            }
            Reply::Done { is_whole: whole, .. } => is_whole = whole,
            Reply::Unavailable => (modules, recorder.trace.moments) = (None, vec![(None, Start::NewProcess)]),
            Reply::Ended { status } => break status,
            other => return Err(other.unexpected()),
        }
    };
    let last_test = recorder.trace.moments.iter().rev().find_map(|(test, _)| *test);
    recorder.read_moment(workspace, instrumented, Segment::default())?;
    let mut trace = Trace { launch: launch.clone(), ..recorder.trace };
    trace.outside = trace.outside.take().or(newly_used(&mut journal));
    trace.usual_status = if trace.failing.is_empty() { status } else { 0 };
    Ok(match (modules.filter(|_| is_whole), last_test) {
        (Some(modules), _) => Pass::Finished(Box::new(trace), modules),
        (None, Some(test)) => Pass::Died(trace.tests[test].id.clone()),
        (None, None) => Pass::Refused(status, workspace.said(&workspace.log())),
    })
}

struct Recorder {
    trace: Trace,
    moment_began: Instant,
    seconds_since_point: f64,
    /// Whether the current test's body has begun.
    is_in_body: bool,
    /// Whether a slow fixture that lasts to the end has been set up since the last test that can be forked.
    has_set_up_slowly: bool,
    /// Until a test sets one of these slots.
    trailer: Option<(Sender<Lead>, HashSet<u32>)>,
}

impl Recorder {
    fn new(slots: usize) -> Self {
        let trace = Trace {
            setters: vec![Vec::new(); slots],
            first_set: vec![None; slots],
            moments: vec![(None, Start::NewProcess)],
            ..Trace::default()
        };
        Self {
            trace,
            moment_began: Instant::now(),
            seconds_since_point: 0.0,
            is_in_body: false,
            has_set_up_slowly: false,
            trailer: None,
        }
    }

    fn lead(&self, lead: impl FnOnce() -> Lead) {
        if let Some((trailer, _)) = &self.trailer {
            let _ = trailer.send(lead());
        }
    }

    fn read_moment(
        &mut self,
        workspace: &mut Workspace,
        instrumented: &Instrumented,
        segment: Segment,
    ) -> Result<()> {
        let (seconds, hits) = (self.moment_began.elapsed().as_secs_f64(), workspace.switch.take_hits()?);
        let test = self.trace.moments.last().and_then(|it| it.0);
        let mut footprint = instrumented.footprint(workspace, &hits, test.is_some());
        // A connection outlasts the test that has made it.
        if self.trace.outside.is_some() && (test.is_some() || self.trace.tests.is_empty()) {
            footprint.insert(instrumented.inputs.number(Input::Server));
        }
        self.trace.footprints.add(test, segment.fixture_lasts_to, footprint);
        self.trailer.take_if(|(_, changed)| test.is_some() && hits.iter().any(|it| changed.contains(it)));
        self.end_moment(hits, segment, seconds);
        Ok(())
    }

    fn begin_moment(&mut self, point: Point, can_fork: bool) {
        let (trace, test) = (&mut self.trace, point.test());
        // A fixture that a body asks for gives no point, since a part of the body has run by then.
        let is_within_body = self.is_in_body && point.0 == Kind::Fixture;
        self.is_in_body = is_within_body || point.0 == Kind::Call;
        let is_worthwhile = match test {
            Some(_) => !is_within_body,
            None => point.0 != Kind::Finished && self.seconds_since_point > LEAST_SECONDS_SAVED,
        };
        if can_fork && is_worthwhile {
            if point.0 == Kind::Test && std::mem::take(&mut self.has_set_up_slowly) {
                trace.kept_from = test.unwrap_or(0);
            }
            trace.points.push(point.clone());
            self.seconds_since_point = 0.0;
            if point.0 == Kind::Test {
                self.lead(|| Lead::Clear(Step(point)));
            }
        }
        let trace = &mut self.trace;
        trace.moments.push((test, trace.points.len().checked_sub(1).map_or(Start::NewProcess, Start::Fork)));
        self.moment_began = Instant::now();
    }

    fn end_moment(&mut self, hits: Vec<u32>, segment: Segment, seconds: f64) {
        let trace = &mut self.trace;
        let moment = trace.moments.len() - 1;
        hits.iter().for_each(|&slot| _ = trace.first_set[slot as usize].get_or_insert(moment));
        self.seconds_since_point += seconds;
        trace.first_opened.extend(segment.first_opened.into_iter().map(|file| (file, moment)));
        let Some(index) = trace.moments[moment].0 else { return trace.seconds_outside_tests += seconds };
        trace.set_in_fixtures.extend(hits.iter().filter(|_| !self.is_in_body));
        trace
            .set_in_wide_fixtures
            .extend(hits.iter().filter(|_| segment.fixture_lasts_to.is_some_and(|it| it > index)));
        self.has_set_up_slowly |=
            segment.fixture_lasts_to == Some(trace.tests.len() - 1) && seconds > SLOW_FIXTURE_SECONDS;
        let test = &mut trace.tests[index];
        test.body_seconds += segment.cpu_seconds;
        test.is_skipped &= !segment.has_called;
        test.draws |= segment.draws;
        if segment.fixture_lasts_to.is_some() {
            test.fixture_seconds += seconds;
            trace.slowest_fixture_seconds = trace.slowest_fixture_seconds.max(test.fixture_seconds);
        } else {
            test.seconds += seconds;
        }
        let add = |list: &mut Vec<u32>, last: usize| {
            let first = list.last().map_or(index as u32, |it| (it + 1).max(index as u32));
            list.extend(first..=last as u32);
        };
        hits.into_iter().for_each(|slot| {
            add(&mut trace.setters[slot as usize], segment.fixture_lasts_to.unwrap_or(index))
        });
        segment.read.into_iter().for_each(|file| add(trace.readers.entry(file).or_default(), index));
    }
}

/// A command is a suite of one test, whose one moment sets these slots.
pub(super) fn of_command(line: &str, instrumented: &Instrumented, hits: Vec<u32>, seconds: f64) -> Trace {
    let mut recorder = Recorder::new(instrumented.slots);
    recorder.trace.tests =
        vec![TracedTest { id: line.into(), body_seconds: seconds, ..TracedTest::default() }];
    recorder.trace.moments[0].0 = Some(0);
    recorder.end_moment(hits, Segment::default(), seconds);
    let mut unseen = Footprint::default();
    [Input::Project, Input::AllVariables]
        .into_iter()
        .for_each(|it| unseen.insert(instrumented.inputs.number(it)));
    recorder.trace.footprints.add(None, None, unseen);
    Trace { launch: Launch::Command(line.into()), seconds_outside_tests: seconds, ..recorder.trace }
}

//! All that comes before judging: find the mutants, build once, and trace once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use engine::{Candidate, Finding, Scheduler};
use model::{Context as _, Error, Event, Invocation, Mutant, Result, Run, TestStatus};
use native::{Build, Request};
use project::{Changes, Entry, Interpreter, Launch, Project, Settings, Sources};
use reuse::{Inputs, Snapshot};
use runner::{Clock, Compiled, Context, Instrumented, LazyRunner, Trace, Trailer, Trailing};
use workspace::{Layout, Origin, Workspace};

use crate::assembly::assemble;
use crate::candidates::Planner;
use crate::changes::{Placer, allot_slots};
use crate::inventory::Targets;
use crate::{fallback, fingerprint};

pub(crate) type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

/// What is known before any of the project's code runs.
pub struct Start<'s> {
    pub settings: &'s Settings,
    pub origin: Origin,
    pub(crate) invocation: Invocation,
    pub(crate) clock: Clock,
    pub(crate) snapshot: Snapshot,
}

/// Mutants are named by their place in the run that the session was given with.
pub struct Session<'a> {
    pub scheduler: Scheduler<'a>,
    pub(crate) context: &'a Context<'a>,
    pub(crate) build: &'a Build,
    pub(crate) candidates: &'a [Option<Candidate<'a>>],
    pub(crate) runners: Vec<LazyRunner<'a>>,
    pub(crate) trailer: Option<Arc<Trailer<'a>>>,
}

impl Session<'_> {
    pub(crate) fn compile(&mut self, mutants: &[usize], time: Duration) -> Result<Compiled> {
        let (context, deadline, cores) =
            (self.context, Instant::now() + time, self.open_workers(mutants.len())?);
        let changes = mutants.iter().filter_map(|&it| Some((it, context.changes[it].as_ref()?)));
        context.clock.time("compiling mutants", || {
            runner::compile_mutants(&mut self.runners[..cores], changes, deadline)
        })
    }

    pub(crate) fn mark_flaky_tests(&self, run: &mut Run) {
        self.scheduler.flaky_tests().into_iter().for_each(|test| run.tests[test].status = TestStatus::Flaky);
    }

    pub fn judge(&mut self, mutants: &[usize], take: &mut dyn FnMut(Finding) -> Result<()>) -> Result<()> {
        let cores = self.open_workers(mutants.len())?;
        self.scheduler.judge((&mut self.runners, cores), mutants, take)
    }
}

impl<'s> Start<'s> {
    pub fn new(project: &Project, settings: &'s Settings) -> Result<Self> {
        let interpreter = Interpreter::find(&project.root, settings.python.as_deref())?;
        let mut origin = Origin::new(project, &settings.paths, interpreter)?;
        origin.may_fork &= settings.fork && settings.shortcuts;
        let invocation = settings.invocation(&origin.tree, &origin.interpreter)?;
        Ok(Self {
            snapshot: fingerprint::snapshot(&origin),
            settings,
            origin,
            invocation,
            clock: Clock::default(),
        })
    }

    /// `work` gets the run with no verdicts yet. `killers` are guesses, by the mutant's id. With `changes`, a second suite
    /// trails the trace as far as the changed code.
    pub fn trace<T>(
        &self,
        sources: Sources,
        (killers, changes): (&HashMap<String, String>, Option<&Changes>),
        listener: Listener,
        work: impl FnOnce(Session, Run, Listener) -> Result<T>,
    ) -> Result<T> {
        let Self { settings, origin, invocation, clock, snapshot } = self;
        let targets = self.find_targets(sources, listener)?;
        let request = origin.build_request(invocation, targets.native_files.clone(), settings.job_count());
        let build = request.as_ref().map(|it| self.build(it, listener)).transpose()?.unwrap_or_default();
        let layout = Arc::new(Layout::new(origin, request.is_some().then_some(&build.artifacts)));
        let (bases, slots) = allot_slots(&build, &targets.modules);
        let inputs = &Inputs::new(snapshot, &build.entries);
        let instrumented = &Instrumented::new(&targets.modules, (&bases, slots), inputs);
        let mut first = Workspace::create("0", origin, layout.clone(), slots)?;
        let guarded = request.as_ref().filter(|_| !build.placements.is_empty());
        let changed = changes.map(|it| entries_of_changed(it, instrumented, &build));
        let (trace, trailing) = self.trailed(changed, instrumented, layout.clone(), || {
            self.trace_suite(&mut first, instrumented, guarded, listener)
        })?;
        let trace = &trace;

        let (mut run, sites) = assemble(origin, &targets, &bases, &build, trace);
        let needs_console_script = matches!(trace.launch, Launch::Pytest(Entry::ConsoleScript, _));
        run.invocation = Invocation { needs_console_script, ..invocation.clone() };
        run.notes.extend(fallback::notes(
            &origin.root,
            &origin.tree.files,
            layout.libraries(),
            &run.functions,
        ));
        let first = Some(first).filter(|_| trace.unguarded.is_none());
        let layout = trace.unguarded.as_ref().map_or(layout, |it| it.layout.clone());
        let placer = Placer { instrumented, build: &build, layout: &layout, trace };
        let change = |it: &Mutant| it.judgement.is_none().then(|| placer.change(it, sites.get(&it.id)));
        let changes = &Vec::from_iter(run.mutants.iter().map(change));
        let names = &Vec::from_iter(trace.tests.iter().map(|test| test.id.clone()));
        let context = &Context {
            guarded: &build.artifacts,
            origin,
            layout,
            settings,
            instrumented,
            trace,
            names,
            changes,
            builder: Mutex::new(request.as_ref()),
            clock,
            excursions: Default::default(),
        };
        let candidates = Planner::plan(context, &build, &mut run, &places_of(killers, names));
        let suite = trace.suite();
        let mut scheduler = Scheduler::new(&suite, names, &candidates);
        trace.flaky.iter().for_each(|&test| scheduler.distrust(test));
        let trailer = trailing.map(|it| it.settle(context)).transpose()?.flatten().map(Arc::new);
        let runners = vec![LazyRunner::new(context, "0", first, trailer.clone())?];
        work(
            Session { scheduler, context, build: &build, candidates: &candidates, runners, trailer },
            run,
            listener,
        )
    }

    /// `changed` are the slots before which a second suite is to stop, if one is to follow the trace.
    fn trailed(
        &self,
        changed: Option<HashSet<u32>>,
        instrumented: &Instrumented,
        layout: Arc<Layout>,
        trace: impl FnOnce() -> Result<Trace>,
    ) -> Result<(Trace, Option<Trailing<'_>>)> {
        let (launch, (leads, led)) = (Launch::of(&self.invocation), mpsc::channel());
        let is_of_use =
            self.settings.job_count() > 1 && self.origin.may_fork && !matches!(launch, Launch::Command(_));
        let Some(changed) = changed.filter(|it| is_of_use && !it.is_empty()) else {
            return Ok((trace()?, None));
        };
        instrumented.lead(Some((leads, changed)));
        let (origin, timeout) = (&self.origin, self.settings.timeout);
        std::thread::scope(|scope| {
            let trailing = scope
                .spawn(move || Trailing::follow((origin, layout), instrumented, (&launch, timeout), led));
            let trace = trace();
            instrumented.lead(None);
            let trailing = trailing.join()?;
            Ok((trace?, trailing?))
        })
    }

    fn find_targets(&self, sources: Sources, listener: Listener) -> Result<Targets> {
        let find = || Targets::find(&self.origin.root, &self.origin.tree, self.settings, sources);
        let targets = self.clock.time("finding mutants", find)?;
        targets.warnings.iter().try_for_each(|warning| listener(Event::Warning(warning)))?;
        if self.invocation.test_command.is_none() {
            self.origin.interpreter.require_pytest()?;
        }
        Ok(targets)
    }

    fn build(&self, request: &Request, listener: Listener) -> Result<Build> {
        let work = || self.clock.time("building", || native::build(request));
        system::with_news(
            |it| listener(Event::Stage(it)),
            "Building",
            || native::latest_output(request),
            work,
        )
    }

    /// `guarded` is the request for the build, if that has guards in it.
    fn trace_suite(
        &self,
        workspace: &mut Workspace,
        instrumented: &Instrumented,
        guarded: Option<&Request>,
        listener: Listener,
    ) -> Result<Trace> {
        let Self { settings, origin, invocation, clock, .. } = self;
        let plain = guarded.map(|request| {
            || {
                let artifacts = native::plain_build(request, &[])?.map_err(Error::CannotJudge)?;
                let layout = Layout::new(origin, Some(&artifacts));
                layout.kept_in(&request.state.join("unguarded"), origin).cannot("keep a plain build")
            }
        });
        let establish = || {
            runner::establish(
                workspace,
                instrumented,
                (settings, invocation),
                plain.as_ref().map(|it| it as _),
            )
        };
        let trace = system::with_news(
            |it| listener(Event::Stage(it)),
            "Tracing the tests",
            || instrumented.whereabouts.to_string(),
            || clock.time("tracing", establish),
        )?;
        // Not stored with the run, since a message may hold a password.
        if let Some((id, message)) = trace.failing.first_key_value() {
            let message = workspace.as_the_user_knows_it(message);
            let cause = message.lines().last().map_or(".".into(), |it| format!(" with: {it:.200}"));
            listener(Event::Warning(&format!("{id} is left out. In a copy of the project it fails{cause}")))?;
        }
        if let Some(unguarded) = &trace.unguarded {
            listener(Event::Warning(&format!(
                "Guards fail {} with every mutant off, so each native mutant gets a build of its own. To be \
                 quicker, deselect that after `--`.",
                unguarded.cause
            )))?;
        }
        Ok(trace)
    }
}

fn entries_of_changed(changes: &Changes, instrumented: &Instrumented, build: &Build) -> HashSet<u32> {
    let python = instrumented.modules.iter().flat_map(|it| &it.functions).map(|it| &it.0);
    let changed = python.chain(&build.inventory.functions).filter(|it| changes.touch_function(it));
    let changed: HashSet<&String> = changed.map(|it| &it.id).collect();
    let entries = instrumented.entries().chain(build.entries.iter().map(|(id, slot)| (id, *slot)));
    entries.filter(|it| changed.contains(it.0)).map(|it| it.1).collect()
}

fn places_of(killers: &HashMap<String, String>, tests: &[String]) -> HashMap<String, usize> {
    let places: HashMap<&String, usize> = tests.iter().zip(0..).collect();
    killers.iter().filter_map(|(id, test)| Some((id.clone(), *places.get(test)?))).collect()
}

//! All that comes before judging: find the mutants, build once, and trace once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use engine::{Finding, Scheduler};
use model::{Context as _, Error, Event, Invocation, Judgement, Mutant, Result, Run, TestStatus};
use native::{Build, Request};
use project::{Entry, Interpreter, Launch, Project, Settings, Sources};
use runner::{Clock, Compiled, Context, Instrumented, LazyRunner, Trace};
use workspace::{Layout, Origin, Workspace};

use crate::assembly::assemble;
use crate::candidates::Planner;
use crate::changes::{Placer, allot_slots};
use crate::fallback;
use crate::inventory::Targets;

pub(crate) type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

/// What is known before any of the project's code runs.
pub struct Start<'s> {
    pub settings: &'s Settings,
    pub origin: Origin,
    pub(crate) invocation: Invocation,
    pub(crate) clock: Clock,
}

/// Mutants are named by their place in the run that the session was given with.
pub struct Session<'a> {
    pub scheduler: Scheduler<'a>,
    pub(crate) context: &'a Context<'a>,
    pub(crate) build: &'a Build,
    pub(crate) runners: Vec<LazyRunner<'a>>,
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
        Ok(Self { settings, origin, invocation, clock: Clock::default() })
    }

    /// `work` gets the run with no verdicts yet. Of `earlier` verdicts, only the killers are used, as guesses.
    pub fn trace<T>(
        &self,
        sources: Sources,
        earlier: &HashMap<String, Judgement>,
        listener: Listener,
        work: impl FnOnce(Session, Run, Listener) -> Result<T>,
    ) -> Result<T> {
        let Self { settings, origin, invocation, clock } = self;
        let targets = self.find_targets(sources, listener)?;
        let request = origin.build_request(invocation, targets.native_files.clone(), settings.job_count());
        let build = request.as_ref().map(|it| self.build(it, listener)).transpose()?.unwrap_or_default();
        let layout = Arc::new(Layout::new(origin, request.is_some().then_some(&build.artifacts)));
        let (bases, slots) = allot_slots(&build, &targets.modules);
        let instrumented = &Instrumented {
            modules: &targets.modules,
            bases: &bases,
            slots,
            whereabouts: Default::default(),
        };
        let mut first = Workspace::create("0", origin, layout.clone(), slots)?;
        let guarded = request.as_ref().filter(|_| !build.placements.is_empty());
        let trace = &self.trace_suite(&mut first, instrumented, guarded, listener)?;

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
        };
        let candidates = Planner::plan(context, &build, &mut run, &last_killers(earlier, names));
        let suite = trace.suite();
        let mut scheduler = Scheduler::new(&suite, names, &candidates);
        trace.flaky.iter().for_each(|&test| scheduler.distrust(test));
        let runners = vec![LazyRunner::new(context, "0", first)?];
        work(Session { scheduler, context, build: &build, runners }, run, listener)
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
        let Self { settings, origin, invocation, clock } = self;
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

fn last_killers(verdicts: &HashMap<String, Judgement>, tests: &[String]) -> HashMap<String, usize> {
    let places: HashMap<&String, usize> = tests.iter().zip(0..).collect();
    verdicts.iter().filter_map(|(id, it)| Some((id.clone(), *places.get(it.killed_by.first()?)?))).collect()
}

//! All that comes before judging: find the mutants, build once, and trace once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use engine::{Finding, Scheduler};
use languages::python::Module;
use model::{Context as _, Error, Event, Family, Invocation, Judgement, Mutant, Result, Run, TestStatus};
use native::{Build, Placement};
use project::{Entry, Interpreter, Launch, Project, Settings, Sources};
use runner::{Change, Clock, Compiled, Context, Instrumented, Runner};
use workspace::{Layout, Origin, Workspace};

use crate::assembly::assemble;
use crate::candidates::Planner;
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
    pub(crate) runners: Vec<Runner<'a>>,
}

impl Session<'_> {
    pub(crate) fn compile(&mut self, mutants: &[usize]) -> Result<Compiled> {
        let context = self.context;
        let changes = mutants.iter().filter_map(|&it| Some((it, context.changes[it].as_ref()?)));
        context.clock.time("compiling mutants", || runner::compile_mutants(&mut self.runners, changes))
    }

    pub(crate) fn mark_flaky_tests(&self, run: &mut Run) {
        self.scheduler.flaky_tests().into_iter().for_each(|test| run.tests[test].status = TestStatus::Flaky);
    }

    pub fn judge(&mut self, mutants: &[usize], take: &mut dyn FnMut(Finding) -> Result<()>) -> Result<()> {
        self.open_workers(mutants.len())?;
        self.scheduler.judge(&mut self.runners, mutants, take)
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
        let targets =
            clock.time("finding mutants", || Targets::find(&origin.root, &origin.tree, settings, sources))?;
        targets.warnings.iter().try_for_each(|warning| listener(Event::Warning(warning)))?;
        if invocation.test_command.is_none() {
            origin.interpreter.require_pytest()?;
        }
        let request = origin.build_request(invocation, targets.native_files.clone(), settings.job_count());
        let mut build = Build::default();
        if let Some(request) = &request {
            let work = || clock.time("building", || native::build(request));
            build = system::with_news(
                |it| listener(Event::Stage(it)),
                "Building",
                || native::latest_output(request),
                work,
            )?;
        }
        let layout = Arc::new(Layout::new(origin, request.is_some().then_some(&build.artifacts)));

        let mut slots = build.switch_bytes as u32;
        let allot = |module: &Module| {
            slots += module.probes.slots;
            slots - module.probes.slots
        };
        let bases: Vec<u32> = targets.modules.iter().map(allot).collect();
        let instrumented = &Instrumented {
            modules: &targets.modules,
            bases: &bases,
            slots: slots.max(1) as usize,
            whereabouts: Default::default(),
        };
        let mut first = Workspace::create("0", origin, layout.clone(), instrumented.slots)?;
        let guarded = request.as_ref().filter(|_| !build.placements.is_empty());
        let plain = guarded.map(|request| {
            || {
                let artifacts = native::plain_build(request, &[])?.map_err(Error::CannotJudge)?;
                let layout = Layout::new(origin, Some(&artifacts));
                layout.kept_in(&request.state.join("unguarded"), origin).cannot("keep a plain build")
            }
        });
        let establish = || {
            runner::establish(
                &mut first,
                instrumented,
                (settings, invocation),
                plain.as_ref().map(|it| it as _),
            )
        };
        let whereabouts = || instrumented.whereabouts.to_string();
        let trace = &system::with_news(
            |it| listener(Event::Stage(it)),
            "Tracing the tests",
            whereabouts,
            || clock.time("tracing", establish),
        )?;

        // Not stored with the run, since a message may hold a password.
        if let Some((id, message)) = trace.failing.first_key_value() {
            let message = first.as_the_user_knows_it(message);
            let cause = message.lines().last().map_or(".".into(), |it| format!(" with: {it:.200}"));
            listener(Event::Warning(&format!("{id} is left out. In a copy of the project it fails{cause}")))?;
        }
        let (mut run, sites) = assemble(origin, &targets, &bases, &build, trace);
        let needs_console_script = matches!(trace.launch, Launch::Pytest(Entry::ConsoleScript, _));
        run.invocation = Invocation { needs_console_script, ..invocation.clone() };
        run.notes.extend(fallback::notes(
            &origin.root,
            &origin.tree.files,
            layout.libraries(),
            &run.functions,
        ));
        let (layout, first) = match &trace.unguarded {
            Some(unguarded) => {
                let note = format!(
                    "Guards fail {} with every mutant off, so each native mutant gets a build of its own. To be \
                     quicker, deselect that after `--`.",
                    unguarded.cause
                );
                listener(Event::Warning(&note))?;
                drop(first);
                (unguarded.layout.clone(), None)
            }
            None => (layout, Some(first)),
        };
        let change = |mutant: &Mutant| {
            let entry = mutant.function_id.as_ref().and_then(|function| build.entries.get(function));
            mutant.judgement.is_none().then(|| {
                match (sites.get(&mutant.id), build.placements.get(&mutant.id)) {
                    (Some((index, site)), _) if layout.compiles(&mutant.file) => Change::Built(
                        mutant.file.clone(),
                        mutant.edits.clone(),
                        site.reached.map(|it| bases[*index] + it),
                    ),
                    (Some((index, site)), _) => {
                        Change::Python { module: &targets.modules[*index], site, base: bases[*index] }
                    }
                    (_, Some(Placement::Switch(switch))) => {
                        let guarded = Change::Switch(
                            *switch,
                            entry.copied().filter(|_| mutant.family == Family::Output),
                        );
                        match trace.unguarded {
                            Some(_) => {
                                Change::Built(mutant.file.clone(), mutant.edits.clone(), guarded.slots().0)
                            }
                            None => guarded,
                        }
                    }
                    _ => Change::Built(mutant.file.clone(), mutant.edits.clone(), None),
                }
            })
        };
        let changes = &Vec::from_iter(run.mutants.iter().map(change));
        let names = &Vec::from_iter(trace.tests.iter().map(|test| test.id.clone()));
        let builder = Mutex::new(request.as_ref());
        let context = &Context {
            guarded: &build.artifacts,
            origin,
            layout,
            settings,
            instrumented,
            trace,
            names,
            changes,
            builder,
            clock,
        };
        let candidates = Planner::plan(context, &build, &mut run, &last_killers(earlier, names));
        let suite = trace.suite();
        let scheduler = Scheduler::new(&suite, names, &candidates);
        trace.flaky.iter().for_each(|&test| scheduler.distrust(test));
        let runners = vec![Runner::new(context, "0", first)?];
        work(Session { scheduler, context, build: &build, runners }, run, listener)
    }
}

fn last_killers(verdicts: &HashMap<String, Judgement>, tests: &[String]) -> HashMap<String, usize> {
    let places: HashMap<&String, usize> = tests.iter().zip(0..).collect();
    verdicts.iter().filter_map(|(id, it)| Some((id.clone(), *places.get(it.killed_by.first()?)?))).collect()
}

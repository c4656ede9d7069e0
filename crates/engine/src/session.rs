//! All that comes before judging: find the mutants, build once, and trace once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use languages::python::Module;
use model::{Error, Event, Family, Invocation, Mutant, Result, Run};
use native::{Build, Placement};

use crate::assembly::assemble;
use crate::clock::Clock;
use crate::inventory::Targets;
use crate::judge::{Bench, Case, Docket, Lane, Record};
use crate::plan::{Change, Planner};
use crate::project::{Interpreter, Sources};
use crate::trace::{self, Instrumented, Suite, Visibility};
use crate::workspace::{Layout, Origin, Workspace};
use crate::{Project, Settings, fallback};

/// A lane takes a moment to set up, so each must have this many mutants to judge.
const LEAST_MUTANTS_PER_LANE: usize = 4;

pub(crate) type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

/// What is known before any of the project's code runs.
pub(crate) struct Start<'s> {
    pub settings: &'s Settings,
    pub origin: Origin,
    pub invocation: Invocation,
    pub clock: Clock,
}

pub(crate) struct Session<'a> {
    pub docket: Docket<'a>,
    pub instrumented: &'a Instrumented<'a>,
    pub build: &'a Build,
    pub lanes: Vec<Lane<'a>>,
    layout: Arc<Layout>,
}

impl Session<'_> {
    pub fn open_lanes(&mut self, mutants: usize) -> Result<()> {
        let Docket { bench, origin, .. } = self.docket;
        for lane in self.lanes.len()..bench.settings.job_count().min(mutants / LEAST_MUTANTS_PER_LANE) {
            let workspace =
                Workspace::create(&lane.to_string(), origin, self.layout.clone(), self.instrumented.slots)?;
            self.lanes.push(Lane::new(bench, workspace, None)?);
        }
        Ok(())
    }
}

impl<'s> Start<'s> {
    pub fn new(project: &Project, settings: &'s Settings) -> Result<Self> {
        let interpreter = Interpreter::find(&project.root, settings.python.as_deref())?;
        let invocation = Invocation {
            python: interpreter.executable.to_string_lossy().into_owned(),
            pytest_args: settings.pytest_args.clone(),
            test_command: settings.test_command.clone(),
            build_command: settings.build_command.clone(),
            timeout: settings.timeout,
            selection: settings.selection()?,
            matrix: settings.matrix,
            since: settings.since.clone(),
        };
        Ok(Self { settings, origin: Origin::new(project, interpreter)?, invocation, clock: Clock::default() })
    }

    /// `work` gets the run with no verdicts yet.
    pub fn trace<T>(
        &self,
        sources: Sources,
        listener: Listener,
        work: impl FnOnce(Session, Run, Listener) -> Result<T>,
    ) -> Result<T> {
        let Self { settings, origin, invocation, clock } = self;
        let targets =
            clock.time("finding mutants", || Targets::find(&origin.root, &origin.tree, settings, sources))?;
        targets.warnings.iter().try_for_each(|warning| listener(Event::Warning(warning)))?;
        if settings.test_command.is_none() {
            origin.interpreter.require_pytest()?;
        }
        let request = origin.build_request(invocation, targets.native_files.clone(), settings.job_count());
        let mut build = Build::default();
        if let Some(request) = &request {
            listener(Event::Stage("Building"))?;
            build = clock.time("building", || native::build(request))?;
        }
        let layout = Arc::new(Layout::new(origin, request.is_some().then_some(&build.artifacts)));

        listener(Event::Stage("Tracing the tests"))?;
        let mut slots = build.switch_bytes as u32;
        let allot = |module: &Module| {
            slots += module.probes.slots;
            slots - module.probes.slots
        };
        let bases: Vec<u32> = targets.modules.iter().map(allot).collect();
        let instrumented =
            &Instrumented { modules: &targets.modules, bases: &bases, slots: slots.max(1) as usize };
        let mut first = Workspace::create("0", origin, layout.clone(), instrumented.slots)?;
        let guarded = request.as_ref().filter(|_| !build.placements.is_empty());
        let plain = guarded.map(|request| {
            || {
                Ok(Layout::new(
                    origin,
                    Some(&native::plain_build(request, None)?.map_err(Error::CannotJudge)?),
                ))
            }
        });
        let (suite, link) = clock.time("tracing", || {
            trace::establish(&mut first, &layout, instrumented, settings, plain.as_ref().map(|it| it as _))
        })?;

        let (mut run, sites) = assemble(origin, &targets, &bases, (&build, &layout), &suite);
        run.invocation = invocation.clone();
        run.notes.extend(fallback::notes(
            &origin.root,
            &origin.tree.files,
            layout.libraries(),
            &run.functions,
        ));
        let case = |mutant: &Mutant| {
            let entry = mutant.function_id.as_ref().and_then(|function| build.entries.get(function));
            let change = match (sites.get(&mutant.id), build.placements.get(&mutant.id)) {
                (Some((index, site)), _) => {
                    Change::Python { module: &targets.modules[*index], site, base: bases[*index] }
                }
                (_, Some(Placement::Switch(switch))) => {
                    Change::Switch(*switch, entry.copied().filter(|_| mutant.family == Family::Output))
                }
                _ => Change::Built,
            };
            mutant.judgement.is_none().then(|| Case::new(mutant, change, entry.copied(), invocation))
        };
        let cases: Vec<Option<Case>> = run.mutants.iter().map(case).collect();
        let visibility =
            Visibility::new(&origin.root, &origin.tree.files, &suite, files_run(instrumented, &suite));
        let planner = Planner::new(&suite, &visibility, settings);
        let files = targets.modules.iter().map(|module| module.source.file.clone()).collect();
        let bench = &Bench { planner: &planner, settings, files, exclusive: Mutex::default(), clock };
        let record = &Record::new(&suite);
        let docket = Docket { bench, record, origin, request: request.as_ref(), cases: &cases };
        let lanes = vec![Lane::new(bench, first, link)?];
        work(Session { docket, instrumented, build: &build, lanes, layout }, run, listener)
    }
}

/// Each mutated Python file, with the tests that ran any of it.
fn files_run(instrumented: &Instrumented, suite: &Suite) -> impl Iterator<Item = (String, BTreeSet<usize>)> {
    instrumented.modules.iter().zip(instrumented.bases).map(|(module, &base)| {
        let tests = (base..base + module.probes.slots).flat_map(|slot| suite.setters_of(slot));
        (module.source.file.clone(), tests.collect())
    })
}

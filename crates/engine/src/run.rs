//! The main job, from the settings to a run with a verdict for each mutant.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use languages::python::Module;
use model::{Error, Event, Invocation, Mutant, Result, Run, TestStatus};
use native::{Build, Placement, Request};

use crate::assembly::assemble;
use crate::clock::Clock;
use crate::inventory::Targets;
use crate::judge::{Bench, Case, Docket, Lane, Record};
use crate::plan::{Change, Planner};
use crate::project::{BUILDS_FOLDER, Interpreter};
use crate::trace::{self, Instrumented, Suite, Visibility};
use crate::workspace::{Layout, Origin, Workspace};
use crate::{Project, Settings, fallback};

/// A lane takes a moment to set up, so each must have this many mutants to judge.
const LEAST_MUTANTS_PER_LANE: usize = 4;

type Listener<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

/// An interrupted run is returned with the verdicts so far, and is not `complete`.
pub fn run(project: &Project, settings: &Settings, listener: Listener) -> Result<Run> {
    let clock = Clock::default();
    let (selection, tree) = (settings.selection()?, project.tree()?);
    let targets =
        clock.time("finding mutants", || Targets::find(&project.root, &tree, settings, &selection))?;
    targets.warnings.iter().try_for_each(|warning| listener(Event::Warning(warning)))?;
    let interpreter = Interpreter::find(&project.root, settings.python.as_deref())?;
    if settings.test_command.is_none() {
        interpreter.require_pytest()?;
    }
    let invocation = Invocation {
        python: interpreter.executable.to_string_lossy().into_owned(),
        pytest_args: settings.pytest_args.clone(),
        test_command: settings.test_command.clone(),
        build_command: settings.build_command.clone(),
        timeout: settings.timeout,
        selection,
    };
    let origin = Origin { root: project.root.clone(), state: project.state(), tree, interpreter };
    let request = origin.build_request(&invocation, targets.native_files.clone(), settings.job_count());
    let mut build = Build::default();
    if let Some(request) = &request {
        listener(Event::Stage("Building"))?;
        build = clock.time("building", || native::build(request))?;
    }
    let layout = Arc::new(Layout::new(&origin, request.is_some().then_some(&build.artifacts)));

    listener(Event::Stage("Tracing the tests"))?;
    let mut slots = build.switch_bytes as u32;
    let allot = |module: &Module| {
        slots += module.probes.slots;
        slots - module.probes.slots
    };
    let bases: Vec<u32> = targets.modules.iter().map(allot).collect();
    let instrumented =
        Instrumented { modules: &targets.modules, bases: &bases, slots: slots.max(1) as usize };
    let mut first = Workspace::create("0", &origin, layout.clone(), instrumented.slots)?;
    let guarded = request.as_ref().filter(|_| !build.placements.is_empty());
    let plain = guarded.map(|request| {
        || Ok(Layout::new(&origin, Some(&native::plain_build(request, None)?.map_err(Error::CannotJudge)?)))
    });
    let (suite, link) = clock.time("tracing", || {
        trace::establish(&mut first, &layout, &instrumented, settings, plain.as_ref().map(|it| it as _))
    })?;

    let (mut run, sites) = assemble(&origin, &targets, &bases, (&build, &layout), &suite);
    run.invocation = invocation;
    run.notes.extend(fallback::notes(&origin.root, &origin.tree.files, layout.libraries(), &run.functions));
    let case = |mutant: &Mutant| {
        let change = match (sites.get(&mutant.id), build.placements.get(&mutant.id)) {
            (Some((index, site)), _) => {
                Change::Python { module: &targets.modules[*index], site, base: bases[*index] }
            }
            (_, Some(Placement::Switch(switch))) => Change::Switch(*switch),
            _ => Change::Built,
        };
        let entry = mutant.function_id.as_ref().and_then(|function| build.entries.get(function));
        mutant.judgement.is_none().then(|| Case::new(mutant, change, entry.copied()))
    };
    let cases: Vec<Option<Case>> = run.mutants.iter().map(case).collect();
    let visibility =
        Visibility::new(&origin.root, &origin.tree.files, &suite, files_run(&instrumented, &suite));
    let planner = Planner::new(&suite, &visibility, settings);
    let files = targets.modules.iter().map(|module| module.source.file.clone()).collect();
    let bench = Bench { planner: &planner, settings, files, exclusive: Mutex::default(), clock: &clock };
    let pending = cases.iter().flatten().count();
    listener(Event::Planned { run: &run, pending })?;

    let record = Record::new(&suite);
    let judging = || {
        let mut lanes = vec![Lane::new(&bench, first, link)?];
        for lane in 1..settings.job_count().min(pending / LEAST_MUTANTS_PER_LANE) {
            let workspace =
                Workspace::create(&lane.to_string(), &origin, layout.clone(), instrumented.slots)?;
            lanes.push(Lane::new(&bench, workspace, None)?);
        }
        let docket = Docket {
            bench: &bench,
            record: &record,
            origin: &origin,
            request: request.as_ref(),
            cases: &cases,
        };
        docket.judge(&mut lanes, &mut |mutant, judgement| {
            listener(Event::Judged { mutant, judgement: &judgement })?;
            run.mutants[mutant].judgement = Some(judgement);
            Ok(())
        })
    };
    match judging() {
        Err(Error::Interrupted) => {}
        other => run.complete = other.map(|()| true)?,
    }
    for test in record.distrusted() {
        run.tests[test].status = TestStatus::Flaky;
    }
    run.timings = Some(clock.timings(&suite));
    run.classify_functions();
    Ok(run)
}

/// Each mutated Python file, with the tests that ran any of it.
fn files_run(instrumented: &Instrumented, suite: &Suite) -> impl Iterator<Item = (String, BTreeSet<usize>)> {
    instrumented.modules.iter().zip(instrumented.bases).map(|(module, &base)| {
        (
            module.source.file.clone(),
            (base..base + module.probes.slots).flat_map(|slot| suite.setters_of(slot)).collect(),
        )
    })
}

impl Origin {
    /// `None` for a project that has nothing to build.
    pub(crate) fn build_request(
        &self,
        invocation: &Invocation,
        targets: Vec<String>,
        jobs: usize,
    ) -> Option<Request> {
        (invocation.build_command.is_some() || native::needs_build(&self.root, &self.tree.files)).then(|| {
            Request {
                root: self.root.clone(),
                state: self.state.join(BUILDS_FOLDER),
                python: self.interpreter.executable.clone(),
                files: self.tree.files.clone(),
                targets,
                selection: invocation.selection.clone(),
                command: invocation.build_command.clone(),
                jobs,
            }
        })
    }
}

//! The main job, from the settings to a run with a verdict for each mutant.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use languages::python::{Module, Site};
use model::{
    Error, Event, Function, Inventory, Invocation, Judgement, LeftOut, Result, Run, Test, TestStatus, Verdict,
};
use native::{Build, Placement, Request};

use crate::clock::Clock;
use crate::inventory::{Targets, unjudged_run};
use crate::judge::{Bench, Lane, Record, judge_all, judge_rebuilt, settle_by_compiling};
use crate::plan::{Change, Planner};
use crate::project::Interpreter;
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
    let names: Vec<_> = run.mutants.iter().map(|it| (it.file.clone(), it.function_id.clone())).collect();
    let changes: Vec<Option<Change>> = (run.mutants.iter())
        .map(|mutant| match (sites.get(&mutant.id), build.placements.get(&mutant.id)) {
            _ if mutant.judgement.is_some() => None,
            (Some((index, site)), _) => {
                Some(Change::Python { module: &targets.modules[*index], site, base: bases[*index] })
            }
            (_, Some(Placement::Switch(switch))) => Some(Change::Switch(*switch)),
            _ => Some(Change::Built),
        })
        .collect();
    let visibility =
        Visibility::new(&origin.root, &origin.tree.files, &suite, files_run(&instrumented, &suite));
    let planner = Planner::new(&suite, &visibility, settings);
    let files = targets.modules.iter().map(|module| module.source.file.clone()).collect();
    let bench = Bench { planner: &planner, settings, files, exclusive: Mutex::default(), clock: &clock };
    let pending = changes.iter().flatten().count();
    listener(Event::Planned { run: &run, pending })?;

    let record = Record::new(&suite);
    let plan = |mutant: usize| {
        changes[mutant]
            .map(|change| planner.plan(mutant, &names[mutant].0, names[mutant].1.as_deref(), change))
    };
    let edits: HashMap<usize, Vec<model::Edit>> = (changes.iter().enumerate())
        .filter(|(_, change)| matches!(change, Some(Change::Built)))
        .map(|(mutant, _)| (mutant, run.mutants[mutant].edits.clone()))
        .collect();
    let mut give = |mutant: usize, judgement: Judgement| {
        listener(Event::Judged { mutant, judgement: &judgement })?;
        run.mutants[mutant].judgement = Some(judgement);
        Ok(())
    };
    let judging = || -> Result<()> {
        let mut lanes = vec![Lane::new(&bench, first, link)?];
        for lane in 1..settings.job_count().min(pending / LEAST_MUTANTS_PER_LANE) {
            lanes.push(Lane::new(
                &bench,
                Workspace::create(&lane.to_string(), &origin, layout.clone(), instrumented.slots)?,
                None,
            )?);
        }
        let compiles = settings.test_command.is_none() || origin.interpreter.has_pytest;
        let settled = clock.time("compiling mutants", || {
            settle_by_compiling(&mut lanes, if compiles { &changes } else { &[] })
        })?;
        let done: HashSet<usize> = settled
            .verdicts
            .iter()
            .map(|it| it.0)
            .chain(settled.duplicates.values().flatten().copied())
            .collect();
        let mut give_all = |mutant: usize, judgement: Judgement| {
            settled
                .duplicates
                .get(&mutant)
                .into_iter()
                .flatten()
                .try_for_each(|&twin| give(twin, judgement.clone()))?;
            give(mutant, judgement)
        };
        settled.verdicts.iter().try_for_each(|(mutant, judgement)| give_all(*mutant, judgement.clone()))?;
        let (mut switched, mut rebuilt) = (Vec::new(), Vec::new());
        for mutant in (0..changes.len()).filter(|mutant| !done.contains(mutant)) {
            match plan(mutant) {
                Some(Ok(_)) if edits.contains_key(&mutant) => rebuilt.push(mutant),
                Some(Ok(job)) => switched.push((mutant, job.route)),
                Some(Err(judgement)) => give_all(mutant, judgement)?,
                None => {}
            }
        }
        judge_all(&mut lanes, &planner, &record, switched, &|mutant| plan(mutant)?.ok(), &mut give_all)?;
        lanes.truncate(1);
        for (mutant, request) in rebuilt.into_iter().zip(request.iter().cycle()) {
            let file = &names[mutant].0;
            let source = languages::Source::read(&origin.root, file).map_err(Error::CannotJudge)?;
            match native::plain_build(request, Some((file, &source.apply(&edits[&mutant]))))? {
                Err(said) => give_all(mutant, Judgement::because(Verdict::Unviable, first_error(&said)))?,
                Ok(artifacts) => {
                    let own = Layout::new(&origin, Some(&artifacts));
                    let mut rebuilt =
                        Lane::new(&bench, Workspace::create("rebuilt", &origin, own.into(), 1)?, None)?;
                    if let Some(Ok(job)) = plan(mutant) {
                        let mut judgement =
                            judge_rebuilt(&mut lanes[0], &mut rebuilt, &planner, &record, job)?;
                        let entry = names[mutant].1.as_ref().and_then(|function| build.entries.get(function));
                        let never_ran = !suite.is_blind && entry.is_some_and(|&slot| !suite.was_set(slot));
                        if never_ran && judgement.verdict == Verdict::Survived {
                            judgement = Judgement::of(Verdict::NotCovered);
                        }
                        give_all(mutant, judgement)?;
                    }
                }
            }
        }
        Ok(())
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

fn first_error(said: &str) -> &str {
    said.lines().find(|line| line.contains("error")).unwrap_or("it does not compile").trim()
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

/// The run before any verdict, and by id each Python mutant's module and site.
fn assemble(
    origin: &Origin,
    targets: &Targets,
    bases: &[u32],
    (build, layout): (&Build, &Layout),
    suite: &Suite,
) -> (Run, HashMap<String, (usize, Site)>) {
    let mut inventory = Inventory { left_out: targets.left_out.clone(), ..Inventory::default() };
    inventory.extend(build.inventory.clone());
    for function in &mut inventory.functions {
        note_tests(function, build.entries.get(&function.id).copied(), suite);
    }
    let test_files: HashSet<&String> =
        suite.tests.iter().filter(|it| it.collected.is_function).map(|it| &it.collected.file).collect();
    let mut sites = HashMap::new();
    for (index, (module, &base)) in targets.modules.iter().zip(bases).enumerate() {
        let file = &module.source.file;
        if test_files.contains(file) && !targets.named.contains(file) {
            inventory.left_out.push(LeftOut { file: file.clone(), reason: "test code".into() });
            continue;
        }
        if layout.compiles(file) {
            let reason = "the build compiles it, and the tests load the library in its place".into();
            inventory.left_out.push(LeftOut { file: file.clone(), reason });
            continue;
        }
        for (mutant, site) in module.mutants(|slot| suite.was_set(base + slot)) {
            sites.insert(mutant.id.clone(), (index, site));
            inventory.mutants.push(mutant);
        }
        for (mut function, entered) in module.functions.iter().cloned() {
            note_tests(&mut function, entered.map(|slot| base + slot), suite);
            inventory.functions.push(function);
        }
    }
    let mut run = unjudged_run(&origin.root, inventory);
    // The edits fit the bytes that were analysed, whatever the user has saved since.
    for source in targets.modules.iter().map(|module| &module.source) {
        run.sources.entry(source.file.clone()).and_modify(|hash| *hash = Run::hash_source(&source.bytes));
    }
    run.tests = listed_tests(suite);
    if suite.is_blind {
        run.notes.push("The tests do not load with probes in the source, so each mutant faced all of them, and none is called not-covered.".into());
    }
    (run, sites)
}

/// The trace's tests keep their places; what failed before it could be listed comes last.
fn listed_tests(suite: &Suite) -> Vec<Test> {
    let status = |test: usize| match () {
        () if suite.is_left_out(test) => TestStatus::Failing,
        () if suite.tests[test].report.skipped => TestStatus::Skipped,
        () => TestStatus::Passed,
    };
    let ids: HashSet<&String> = suite.tests.iter().map(|test| &test.collected.id).collect();
    let traced = suite
        .tests
        .iter()
        .enumerate()
        .map(|(index, it)| (&it.collected.id, status(index), it.report.seconds));
    let unlisted =
        suite.failing.keys().filter(|id| !ids.contains(id)).map(|id| (id, TestStatus::Failing, 0.0));
    traced.chain(unlisted).map(|(id, status, seconds)| Test { id: id.clone(), status, seconds }).collect()
}

fn note_tests(function: &mut Function, entered: Option<u32>, suite: &Suite) {
    let mut tests: Vec<_> =
        entered.into_iter().flat_map(|slot| suite.setters_of(slot)).map(|test| &suite.tests[test]).collect();
    tests.sort_by(|a, b| a.report.seconds.total_cmp(&b.report.seconds));
    function.reached_by_count = tests.len();
    function.reached_by =
        tests.iter().take(Function::TESTS_NAMED).map(|test| test.collected.id.clone()).collect();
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
                state: self.state.join("native"),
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

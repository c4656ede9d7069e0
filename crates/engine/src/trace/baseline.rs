//! The trace, and the further passes that explain each test that fails in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use languages::python::{Module, RETURN_KINDS};
use model::{Context, Error, Result};
use serde_json::json;

use super::record::{Pass, Recorder};
use super::{Suite, TracedTest, loaded, outputs};
use crate::Settings;
use crate::worker::{Collected, Link, TestReport};
use crate::workspace::{Layout, Workspace};

/// pytest's status for a bad command line, and also for a conftest file that does not import.
const USAGE_ERROR: i32 = 4;
/// A quick test that fails gets this many more chances to show that it is only flaky.
const RETRIES: usize = 4;
const QUICK_SECONDS: f64 = 2.0;

/// The Python files with their probes, and where each one's slots begin.
pub(crate) struct Instrumented<'a> {
    pub modules: &'a [Module],
    pub bases: &'a [u32],
    pub slots: usize,
}

impl Instrumented<'_> {
    /// Returned values are written to `outputs`, if it is given.
    pub(super) fn while_in<T>(
        &self,
        recorder: &mut Recorder,
        outputs: Option<&Path>,
        work: impl FnOnce(&mut Recorder) -> Result<T>,
    ) -> Result<T> {
        let mut watches = BTreeMap::new();
        for (module, &base) in self.modules.iter().zip(self.bases) {
            let (bytes, own) = module.probes.instrument(&module.source, base);
            recorder.workspace.write(&module.source.file, &bytes)?;
            watches.extend(own);
        }
        let kinds: Vec<&str> = RETURN_KINDS.iter().map(|(name, _)| *name).collect();
        let table = json!({"return_kinds": kinds, "watches": watches, "outputs": outputs}).to_string();
        std::fs::write(recorder.workspace.watches_file(), table).cannot("write in .mutascope")?;
        let result = work(recorder)?;
        std::fs::remove_file(recorder.workspace.watches_file()).cannot("write in .mutascope")?;
        self.modules.iter().try_for_each(|it| recorder.workspace.write(&it.source.file, &it.source.bytes))?;
        Ok(result)
    }
}

/// `plain` makes a build with no guards, where ours has some. The link is to a worker that can go on.
pub(crate) fn establish(
    workspace: &mut Workspace,
    layout: &Layout,
    instrumented: &Instrumented,
    settings: &Settings,
    plain: Option<&dyn Fn() -> Result<Layout>>,
) -> Result<(Suite, Option<Link>)> {
    let mut recorder = Recorder {
        workspace,
        link: None,
        arguments: &settings.pytest_args,
        slots: instrumented.slots,
        direct: settings.shortcuts,
    };
    if let Some(command) = &settings.test_command {
        let mut suite = trace_command(&mut recorder, instrumented, command)?;
        suite.inputs.has_unseen_readers = true;
        suite.observed = outputs::observe(&mut recorder, instrumented, &suite, settings)?;
        return Ok((suite, None));
    }
    // Started before the probes are written, it can later serve without them.
    let link = Link::start(recorder.workspace)?;
    recorder.keep(link)?;
    let traced = instrumented.while_in(&mut recorder, None, |recorder| pass_over_deaths(recorder, None))?;
    // A failure is explained by pytest itself.
    recorder.direct = false;
    let explained = explain_failures(&mut recorder, traced);
    if let Some(plain) =
        plain.filter(|_| explained.as_ref().map_or(true, |(suite, _)| !suite.failing.is_empty()))
    {
        check_our_build(&recorder, plain()?, explained.as_ref().ok().map(|(suite, _)| suite))?;
    }
    let (mut suite, modules) = explained?;
    let mutated: Vec<&str> = instrumented.modules.iter().map(|module| &*module.source.file).collect();
    loaded::check(recorder.workspace, layout, &mutated, &modules)?;
    require_a_passing_test(&suite, recorder.workspace)?;
    suite.inputs.has_unseen_readers |= layout.libraries().next().is_some();
    suite.observed = outputs::observe(&mut recorder, instrumented, &suite, settings)?;
    Ok((suite, recorder.link))
}

type Finished = (Suite, Vec<(String, String)>);

/// A test that takes the process down is left out, and the pass is made again.
fn pass_over_deaths(recorder: &mut Recorder, only: Option<(&Suite, &[usize])>) -> Result<Result<Finished>> {
    let mut deaths = BTreeMap::new();
    loop {
        recorder.workspace.leave_out(deaths.keys())?;
        match recorder.pass(only)? {
            Pass::Finished(mut suite, modules) => {
                suite.failing.extend(deaths);
                let failures = suite
                    .tests
                    .iter()
                    .filter_map(|it| Some((it.collected.id.clone(), it.report.failure.clone()?)));
                suite.failing.extend(failures.collect::<Vec<_>>());
                return Ok(Ok((*suite, modules)));
            }
            Pass::Died(id) if !deaths.contains_key(&id) => {
                drop(deaths.insert(id, "it ends the process".into()))
            }
            Pass::Died(id) => {
                return Ok(Err(Error::CannotJudge(format!(
                    "{id} ends the process with no mutant; deselect it"
                ))));
            }
            Pass::Refused(USAGE_ERROR, said)
                if !recorder.arguments.is_empty() && !said.contains("conftest") =>
            {
                return Ok(Err(Error::Usage(format!("pytest refuses its arguments:\n{said}"))));
            }
            Pass::Refused(_, said) => {
                return Ok(Err(Error::CannotJudge(format!("pytest fails with no mutant:\n{said}"))));
            }
        }
    }
}

/// A test that failed in the trace fails anyway, fails by chance, or fails because of the probes.
fn explain_failures(recorder: &mut Recorder, traced: Result<Finished>) -> Result<Finished> {
    let Ok((mut suite, modules)) = traced else { return without_a_trace(recorder) };
    let failed: Vec<usize> = (0..suite.tests.len()).filter(|&test| suite.is_left_out(test)).collect();
    // A file that does not load, or a test that ends the process, may have hidden other tests.
    let hid_tests = suite.failing.len() > failed.len();
    let cost = suite.start_seconds + failed.iter().map(|&test| suite.tests[test].report.seconds).sum::<f64>();
    let mut passed_alone = BTreeSet::new();
    let mut failed_alone = BTreeSet::new();
    for _ in 0..if failed.is_empty() {
        0
    } else if cost < QUICK_SECONDS {
        RETRIES
    } else {
        1
    } {
        let Ok((again, _)) = pass_over_deaths(recorder, Some((&suite, &failed)))? else { break };
        for &test in &failed {
            let fails = again
                .tests
                .iter()
                .all(|it| it.collected.key != suite.tests[test].collected.key || it.report.failure.is_some());
            if fails {
                failed_alone.insert(test)
            } else {
                passed_alone.insert(test)
            };
        }
    }
    for &test in passed_alone.intersection(&failed_alone) {
        suite.flaky.insert(test);
        suite.failing.remove(&suite.tests[test].collected.id);
    }
    if hid_tests || !passed_alone.is_subset(&failed_alone) {
        let (plain, _) = pass_over_deaths(recorder, None)??;
        if plain.tests.len() != suite.tests.len() {
            return without_a_trace(recorder);
        }
        for &test in failed.iter().filter(|test| !suite.flaky.contains(test)) {
            if plain.tests[test].report.failure.is_none() {
                suite.failing.remove(&suite.tests[test].collected.id);
                suite.tests[test] = TracedTest { is_opaque: true, ..plain.tests[test].clone() };
            }
        }
    }
    Ok((suite, modules))
}

fn without_a_trace(recorder: &mut Recorder) -> Result<Finished> {
    let (mut suite, modules) = pass_over_deaths(recorder, None)??;
    suite.tests.iter_mut().for_each(|test| test.is_opaque = true);
    Ok((Suite { is_blind: true, ..suite }, modules))
}

/// `ours` is `None` if the suite does not run at all on our build.
fn check_our_build(recorder: &Recorder, layout: Layout, ours: Option<&Suite>) -> Result<()> {
    let mut workspace = Workspace::create("plain", recorder.workspace.origin, layout.into(), recorder.slots)?;
    let mut plain = Recorder {
        workspace: &mut workspace,
        link: None,
        arguments: recorder.arguments,
        slots: recorder.slots,
        direct: false,
    };
    let failed =
        ours.map(|ours| (ours, Vec::from_iter((0..ours.tests.len()).filter(|&test| ours.is_left_out(test)))));
    let only = failed.as_ref().filter(|(ours, tests)| ours.failing.len() == tests.len());
    let mut broken: Vec<String> =
        ours.map_or(vec!["the whole suite".into()], |it| it.failing.keys().cloned().collect());
    // The failing tests alone are quick to try, but only the whole suite shows that they pass in their place.
    for only in [only.map(|(ours, tests)| (*ours, &tests[..])), None] {
        let Ok((suite, _)) = pass_over_deaths(&mut plain, only)? else { return Ok(()) };
        broken.retain(|id| !suite.failing.contains_key(id));
        if broken.is_empty() {
            return Ok(());
        }
    }
    let listed =
        broken.iter().take(10).map(|id| format!("\n  {id}: {}", ours.map_or("", |it| &it.failing[id])));
    Err(Error::CannotJudge(format!(
        "these pass on a plain build, but fail on mutascope's with every mutant off:{}\n\
         Deselect them after `--`, or exclude the file whose guards they notice.",
        listed.collect::<String>()
    )))
}

fn require_a_passing_test(suite: &Suite, workspace: &Workspace) -> Result<()> {
    if (0..suite.tests.len()).any(|test| !suite.is_left_out(test) && !suite.tests[test].report.skipped) {
        return Ok(());
    }
    let failures = suite
        .failing
        .iter()
        .take(3)
        .map(|(id, why)| format!("\n{id}:\n{}", workspace.as_the_user_knows_it(why)));
    Err(Error::CannotJudge(if !suite.failing.is_empty() {
        format!("no test passes with no mutant; make one pass first.{}", failures.collect::<String>())
    } else if suite.tests.is_empty() {
        "pytest finds no tests. Add one in a test_*.py file, or say where they are after `--`.".into()
    } else {
        "every test is skipped; install what they need, or select others after `--`.".into()
    }))
}

/// A command is a suite of one test, which may do anything.
fn trace_command(recorder: &mut Recorder, instrumented: &Instrumented, line: &str) -> Result<Suite> {
    let run = |recorder: &mut Recorder| {
        Ok((recorder.workspace.run_and_restore(line)?, recorder.workspace.take_hits()?))
    };
    let began = std::time::Instant::now();
    let (plain, _) = run(recorder)?;
    let report = TestReport { seconds: began.elapsed().as_secs_f64(), ..TestReport::default() };
    if plain.status != 0 {
        let said = recorder.workspace.as_the_user_knows_it(&plain.output);
        return Err(Error::CannotJudge(format!(
            "the test command exits with {} with no mutant:\n{said}",
            plain.status
        )));
    }
    let (traced, hits) = instrumented.while_in(recorder, None, run)?;
    if traced.status == 0 && hits.is_empty() {
        return Err(Error::CannotJudge(
            "the test command runs none of the code in mutascope's copy of the project. Start Python in it as \
             `python`, and name files by relative paths."
                .into(),
        ));
    }
    let mut setters = vec![Vec::new(); instrumented.slots];
    hits.into_iter().for_each(|slot| setters[slot as usize].push(0));
    let collected =
        Collected { id: line.into(), key: (line.into(), 0), file: String::new(), is_function: false };
    let tests = vec![TracedTest { collected, report, is_opaque: true }];
    Ok(Suite {
        tests,
        setters,
        set_early: vec![None; instrumented.slots],
        is_blind: traced.status != 0,
        ..Suite::default()
    })
}

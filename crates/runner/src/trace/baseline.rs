//! The trace, and the plain pass that explains each test that fails in it.

mod lost;
mod slowdowns;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::Command;
use std::time::Instant;

use model::{Context, Error, Invocation, Result};
use project::{Entry, Launch, Settings};
use system::fence::{Journal, Mode};
use workspace::{Layout, Workspace};

pub use self::lost::LostTests;
use super::facts::Unguarded;
use super::record::{self, Pass};
use super::{Instrumented, Probing, Trace, compiled, loaded, outputs};
use crate::link::hash_seed;

/// pytest's status for a bad command line, and also for a conftest file that does not import.
const USAGE_ERROR: i32 = 4;
const NO_TESTS: i32 = 5;

/// Tests that need each other are left out in at most this many steps.
const MOST_ROUNDS: usize = 12;

const OUR_FAULT: &str =
    "the tests pass in the project and not in mutascope's copy of it, which is mutascope's fault";

const A_COMMAND: &str = "some test of a plain command";

const TURNS_THAT_RULE_OUT_CHANCE: usize = 3;

type Failing = BTreeMap<String, String>;
type Finished = (Trace, Vec<(String, String)>);

/// `plain_build` makes a build with no guards, where ours has some.
pub fn establish(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    (settings, invocation): (&Settings, &Invocation),
    plain_build: Option<&dyn Fn() -> Result<Layout>>,
) -> Result<Trace> {
    let launch = &Launch::of(invocation);
    let mut trace = match (launch, &invocation.test_command) {
        (Launch::Command(line), _) => {
            trace_command(workspace, instrumented, line, slowdowns::needs_a_shell())?
        }
        (_, None) => trace_tests(workspace, instrumented, launch, plain_build)?,
        (_, Some(line)) => match trace_tests(workspace, instrumented, launch, plain_build) {
            Ok(trace) if trace.usual_status == 0 => trace,
            // The script does more than start one run of unittest's.
            Ok(_) | Err(Error::CannotJudge(_)) => {
                trace_command(workspace, instrumented, line, slowdowns::script_is_not_followed())?
            }
            Err(error) => return Err(error),
        },
    };
    trace.slowdowns.extend(slowdowns::of(&trace, workspace));
    trace.set_as_source = compiled::slots_set_as_source(workspace, instrumented, &trace)?;
    trace.observed = outputs::observe(workspace, instrumented, &trace, settings)?;
    trace.is_shared = trace.outside.is_some() && !workspace.origin.shared().is_empty();
    Ok(trace)
}

/// One pass with probes, in which a test that fails has still reached what it did. None if it does not finish.
pub fn trace_once(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
) -> Result<Option<Trace>> {
    let pass =
        instrumented.while_in(workspace, Probing::Reach, |it| record::pass(it, instrumented, launch))?;
    Ok(if let Pass::Finished(trace, _) = pass { Some(*trace) } else { None })
}

impl Trace {
    /// One pass with probes, and whether it leaves nothing for [`establish`] to explain. None if it does not finish.
    pub fn glance(
        workspace: &mut Workspace,
        instrumented: &Instrumented,
        launch: &Launch,
    ) -> Result<Option<(Self, bool)>> {
        let pass =
            instrumented.while_in(workspace, Probing::Reach, |it| record::pass(it, instrumented, launch))?;
        let Pass::Finished(mut trace, modules) = pass else { return Ok(None) };
        loaded::check(workspace, &instrumented.files(), &modules)?;
        trace.slowdowns = slowdowns::of(&trace, workspace);
        let is_clean = trace.failing.is_empty()
            && trace.usual_status == 0
            && trace.tests.iter().any(|it| !it.is_skipped);
        if is_clean && trace.tests.iter().all(|it| it.seconds > 0.0) {
            trace.lost = LostTests::find(workspace, instrumented, launch, &trace)?;
        }
        Ok(Some((*trace, is_clean)))
    }
}

/// A later test may need one that fails, so the suite is traced again without those until the rest pass.
fn trace_tests(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
    plain_build: Option<&dyn Fn() -> Result<Layout>>,
) -> Result<Trace> {
    let mut explained = pass_and_explain(workspace, None, instrumented, launch, &Failing::new())?;
    let ours = explained.as_ref().ok().map(|(trace, _)| trace);
    // A script that can't be followed at all is run as a command anyway.
    if ours.map_or(matches!(launch, Launch::Pytest(..)), |it| !it.failing.is_empty()) {
        let needless = ours.filter(|it| it.fails_alone).map(passing);
        let may_pass = |workspace: &mut Workspace, launch: &Launch| match &needless {
            Some(ids) => Ok(matches!(status_without(ids, workspace, instrumented, launch)?, 0 | NO_TESTS)),
            None => Ok::<_, Error>(true),
        };
        if may_pass(workspace, launch)? && is_broken_by_the_worker(workspace, instrumented, launch)? {
            let why = slowdowns::broken_by_the_worker(ours.and_then(|it| it.failing.keys().next()));
            return trace_command(workspace, instrumented, &launch.as_command(), why);
        }
        if let Launch::Pytest(Entry::Module, arguments) = launch
            && let other = Launch::Pytest(Entry::ConsoleScript, arguments.clone())
            && may_pass(workspace, &other)?
            && status_without(&Failing::new(), workspace, instrumented, &other)? == 0
        {
            return trace_tests(workspace, instrumented, &other, plain_build);
        }
    }
    let (mut plain, mut unguarded) = (None, None);
    if let Some(build) = plain_build.filter(|_| ours.is_none_or(|it| !it.failing.is_empty())) {
        let mut other = Workspace::create("plain", workspace.origin, build()?.into(), instrumented.slots)?;
        if let Ok(theirs) = pass_over_deaths(&mut other, instrumented, launch, false, &Failing::new())?
            && let Some(cause) = broken_by_guards(ours, &theirs.0)
        {
            unguarded = Some(Unguarded { layout: other.layout.clone(), cause });
            (explained, plain) = (Ok(explain(explained.ok(), theirs)), Some(other));
        }
    }
    let (mut test_files, mut flaky) = (BTreeSet::new(), HashSet::new());
    let lost = match (&explained, launch) {
        (Ok((trace, _)), _) if unguarded.is_none() && workspace.origin.chosen_tests.is_empty() => {
            LostTests::find(workspace, instrumented, launch, trace)?
        }
        (Err(Error::CannotJudge(cause)), Launch::Pytest(..)) => {
            return Err(failure_of_the_suite(workspace, instrumented, &launch.as_command(), cause)?);
        }
        _ => LostTests::default(),
    };
    let mut round = 0;
    loop {
        round += 1;
        let (mut trace, modules) = explained?;
        loaded::check(workspace, &instrumented.files(), &modules)?;
        require_a_passing_test(&trace, &lost, workspace)?;
        test_files.append(&mut trace.test_files);
        flaky.extend(trace.flaky.iter().map(|&test| trace.tests[test].id.clone()));
        let Some(failed) = trace.tests.iter().find(|it| trace.failing.contains_key(&it.id)) else {
            let flaky =
                (0..trace.tests.len()).filter(|&test| flaky.contains(&trace.tests[test].id)).collect();
            return Ok(Trace { test_files, flaky, unguarded, lost, ..trace });
        };
        if round == MOST_ROUNDS {
            return Err(Error::CannotJudge(format!(
                "each time that the failing tests are left out another fails, and now {}; mend the first of them",
                failed.id
            )));
        }
        explained = pass_and_explain(workspace, plain.as_mut(), instrumented, launch, &trace.failing)?;
    }
}

/// Leaving out tests that fail only beside the worker would spare the mutants that they kill.
fn is_broken_by_the_worker(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
) -> Result<bool> {
    for _ in 0..TURNS_THAT_RULE_OUT_CHANCE {
        if status_without(&Failing::new(), workspace, instrumented, launch)? != 0
            || matches!(record::pass(workspace, instrumented, launch)?, Pass::Finished(it, _) if it.failing.is_empty())
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Of the suite as a plain command, with no worker in it.
fn status_without(
    left_out: &Failing,
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
) -> Result<i32> {
    workspace.leave_out(left_out.keys())?;
    let mut command = workspace.shell(&launch.as_command());
    command.env("PYTHONHASHSEED", hash_seed());
    Ok(learn_from(workspace, instrumented, &command)?.status)
}

/// Without the addresses of objects, which differ in each process.
fn words(message: &str) -> impl Iterator<Item = &str> {
    message.split_whitespace().filter(|it| !it.starts_with("0x"))
}

/// The tests to leave out of a run of only those that fail.
fn passing(trace: &Trace) -> Failing {
    let ids = trace.tests.iter().map(|it| &it.id).filter(|id| !trace.failing.contains_key(*id));
    ids.map(|id| (id.clone(), String::new())).collect()
}

fn learn_from(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    command: &Command,
) -> Result<system::Finished> {
    instrumented.whereabouts.begin_a_run(A_COMMAND);
    let finished = workspace.run(command, &workspace.log(), Mode::Learn)?;
    workspace.take_stop();
    workspace.reset().map(|()| finished)
}

/// `unguarded` is where the tests can pass, if guards fail them.
fn pass_and_explain<'a>(
    workspace: &mut Workspace<'a>,
    unguarded: Option<&mut Workspace<'a>>,
    instrumented: &Instrumented,
    launch: &Launch,
    left_out: &Failing,
) -> Result<Result<Finished>> {
    let traced = pass_over_deaths(workspace, instrumented, launch, true, left_out)?;
    if traced.as_ref().is_ok_and(|(it, _)| it.failing.len() == left_out.len() && it.usual_status == 0) {
        return Ok(traced);
    }
    let workspace = unguarded.unwrap_or(workspace);
    if let (Ok((trace, modules)), Launch::Pytest(..)) = (&traced, launch)
        && trace.failing.len() > left_out.len()
    {
        let others = passing(trace).into_iter().chain(left_out.clone()).collect();
        let short = pass_over_deaths(workspace, instrumented, launch, false, &others)?;
        let fails_alike = |(short, _): Finished| {
            let is_alike = |why: &String, other: &String| !why.is_empty() && words(why).eq(words(other));
            trace.failing.iter().all(|(id, why)| short.failing.get(id).is_some_and(|it| is_alike(why, it)))
        };
        if short.is_ok_and(fails_alike) {
            return Ok(Ok((Trace { fails_alone: true, ..trace.clone() }, modules.clone())));
        }
    }
    let plain = pass_over_deaths(workspace, instrumented, launch, false, left_out)?;
    Ok(plain.map(|plain| explain(traced.ok(), plain)))
}

/// A test that takes the process down is left out, and the pass is made again.
fn pass_over_deaths(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
    has_probes: bool,
    left_out: &Failing,
) -> Result<Result<Finished>> {
    let mut left_out = left_out.clone();
    let pass = |workspace: &mut Workspace| record::pass(workspace, instrumented, launch);
    loop {
        workspace.leave_out(left_out.keys())?;
        match if has_probes {
            instrumented.while_in(workspace, Probing::Reach, pass)?
        } else {
            pass(workspace)?
        } {
            Pass::Finished(mut trace, modules) => {
                trace.failing.extend(left_out);
                return Ok(Ok((*trace, modules)));
            }
            Pass::Died(id) if !left_out.contains_key(&id) => {
                drop(left_out.insert(id, "it ends the process".into()))
            }
            Pass::Died(id) => {
                return Ok(Err(Error::CannotJudge(format!(
                    "{id} ends the process with no mutant; deselect it"
                ))));
            }
            Pass::Refused(USAGE_ERROR, said)
                if matches!(launch, Launch::Pytest(_, it) if !it.is_empty())
                    && !said.contains("conftest") =>
            {
                return Ok(Err(Error::Usage(format!("pytest refuses its arguments:\n{said}"))));
            }
            Pass::Refused(_, said) => {
                return Ok(Err(Error::CannotJudge(format!("pytest fails with no mutant:\n{said}"))));
            }
        }
    }
}

/// A test that failed in the trace fails anyway, or because of the probes; one that failed only without, by chance.
fn explain(traced: Option<Finished>, (plain, plain_modules): Finished) -> Finished {
    // Probes that break a file's import, or end the process, have hidden tests.
    let hides_tests = |trace: &Trace| {
        let is_explained =
            |id: &String| plain.failing.contains_key(id) || trace.tests.iter().any(|it| it.id == *id);
        trace.tests.len() != plain.tests.len() || !trace.failing.keys().all(is_explained)
    };
    let Some((mut trace, modules)) = traced.filter(|(trace, _)| !hides_tests(trace)) else {
        return (Trace { is_blind: true, ..plain }, plain_modules);
    };
    for (index, test) in trace.tests.iter_mut().enumerate() {
        match (trace.failing.contains_key(&test.id), plain.failing.contains_key(&test.id)) {
            (true, false) => {
                trace.failing.remove(&test.id);
                trace.opaque.push(index as u32);
                trace.footprints.take_over(index, &plain.footprints);
                test.is_skipped = false;
                test.seconds = test.seconds.max(plain.tests[index].seconds);
                test.body_seconds = test.body_seconds.max(plain.tests[index].body_seconds);
            }
            (false, true) => drop(trace.flaky.insert(index)),
            _ => {}
        }
    }
    (Trace { usual_status: plain.usual_status, outside: trace.outside.or(plain.outside), ..trace }, modules)
}

/// What passes only on a plain build. `ours` is `None` if the suite does not run at all with guards.
fn broken_by_guards(ours: Option<&Trace>, plain: &Trace) -> Option<String> {
    let Some(ours) = ours else { return Some("the whole suite".into()) };
    let broken =
        Vec::from_iter(ours.failing.keys().filter(|id| !plain.failing.contains_key(*id)).take(10).cloned());
    (!broken.is_empty()).then(|| broken.join(", "))
}

/// With a word on whose fault it is, if the command passes in the project itself.
fn failure_of_the_suite(
    workspace: &Workspace,
    instrumented: &Instrumented,
    line: &str,
    cause: &str,
) -> Result<Error> {
    if let Some(mut project) = workspace.in_the_project(1)?
        && let command = project.shell(line)
        && learn_from(&mut project, instrumented, &command)?.status == 0
    {
        let lack = lost::what_the_copy_lacks(&project, workspace);
        return Ok(Error::CannotJudge(format!("{OUR_FAULT}: {lack}. In the copy, {cause}")));
    }
    Ok(Error::CannotJudge(cause.into()))
}

fn require_a_passing_test(trace: &Trace, lost: &LostTests, workspace: &Workspace) -> Result<()> {
    if trace.tests.iter().any(|test| !trace.failing.contains_key(&test.id) && !test.is_skipped) {
        return Ok(());
    }
    let failures = trace
        .failing
        .iter()
        .take(3)
        .map(|(id, why)| format!("\n{id}:\n{}", workspace.as_the_user_knows_it(why)));
    Err(Error::CannotJudge(if !lost.names.is_empty() {
        format!("{OUR_FAULT}: {}.{}", lost.cause, failures.collect::<String>())
    } else if !trace.failing.is_empty() {
        format!("no test passes with no mutant; make one pass first.{}", failures.collect::<String>())
    } else if trace.tests.is_empty() {
        "pytest finds no tests. Add one in a test_*.py file, say where they are after `--`, or give `--test-command`.".into()
    } else {
        "every test is skipped; install what they need, or select others after `--`.".into()
    }))
}

pub(super) fn run_command(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    line: &str,
) -> Result<(system::Finished, Vec<u32>)> {
    let command = workspace.shell(line);
    Ok((learn_from(workspace, instrumented, &command)?, workspace.switch.take_hits()?))
}

fn trace_command(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    line: &str,
    why: String,
) -> Result<Trace> {
    let began = Instant::now();
    let (plain, _) = run_command(workspace, instrumented, line)?;
    let seconds = began.elapsed().as_secs_f64();
    if plain.status != 0 {
        let said = workspace.as_the_user_knows_it(&plain.output);
        let cause = format!("the test command exits with {} with no mutant:\n{said}", plain.status);
        return Err(failure_of_the_suite(workspace, instrumented, line, &cause)?);
    }
    let (traced, hits) = instrumented
        .while_in(workspace, Probing::Reach, |workspace| run_command(workspace, instrumented, line))?;
    if traced.status == 0 && hits.is_empty() {
        return Err(Error::CannotJudge(
            "the test command runs none of the code in mutascope's copy of the project. Start Python in it as \
             `python`, and name files by relative paths."
                .into(),
        ));
    }
    let outside =
        record::newly_used(&mut Journal::open(&workspace.origin.journal).cannot("read in .mutascope")?);
    Ok(Trace {
        is_blind: traced.status != 0,
        slowdowns: vec![why],
        outside,
        ..record::of_command(line, instrumented, hits, seconds)
    })
}

//! Traces the start of the suite, as a run would trace all of it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use model::{Error, Result, Run, Verdict};
use native::Build;
use project::Launch;
use reuse::Inputs;
use runner::{Instrumented, Trace};
use system::fence::Mode;
use system::interrupt;
use workspace::{Layout, Workspace};

use super::{Cost, Diagnosis, Tests};
use crate::Start;
use crate::assembly::assemble;
use crate::changes::allot_slots;
use crate::inventory::Targets;

/// Tests run for this long, or until one has passed.
const TRIAL: Duration = Duration::from_secs(4);
/// For collecting the suite and reaching that test; and again for explaining those that fail.
const TIME_LIMIT: Duration = Duration::from_secs(90);
/// A command gives no sign of its tests, so all that can be seen is whether it ends.
const COMMAND_TIME_LIMIT: Duration = Duration::from_secs(20);
const FILES_NAMED: usize = 10;

/// None if the time runs out.
fn in_time<T>(work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    interrupt::set_deadline(Some(Instant::now() + TIME_LIMIT));
    let result = work();
    interrupt::set_deadline(None);
    match result {
        Err(Error::Interrupted) if interrupt::check().is_ok() => Ok(None),
        result => result.map(Some),
    }
}

impl Diagnosis {
    pub(super) fn try_suite(&mut self, start: &mut Start, targets: &Targets) -> Result<()> {
        if start.invocation.test_command.is_none() {
            start.origin.interpreter.require_pytest()?;
        }
        let outcome = self.trace_its_start(start, targets);
        start.origin.require_safety()?;
        match outcome {
            Err(Error::CannotJudge(cause)) if self.build.is_some() => {
                self.unchecked.push(format!("the tests, since none was reached before a build: {cause}"));
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn trace_its_start(&mut self, start: &mut Start, targets: &Targets) -> Result<()> {
        let Start { origin, snapshot, settings, invocation, .. } = start;
        let (build, launch) = (Build::default(), Launch::of(invocation));
        let (bases, slots) = allot_slots(&build, &targets.modules);
        let inputs = &Inputs::new(snapshot, &build.entries);
        let instrumented = &Instrumented::new(&targets.modules, (&bases, slots), inputs);
        let layout = Arc::new(Layout::new(origin, None));
        if let Launch::Command(line) = &launch
            && !self.ends_soon(&Workspace::create("doctor", origin, layout.clone(), slots)?, line)?
        {
            return Ok(());
        }
        origin.trial = Some(TRIAL);
        let mut workspace = Workspace::create("doctor", origin, layout.clone(), slots)?;
        let glance = || match launch {
            Launch::Command(_) => Ok(None),
            _ => Trace::glance(&mut workspace, instrumented, &launch),
        };
        let Some(first) = in_time(glance)? else {
            return Err(Error::CannotJudge(format!(
                "no test had passed after {} seconds ({}), so nothing shows that one can.",
                TIME_LIMIT.as_secs(),
                instrumented.whereabouts
            )));
        };
        let said = workspace.said(&workspace.log());
        drop(workspace);
        origin.trial = None;
        let trace = match &first {
            Some((trace, true)) => trace.clone(),
            _ => {
                let tests = first.iter().flat_map(|it| &it.0.tests);
                let last = tests.clone().rfind(|it| it.seconds > 0.0 && !it.is_skipped);
                let is_cut_short = tests.clone().any(|it| it.seconds == 0.0);
                origin.last_tests = Vec::from_iter(last.filter(|_| is_cut_short).map(|it| it.id.clone()));
                let mut workspace = Workspace::create("doctor", origin, layout.clone(), slots)?;
                let explained = in_time(|| {
                    runner::establish(&mut workspace, instrumented, (settings, invocation), None)
                })?;
                self.unchecked.extend(
                    explained.is_none().then(|| "whether what fails does so without mutascope too.".into()),
                );
                let trace = explained.or_else(|| first.clone().map(|it| it.0));
                trace.ok_or_else(|| {
                    Error::CannotJudge(format!("the suite ends before its tests do:\n{said}"))
                })?
            }
        };
        let (run, sites) = assemble(origin, targets, &bases, &build, &trace);
        let slot = |id| sites.get(id).and_then(|(module, site)| Some(bases[*module] + site.reached?));
        let reached = Vec::from_iter(run.mutants.iter().map(|it| slot(&it.id)));
        match (&trace.launch, &first) {
            (Launch::Command(_), _) => {
                self.cost = Some(Cost::of_a_command(reached.len(), trace.tests[0].seconds))
            }
            (_, first) => {
                let whole = first.as_ref().map_or(&trace, |it| &it.0);
                self.cost = Some(Cost::of_tests(whole, &reached));
                self.count_tests(whole, &trace);
            }
        }
        self.name_what_is_not_judged(run, &reached, &trace);
        Ok(())
    }

    fn ends_soon(&mut self, workspace: &Workspace, line: &str) -> Result<bool> {
        let mut process = workspace.spawn(&workspace.shell(line), None, &workspace.log(), Mode::Learn)?;
        let began = Instant::now();
        let has_ended = process.wait(|| began.elapsed() > COMMAND_TIME_LIMIT)?.is_some();
        if !has_ended {
            process.wind_up(process.first());
            self.unchecked.push(format!(
                "whether the command reaches a test, since it was still going after {} seconds. It would run whole for each mutant.",
                COMMAND_TIME_LIMIT.as_secs()
            ));
        }
        Ok(has_ended)
    }

    /// `first` is of the first pass, which has collected every test. In `last`, failures have been explained.
    fn count_tests(&mut self, first: &Trace, last: &Trace) {
        let tried = first.tests.iter().filter(|it| it.seconds > 0.0);
        let last_line =
            |words: &String| format!("{:.200}", words.trim_end().lines().last().unwrap_or_default());
        let words = |id| [last, first].iter().filter_map(|it| it.failing.get(id)).find(|it| !it.is_empty());
        self.tests = Some(Tests {
            collected: first.tests.len(),
            tried: tried.clone().count(),
            passed: tried.filter(|it| !it.is_skipped && !last.failing.contains_key(&it.id)).count(),
            failing: last
                .failing
                .keys()
                .map(|id| (id.clone(), words(id).map(last_line).unwrap_or_default()))
                .collect(),
        });
    }

    fn name_what_is_not_judged(&mut self, run: Run, reached: &[Option<u32>], trace: &Trace) {
        let is_whole = self.tests.as_ref().is_none_or(|it| it.tried == it.collected);
        let mutants = || run.mutants.iter().zip(reached);
        let is_reached = |slot: &Option<u32>| slot.is_none_or(|it| trace.was_set(it));
        let run_files = mutants().filter(|it| is_reached(it.1) || it.0.verdict() == Some(Verdict::Skipped));
        let run_files = BTreeSet::from_iter(run_files.map(|it| &it.0.file));
        let idle = BTreeSet::from_iter(mutants().map(|it| &it.0.file).filter(|it| !run_files.contains(it)));
        if is_whole && !trace.is_blind && trace.opaque.is_empty() && !idle.is_empty() {
            let names =
                super::text::first_files(&Vec::from_iter(idle.iter().map(|it| it.as_str())), FILES_NAMED);
            self.notes.push(format!("No test runs any mutant of {names}."));
        }
        self.left_out = run.left_out;
        self.notes.extend(run.notes.into_iter().filter(|it| *it != self.fence));
    }
}

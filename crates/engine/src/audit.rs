//! Checks stored verdicts the slow way: make the edit, rebuild, and run plain pytest on the whole suite.

use std::process::Stdio;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Instant;

use languages::Source;
use model::{Error, Mutant, Result, Run, TestStatus, Verdict};
use native::Request;
use serde::Serialize;

use crate::Project;
use crate::project::Interpreter;
use crate::worker::{Limits, Watchdog};
use crate::workspace::{Layout, Origin, Workspace};

/// A result that contradicts a verdict must come this many times running; chance is not a wrong verdict.
const TRIES: usize = 3;
const MEMORY_LIMIT: u64 = 4 << 30;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub description: String,
    pub verdict: Verdict,
    /// `passes`, `fails` or `does not compile`.
    pub by_hand: &'static str,
    pub right: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub schema: u32,
    pub checked: usize,
    pub wrong: usize,
    pub mutants: Vec<Finding>,
}

/// Half of the sample is mutants that were not killed, as far as there are enough of each kind.
fn sample<'r>(candidates: &[&'r Mutant], size: usize, seed: u64) -> Vec<&'r Mutant> {
    let mut shuffled = candidates.to_vec();
    fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
    let (mut killed, mut others): (Vec<&Mutant>, Vec<_>) =
        shuffled.into_iter().partition(|it| it.verdict() == Some(Verdict::Killed));
    others.truncate(size.div_ceil(2).max(size.saturating_sub(killed.len())));
    killed.truncate(size - others.len());
    killed.into_iter().chain(others).collect()
}

/// Audits `size` of `candidates`, which are mutants of `run`.
pub fn audit(
    project: &Project,
    run: &Run,
    candidates: &[&Mutant],
    (size, seed, jobs): (usize, u64, usize),
    on_finding: &mut dyn FnMut(&Finding),
) -> Result<Audit> {
    let can_be_checked = |it: &&Mutant| {
        !it.edits.is_empty() && !matches!(it.verdict(), None | Some(Verdict::Skipped | Verdict::Flaky))
    };
    let chosen = sample(&Vec::from_iter(candidates.iter().copied().filter(can_be_checked)), size, seed);
    if chosen.is_empty() {
        return Err(Error::CannotJudge(
            "the stored run has no verdict to check; run `mutascope run` first".into(),
        ));
    }
    let is_stale = |file: &&String| {
        !run.was_made_from(file, &std::fs::read(project.root.join(file)).unwrap_or_default())
    };
    if let Some(file) = run.sources.keys().find(is_stale) {
        return Err(Error::Usage(format!(
            "{file} has changed since the stored run; run `mutascope run` again"
        )));
    }
    let interpreter = Interpreter::find(&project.root, Some(run.invocation.python.as_ref()))?;
    let origin =
        Origin { root: project.root.clone(), state: project.state(), tree: project.tree()?, interpreter };
    let mut by_hand = ByHand {
        request: origin.build_request(&run.invocation, Vec::new(), jobs),
        origin: &origin,
        run,
        usual_seconds: f64::INFINITY,
    };
    let (result, seconds) = by_hand.result("audit", None)?;
    if result != PASSES {
        return Err(Error::CannotJudge(
            "the suite fails with no mutant, so it can check nothing; run `mutascope run` again".into(),
        ));
    }
    by_hand.usual_seconds = seconds;
    // There is one plain build, and it holds one edit at a time.
    let lanes = if by_hand.request.is_some() { 1 } else { jobs };
    let (queue, by_hand) = (&Mutex::new(chosen.into_iter()), &by_hand);
    let (sender, receiver) = mpsc::channel();
    let mut audit = Audit { schema: model::SCHEMA, ..Audit::default() };
    std::thread::scope(|scope| {
        for (lane, sender) in (0..lanes).zip(std::iter::repeat(sender)) {
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            scope.spawn(move || {
                std::iter::from_fn(next)
                    .all(|it| sender.send(by_hand.check(&format!("audit-{lane}"), it)).is_ok())
            });
        }
        for finding in receiver {
            let finding: Finding = finding?;
            on_finding(&finding);
            audit.checked += 1;
            audit.wrong += usize::from(!finding.right);
            audit.mutants.push(finding);
        }
        Ok(audit)
    })
}

const PASSES: &str = "passes";
const FAILS: &str = "fails";
const DOES_NOT_COMPILE: &str = "does not compile";

struct ByHand<'a> {
    origin: &'a Origin,
    run: &'a Run,
    request: Option<Request>,
    usual_seconds: f64,
}

impl ByHand<'_> {
    fn check(&self, lane: &str, mutant: &Mutant) -> Result<Finding> {
        let verdict = mutant.verdict().unwrap_or(Verdict::Skipped);
        let expected = match verdict {
            Verdict::Killed => FAILS,
            Verdict::Unviable => DOES_NOT_COMPILE,
            _ => PASSES,
        };
        let mut by_hand = self.result(lane, Some(mutant))?.0;
        for _ in 1..TRIES {
            if by_hand != expected && by_hand != DOES_NOT_COMPILE {
                by_hand = self.result(lane, Some(mutant))?.0;
            }
        }
        let Mutant { id, file, line, description, .. } = mutant.clone();
        Ok(Finding { id, file, line, description, verdict, by_hand, right: by_hand == expected })
    }

    /// What the suite does, and how long it takes.
    fn result(&self, lane: &str, mutant: Option<&Mutant>) -> Result<(&'static str, f64)> {
        let edited = mutant
            .map(|it| Source::read(&self.origin.root, &it.file).map(|source| (it, source.apply(&it.edits))));
        let edited = edited.transpose().map_err(Error::CannotJudge)?;
        let edit = edited.as_ref().map(|(mutant, bytes)| (&*mutant.file, &bytes[..]));
        let is_native = mutant.is_some_and(|it| it.language.is_native());
        let artifacts = match self
            .request
            .as_ref()
            .map(|it| native::plain_build(it, edit.filter(|_| is_native)))
            .transpose()?
        {
            Some(Err(said)) if !is_native => return Err(Error::CannotJudge(said)),
            Some(Err(_)) => return Ok((DOES_NOT_COMPILE, 0.0)),
            built => built.and_then(std::result::Result::ok),
        };
        let layout = Layout::new(self.origin, artifacts.as_ref());
        let mut workspace = Workspace::create(lane, self.origin, layout.into(), 1)?;
        let unsound = self
            .run
            .tests
            .iter()
            .filter(|test| matches!(test.status, TestStatus::Failing | TestStatus::Flaky));
        workspace.leave_out(unsound.map(|test| &test.id))?;
        if let Some((file, bytes)) = edit {
            workspace.write(file, bytes)?;
            let mut compile = workspace.python();
            compile.args([
                "-Wignore",
                "-c",
                "import sys; compile(open(sys.argv[1], 'rb').read(), '', 'exec')",
                file,
            ]);
            if !is_native && system::run(&compile, &workspace.log())?.status != 0 {
                return Ok((DOES_NOT_COMPILE, 0.0));
            }
        }
        let invocation = &self.run.invocation;
        let mut command = invocation
            .test_command
            .as_ref()
            .map_or_else(|| workspace.python(), |line| workspace.inside(system::shell(line)));
        if invocation.test_command.is_none() {
            command
                .args(["-m", "pytest", "-x", "-q", "-p", "mutascope_worker.suite"])
                .args(workspace.pytest_arguments(&invocation.pytest_args));
        }
        let limits = Limits {
            fixed_seconds: invocation.timeout,
            usual_seconds: &|_| self.usual_seconds / 4.0,
            resident_bytes: MEMORY_LIMIT,
        };
        let (progress_file, began) = (workspace.progress_file(), Instant::now());
        let mut watchdog = Watchdog::new(limits, &progress_file);
        let mut process = system::Process::spawn(&command, Stdio::null(), "/dev/null".as_ref())?;
        let id = process.id();
        let status = process.wait(|| watchdog.look(id).is_some() && mutant.is_some())?;
        Ok((if status == Some(0) { PASSES } else { FAILS }, began.elapsed().as_secs_f64()))
    }
}

//! A workspace with its worker. It keeps each fork for as long as the next trial can use it.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::PoisonError;
use std::time::Instant;

use model::{How, Result};

use super::trial::{Bench, Outcome, Patience, Trial};
use crate::plan::{Change, Job, Route, Scope};
use crate::trace::Phase;
use crate::worker::{Failure, Limits, Link, Order, Reply, Swap, Watchdog};
use crate::workspace::Workspace;

const SHORT_PATIENCE_SECONDS: f64 = 0.15;
const LEAST_MEMORY_LIMIT: u64 = 4 << 30;

/// What a fork of the worker has done.
#[derive(Clone, Debug, PartialEq)]
enum Stage {
    Configured,
    Collected,
    /// A fork of the collected one, in which tests run.
    Kept {
        is_used: bool,
    },
    /// It loaded the project with this mutant, and collected these tests.
    Cold(Option<usize>, Scope),
}

pub(crate) struct Lane<'a> {
    bench: &'a Bench<'a>,
    workspace: Workspace<'a>,
    link: Option<Link>,
    is_prepared: bool,
    may_preload: bool,
    may_warm: bool,
    /// The forks under the worker's first process, each with the paths that it changed.
    forks: Vec<(Stage, BTreeSet<PathBuf>)>,
    /// The mutant that the files and the switch hold now.
    applied: Option<(usize, Undo)>,
    fixture_seconds: f64,
    /// Controls that kills in this lane have relied on without running them again.
    pub(super) owed_controls: HashSet<(Route, Scope)>,
}

enum Undo {
    File(String, Vec<u8>),
    Switch(u32),
}

impl<'a> Lane<'a> {
    pub fn new(bench: &'a Bench<'a>, workspace: Workspace<'a>, link: Option<Link>) -> Result<Self> {
        let suite = bench.planner.suite;
        workspace.leave_out(suite.failing.keys())?;
        let fixture_seconds = suite.tests.iter().map(|test| test.report.fixture_seconds).sum();
        let (forks, applied) = (Vec::new(), None);
        Ok(Self {
            bench,
            workspace,
            link,
            is_prepared: false,
            may_preload: true,
            may_warm: true,
            forks,
            applied,
            fixture_seconds,
            owed_controls: HashSet::new(),
        })
    }

    /// The worker's first process, with no fork under it.
    pub(super) fn root(&mut self) -> Result<&mut Link> {
        self.unwind(0)?;
        self.link()
    }

    fn link(&mut self) -> Result<&mut Link> {
        let link = match self.link.take().filter(|link| link.depth() > 0) {
            Some(link) => link,
            None => {
                self.is_prepared = false;
                Link::start(&self.workspace)?
            }
        };
        Ok(self.link.insert(link))
    }

    /// Ends all but `depth` forks, and undoes what they wrote.
    fn unwind(&mut self, depth: usize) -> Result<()> {
        let Some(link) = &mut self.link else { return Ok(()) };
        link.unwind(depth + 1)?;
        let alive = link.depth().saturating_sub(1);
        if alive < self.forks.len() || alive == 0 {
            let mut changes = self.workspace.take_changes();
            changes.extend(self.forks.drain(alive.min(self.forks.len())..).flat_map(|(_, changes)| changes));
            self.restore(changes)?;
        }
        Ok(())
    }

    fn restore(&mut self, mut changes: BTreeSet<PathBuf>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        // A fork that made a file needs it as it left it.
        let overlaps =
            |own: &PathBuf| changes.iter().any(|path| path.starts_with(own) || own.starts_with(path));
        if let Some(depth) = self.forks.iter().position(|(_, own)| own.iter().any(overlaps)) {
            self.link()?.unwind(depth + 1)?;
            changes.extend(self.forks.drain(depth..).flat_map(|(_, changes)| changes));
        }
        if changes.iter().any(|path| self.workspace.copy.starts_with(path)) {
            // The worker's current folder is gone.
            self.link = None;
            changes.extend(self.forks.drain(..).flat_map(|(_, changes)| changes));
        }
        self.workspace.restore(&changes)?;
        self.apply(None)
    }

    fn apply(&mut self, job: Option<&Job>) -> Result<()> {
        if self.applied.as_ref().map(|(mutant, _)| *mutant) == job.map(|job| job.mutant) {
            return Ok(());
        }
        match self.applied.take() {
            Some((_, Undo::File(file, bytes))) => self.workspace.write(&file, &bytes)?,
            Some((_, Undo::Switch(state))) => self.workspace.set_switch(state, 0)?,
            None => {}
        }
        let Some(job) = job else { return Ok(()) };
        let undo = match job.change {
            Change::Python { module, site, .. } => {
                let edits: Vec<_> = site.edits.iter().map(|edit| module.source.on_disk(edit)).collect();
                self.workspace.write(job.file, &module.source.apply(&edits))?;
                Undo::File(job.file.into(), module.source.bytes.clone())
            }
            Change::Switch(switch) => {
                self.workspace.set_switch(switch.state, switch.value)?;
                Undo::Switch(switch.state)
            }
            Change::Built => return Ok(()),
        };
        self.applied = Some((job.mutant, undo));
        Ok(())
    }

    fn with_limits<T>(&mut self, patience: Patience, work: impl FnOnce(&mut Self, Limits) -> T) -> T {
        let (suite, fixture_seconds, timeout) =
            (self.bench.planner.suite, self.fixture_seconds, self.bench.settings.timeout);
        let usual_seconds = |test: Option<usize>| match test {
            Some(test) => suite.tests[test].report.seconds + fixture_seconds,
            None => {
                suite.start_seconds
                    + suite.tests.iter().map(|it| it.report.seconds).fold(fixture_seconds, f64::max)
            }
        };
        let fixed_seconds =
            if patience == Patience::Long { timeout } else { SHORT_PATIENCE_SECONDS.min(timeout) };
        let resident_bytes = LEAST_MEMORY_LIMIT.max(4 * suite.resident_bytes);
        work(self, Limits { fixed_seconds, usual_seconds: &usual_seconds, resident_bytes })
    }

    fn ask(&mut self, order: &Order, patience: Patience) -> Result<Reply> {
        self.with_limits(patience, |lane, limits| lane.link()?.ask(order, Some(limits)))
    }

    fn fork(&mut self, stage: Stage) -> Result<()> {
        let bench = self.bench;
        bench.clock.time("of all that, forking", || self.link()?.fork())?;
        self.forks.push((stage, BTreeSet::new()));
        Ok(())
    }

    /// What the deepest fork has written so far stays for as long as it does.
    fn adopt_changes(&mut self) -> BTreeSet<PathBuf> {
        let changes = self.workspace.take_changes();
        self.forks.last_mut().into_iter().for_each(|(_, own)| own.extend(changes.iter().cloned()));
        changes
    }

    fn prepare(&mut self, preload: bool) -> Result<()> {
        self.link()?;
        if self.is_prepared {
            return Ok(());
        }
        self.apply(None)?;
        let suite = self.bench.planner.suite;
        let tests = suite.tests.iter().map(|test| &test.collected.key).collect();
        let indirect = (0..suite.tests.len()).filter(|&test| !suite.tests[test].report.direct).collect();
        let preload = preload && self.may_preload;
        let (imports, files, patterns) = if preload {
            (&suite.imports[..], &suite.loaded_collecting[..], &suite.patterns[..])
        } else {
            Default::default()
        };
        match self.root()?.ask(&Order::Prepare { tests, indirect, imports, files, patterns }, None)? {
            Reply::Prepared { forkable } if forkable || !preload => self.is_prepared = true,
            other if !preload => return Err(other.unexpected()),
            _ => {
                (self.link, self.may_preload) = (None, false);
                return self.prepare(false);
            }
        }
        Ok(())
    }

    fn configure(&mut self, patience: Patience) -> Result<Reply> {
        let arguments = self.workspace.pytest_arguments(&self.bench.settings.pytest_args);
        self.ask(&Order::Configure { arguments, probes: false, explains: false }, patience)
    }

    /// Makes sure that the first fork is a configured one. False if there can be none.
    fn ensure_configured(&mut self) -> Result<bool> {
        if self.stage(0) != Some(&Stage::Configured) {
            self.unwind(0)?;
            self.prepare(true)?;
            self.apply(None)?;
            self.fork(Stage::Configured)?;
            if !matches!(self.configure(Patience::Long)?, Reply::Configured { forkable: true }) {
                self.unwind(0)?;
                return Ok(false);
            }
            self.adopt_changes();
        }
        Ok(true)
    }

    fn stage(&self, depth: usize) -> Option<&Stage> {
        self.forks.get(depth).map(|(stage, _)| stage)
    }

    /// Gets a fork of the collected process to run in. False if there can be none.
    fn ensure_warm(&mut self, clean: bool, trusts_kept: bool) -> Result<bool> {
        if let (Some(&Stage::Kept { is_used }), false) = (self.stage(2), clean) {
            let may_be_dirty = is_used && !trusts_kept;
            if !may_be_dirty || system::children(self.link()?.deepest()).is_empty() {
                return Ok(true);
            }
        }
        self.unwind(2)?;
        if self.stage(1) != Some(&Stage::Collected) {
            self.may_warm = self.may_warm && self.ensure_configured()? && self.collect_warm()?;
            if !self.may_warm {
                return Ok(false);
            }
        }
        self.fork(Stage::Kept { is_used: false })?;
        Ok(true)
    }

    fn collect_warm(&mut self) -> Result<bool> {
        self.unwind(1)?;
        self.apply(None)?;
        self.fork(Stage::Collected)?;
        let collected = self.ask(&Order::Collect { files: None, tests: None }, Patience::Long)?;
        let suite = self.bench.planner.suite;
        let expected = (0..suite.tests.len()).filter(|&test| !suite.is_left_out(test)).count();
        if !matches!(collected, Reply::Collected { errors, count, forkable: true } if errors.is_empty() && count == expected)
        {
            self.unwind(1)?;
            return Ok(false);
        }
        let files = &self.bench.files;
        self.link()?.ask(&Order::Warm { files }, None)?;
        self.adopt_changes();
        Ok(true)
    }

    /// `follows_up` says that the trial repeats or controls the last one, and may share what that left behind.
    pub(super) fn run(&mut self, trial: Trial, follows_up: bool) -> Result<Outcome> {
        let bench = self.bench;
        let tests = &bench.planner.suite.tests;
        let is_exclusive = match trial.scope {
            Scope::Tests(listed) => listed.iter().any(|&test| tests[test].report.exclusive),
            _ => tests.iter().any(|test| test.report.exclusive),
        };
        let _alone = is_exclusive.then(|| bench.exclusive.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(line) = &bench.settings.test_command {
            return self.run_command(line, trial);
        }
        let began = Instant::now();
        let outcome = self.attempt(trial, follows_up)?;
        self.bench.clock.note_trial(&trial, &outcome, began);
        if trial.route == Route::Fresh {
            self.link = None;
            let changes = self.workspace.take_changes();
            self.restore(changes)?;
        } else if is_exclusive && matches!(self.forks.last(), Some((Stage::Kept { .. } | Stage::Cold(..), _)))
        {
            // It may still hold the port.
            self.unwind(self.forks.len() - 1)?;
        } else {
            self.unwind(self.forks.len())?;
        }
        Ok(outcome)
    }

    fn attempt(&mut self, trial: Trial, follows_up: bool) -> Result<Outcome> {
        let _ = self.clear_progress();
        match trial.route {
            Route::Warm if !self.ensure_warm(trial.clean, follows_up)? => Ok(Outcome::Unavailable),
            Route::Warm => self.run_tests(trial, follows_up),
            Route::Cold | Route::Fresh => match self.ensure_cold(trial)? {
                Some(failure) => Ok(Outcome::Failed(failure)),
                None => self.run_tests(trial, follows_up),
            },
        }
    }

    /// Loads the project with the mutant and collects the tests. A failure to do so is the trial's outcome.
    fn ensure_cold(&mut self, trial: Trial) -> Result<Option<Failure>> {
        let mutant = trial.job.map(|job| job.mutant);
        if let (false, Scope::Tests(wanted), Some((Stage::Cold(own, Scope::Tests(has)), _))) =
            (trial.clean, trial.scope, self.forks.last())
            && *own == mutant
            && wanted.iter().all(|test| has.contains(test))
        {
            return Ok(None);
        }
        let suite = self.bench.planner.suite;
        let loads_early = trial.job.is_some_and(|job| match job.change {
            Change::Python { .. } => suite.loaded_configuring.contains(job.file),
            _ => job.early == Some(Phase::Configuring),
        });
        let is_configured = trial.route == Route::Cold
            && !loads_early
            && suite.can_fork_configured
            && self.ensure_configured()?;
        self.unwind(usize::from(is_configured))?;
        if trial.route == Route::Fresh {
            self.link = None;
        }
        self.prepare(trial.route == Route::Cold)?;
        self.apply(trial.job)?;
        if trial.route == Route::Cold {
            self.fork(Stage::Cold(mutant, trial.scope.clone()))?;
        }
        if !is_configured {
            match self.configure(trial.patience)? {
                Reply::Configured { .. } => {}
                other => return self.failure(other, How::Import).map(Some),
            }
        }
        let order = match trial.scope {
            Scope::Tests(tests) => {
                let files: BTreeSet<&str> =
                    tests.iter().map(|&test| &*suite.tests[test].collected.file).collect();
                Order::Collect { files: Some(Vec::from_iter(files)), tests: Some(tests) }
            }
            Scope::Files(files) => {
                Order::Collect { files: Some(files.iter().map(String::as_str).collect()), tests: None }
            }
            Scope::All => Order::Collect { files: None, tests: None },
        };
        let id = match self.ask(&order, trial.patience)? {
            Reply::Collected { errors, .. } if !errors.is_empty() => {
                errors.into_iter().next().map(|(id, _)| id)
            }
            // pytest fails a run that has no tests.
            Reply::Collected { count: 0, .. } if *trial.scope == Scope::All => None,
            Reply::Collected { .. } => return Ok(None),
            other => return self.failure(other, How::Import).map(Some),
        };
        self.unwind(self.forks.len().saturating_sub(1))?;
        Ok(Some(Failure { how: How::Import, test: None, id, is_endless: false }))
    }

    fn run_tests(&mut self, trial: Trial, follows_up: bool) -> Result<Outcome> {
        self.apply(trial.job)?;
        let swap = trial.job.filter(|_| trial.route == Route::Warm).and_then(|job| {
            let Change::Python { module, site, .. } = job.change else { return None };
            let unit = &module.units[site.unit];
            let text = site.swappable.then(|| unit.text(&module.source, &site.edits));
            Some(Swap { mutant: job.mutant, file: job.file, text, first_line: unit.first_line })
        });
        let tests = if let Scope::Tests(tests) = trial.scope { Some(&tests[..]) } else { None };
        let direct = trial.direct
            && trial.route != Route::Fresh
            && !(*trial.scope == Scope::All && self.bench.planner.is_small());
        let restore = !follows_up && matches!(self.forks.last(), Some((Stage::Kept { is_used: true }, _)));
        let order =
            Order::Run { tests, skip: trial.skip, swap, unaffected: trial.unaffected, direct, restore };
        let (failure, mut wrote, dirty) = match self.ask(&order, trial.patience)? {
            Reply::Ran { failure, wrote, dirty } => (failure, wrote, dirty),
            Reply::Unswappable => return Ok(Outcome::Unavailable),
            Reply::Dirty => return self.attempt(Trial { clean: true, ..trial }, false),
            Reply::Undecided => {
                self.unwind(self.forks.len() - 1)?;
                return self.attempt(Trial { direct: false, ..trial }, false);
            }
            other => return self.failure(other, How::Crash).map(Outcome::Failed),
        };
        if failure.is_none() && trial.route != Route::Warm && *trial.scope == Scope::All {
            // Plugins can fail a session at its end, and so can native code that crashes on the way out.
            let _ = self.clear_progress();
            return match self.ask(&Order::Finish, trial.patience)? {
                Reply::Ended { status: 0, .. } => Ok(Outcome::Passed(Vec::new())),
                other => self.failure(other, How::Exception).map(Outcome::Failed),
            };
        }
        if let Some((Stage::Kept { is_used }, _)) = self.forks.last_mut() {
            *is_used = true;
        }
        let changes = if trial.route == Route::Fresh { BTreeSet::new() } else { self.adopt_changes() };
        wrote.extend(self.workspace.could_be_read_later(&changes).then(String::new));
        if trial.route != Route::Fresh && (dirty || !changes.is_empty()) {
            self.unwind(self.forks.len() - 1)?;
        }
        Ok(failure.map_or(Outcome::Passed(wrote), Outcome::Failed))
    }

    /// The worker's pages of the file must stay mapped, so it is overwritten and never truncated.
    fn clear_progress(&self) -> std::io::Result<()> {
        std::io::Write::write_all(
            &mut std::fs::File::options().write(true).open(self.workspace.progress_file())?,
            &[0; 8],
        )
    }

    /// The failure of a process that ended or was stopped. `if_orderly` is how, if pytest chose to end it.
    fn failure(&self, reply: Reply, if_orderly: How) -> Result<Failure> {
        let is_endless = matches!(reply, Reply::Stopped { is_endless: true, .. });
        let how = match reply {
            Reply::Stopped { how, .. } => how,
            Reply::Ended { status: 1..=5, .. } => if_orderly,
            Reply::Ended { .. } => How::Crash,
            other => return Err(other.unexpected()),
        };
        let test = Watchdog::current_test(&self.workspace.progress_file());
        Ok(Failure {
            how,
            test,
            id: test.map(|test| self.bench.planner.suite.tests[test].collected.id.clone()),
            is_endless,
        })
    }

    fn run_command(&mut self, line: &str, trial: Trial) -> Result<Outcome> {
        if !trial.skip.is_empty() {
            return Ok(Outcome::Passed(Vec::new()));
        }
        self.apply(trial.job)?;
        let (command, progress_file) =
            (self.workspace.inside(system::shell(line)), self.workspace.progress_file());
        let how = self.with_limits(trial.patience, |_, limits| {
            let mut process = system::Process::spawn(&command, Stdio::null(), "/dev/null".as_ref())?;
            let (id, mut watchdog, mut passed_limit) =
                (process.id(), Watchdog::new(limits, &progress_file), None);
            let status = process.wait(|| {
                passed_limit = watchdog.look(id).map(|(how, _)| how);
                passed_limit.is_some()
            })?;
            Ok(match status {
                Some(0) | None => passed_limit,
                Some(129..) => Some(How::Crash),
                Some(_) => Some(How::Assertion),
            })
        })?;
        let changes = self.workspace.take_changes();
        self.restore(changes)?;
        Ok(how.map_or(Outcome::Passed(Vec::new()), |how| {
            Outcome::Failed(Failure { how, test: Some(0), id: Some(line.into()), is_endless: false })
        }))
    }
}

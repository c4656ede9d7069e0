//! Runs one trial in a lane, and tells how it ended.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::PoisonError;
use std::time::Instant;

use model::{How, Result};

use super::lane::{Lane, Stage};
use super::trial::{Outcome, Trial};
use crate::plan::{Change, Route, Scope};
use crate::worker::{Failure, Order, Reply, Swap, Watchdog, Write};

impl Lane<'_> {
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
        self.workspace.clear_progress()?;
        match trial.route {
            Route::Warm if !self.ensure_warm(trial.clean, follows_up)? => Ok(Outcome::Unavailable),
            Route::Warm => self.run_tests(trial, follows_up),
            Route::Cold | Route::Fresh => match self.ensure_cold(trial)? {
                Some(failure) => Ok(Outcome::Failed(failure)),
                None => self.run_tests(trial, follows_up),
            },
        }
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
        let writers = trial.notes_writes.then_some(&self.bench.planner.writers[..]);
        let order = Order::Run {
            tests,
            skip: trial.skip,
            swap,
            writers,
            direct,
            restore,
            whole_session: trial.clean,
        };
        let (failure, mut wrote, dirty) = match self.ask(&order, trial.patience)? {
            Reply::Ran { failure, wrote, dirty } => (failure, wrote, dirty),
            Reply::Unavailable => return Ok(Outcome::Unavailable),
            Reply::Dirty => {
                self.unwind(self.forks.len() - 1)?;
                return self.attempt(trial, false);
            }
            Reply::Undecided => {
                self.unwind(self.forks.len() - 1)?;
                return self.attempt(Trial { direct: false, ..trial }, false);
            }
            other => return self.failure(other, How::Crash).map(Outcome::Failed),
        };
        if failure.is_none() && *trial.scope == Scope::All {
            // Plugins can fail a session at its end, and so can native code that crashes on the way out.
            self.workspace.clear_progress()?;
            return match self.ask(&Order::Finish, trial.patience)? {
                Reply::Ended { status: 0, .. } => Ok(Outcome::Passed(Vec::new())),
                other => self.failure(other, How::Exception).map(Outcome::Failed),
            };
        }
        if let Some((Stage::Kept { is_used }, _)) = self.forks.last_mut() {
            *is_used = true;
        }
        let changes = if trial.route == Route::Fresh { BTreeSet::new() } else { self.adopt_changes() };
        // The plan knows of the files that tests leave anyway.
        let left_anyway = &self.bench.planner.suite.left_files;
        let new = changes
            .iter()
            .filter(|path| !left_anyway.contains(self.workspace.relative(path)))
            .cloned()
            .collect();
        wrote.extend(self.workspace.could_be_read_later(&new).then(Write::default));
        if trial.route != Route::Fresh && (dirty || !changes.is_empty()) {
            self.unwind(self.forks.len() - 1)?;
        }
        Ok(failure.map_or(Outcome::Passed(wrote), Outcome::Failed))
    }

    /// The failure of a process that ended or was stopped. `if_orderly` is how, if pytest chose to end it.
    pub(super) fn failure(&self, reply: Reply, if_orderly: How) -> Result<Failure> {
        let is_endless = matches!(reply, Reply::Stopped { is_endless: true, .. });
        let how = match reply {
            Reply::Stopped { how, .. } => how,
            Reply::Ended { status: 1..=5, .. } => if_orderly,
            Reply::Ended { .. } => How::Crash,
            other => return Err(other.unexpected()),
        };
        let test = Watchdog::current_test(&self.workspace.progress_file());
        let id = test.map(|test| self.bench.planner.suite.tests[test].collected.id.clone());
        Ok(Failure { is_endless, ..Failure::new(how, test, id) })
    }

    pub(super) fn run_command(&mut self, line: &str, trial: Trial) -> Result<Outcome> {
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
            Outcome::Failed(Failure::new(how, Some(0), Some(line.into())))
        }))
    }
}

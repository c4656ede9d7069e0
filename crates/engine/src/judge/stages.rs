//! Brings a lane's worker to the stage that a trial needs, keeping the forks that still serve.

use std::collections::BTreeSet;

use model::{Error, How, Result};

use super::lane::{Lane, Stage};
use super::trial::{Patience, Trial};
use crate::plan::{Change, Route, Scope};
use crate::trace::Phase;
use crate::worker::{Failure, Link, Order, Reply};

impl Lane<'_> {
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
    pub(super) fn ensure_warm(&mut self, clean: bool, trusts_kept: bool) -> Result<bool> {
        if let (Some(&Stage::Kept { is_used }), false) = (self.stage(2), clean) {
            let may_be_dirty = is_used && !trusts_kept;
            if !may_be_dirty || system::children(self.link()?.deepest()).is_empty() {
                return Ok(true);
            }
        }
        if self.stage(2) == Some(&Stage::Kept { is_used: false }) {
            return Ok(true);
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
        let (files, lasting) = (&self.bench.files, &self.bench.planner.lasting);
        let lasting = lasting.iter().filter(|_| self.shares_fixtures);
        let fixtures: Vec<_> = lasting.map(|it| (it.first_user, it.name.clone())).collect();
        if !matches!(self.link()?.ask(&Order::Warm { files, fixtures: &fixtures }, None)?, Reply::Done) {
            self.unwind(1)?;
            return Ok(std::mem::take(&mut self.shares_fixtures)
                && self.ensure_configured()?
                && self.collect_warm()?);
        }
        self.natural_writes = None;
        self.adopt_changes();
        Ok(true)
    }

    /// Loads the project with the mutant and collects the tests. A failure to do so is the trial's outcome.
    pub(super) fn ensure_cold(&mut self, trial: Trial) -> Result<Option<Failure>> {
        let mutant = trial.job.map(|job| job.mutant);
        if let (false, Scope::Tests(wanted), Some((Stage::Cold(own, has), _))) =
            (trial.clean, trial.scope, self.forks.last())
            && *own == mutant
            && wanted.iter().all(|&test| self.bench.planner.includes(has, test))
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
            (self.link, self.is_prepared) = (None, false);
            self.apply(trial.job)?;
            match Link::start(&self.workspace) {
                // pytest itself may import the mutated module.
                Err(Error::CannotJudge(_)) if mutant.is_some() => {
                    return Ok(Some(Failure::new(How::Import, None, None)));
                }
                started => self.link = Some(started?),
            }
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
        Ok(Some(Failure::new(How::Import, None, id)))
    }
}

//! A workspace with its worker: which forks are alive, and which mutant the files hold.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use model::Result;

use super::trial::{Bench, Patience};
use crate::plan::{Change, Job, Route, Scope};
use crate::worker::{Limits, Link, Order, Reply, Write};
use crate::workspace::Workspace;

const SHORT_PATIENCE_SECONDS: f64 = 0.08;
const LEAST_MEMORY_LIMIT: u64 = 4 << 30;

/// What a fork of the worker has done.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stage {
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
    pub(super) bench: &'a Bench<'a>,
    pub(super) workspace: Workspace<'a>,
    pub(super) link: Option<Link>,
    pub(super) is_prepared: bool,
    pub(super) may_preload: bool,
    pub(super) may_warm: bool,
    pub(super) shares_fixtures: bool,
    /// What tests leave behind with no mutant. Its digests hold only for forks of this collected process.
    pub(super) natural_writes: Option<HashSet<Write>>,
    /// The forks under the worker's first process, each with the paths that it changed.
    pub(super) forks: Vec<(Stage, BTreeSet<PathBuf>)>,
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
            shares_fixtures: true,
            natural_writes: None,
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

    pub(super) fn link(&mut self) -> Result<&mut Link> {
        let link = match self.link.take().filter(|link| link.depth() > 0) {
            Some(link) => link,
            None => {
                self.is_prepared = false;
                self.apply(None)?;
                Link::start(&self.workspace)?
            }
        };
        Ok(self.link.insert(link))
    }

    /// Ends all but `depth` forks, and undoes what they wrote.
    pub(super) fn unwind(&mut self, depth: usize) -> Result<()> {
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

    pub(super) fn restore(&mut self, mut changes: BTreeSet<PathBuf>) -> Result<()> {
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

    pub(super) fn apply(&mut self, job: Option<&Job>) -> Result<()> {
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
            Change::Switch(switch, _) => {
                self.workspace.set_switch(switch.state, switch.value)?;
                Undo::Switch(switch.state)
            }
            Change::Built => return Ok(()),
        };
        self.applied = Some((job.mutant, undo));
        Ok(())
    }

    pub(super) fn with_limits<T>(
        &mut self,
        patience: Patience,
        work: impl FnOnce(&mut Self, Limits) -> T,
    ) -> T {
        let (suite, timeout) = (self.bench.planner.suite, self.bench.settings.timeout);
        let is_shared = self.shares_fixtures && matches!(self.forks.last(), Some((Stage::Kept { .. }, _)));
        let shared = self.bench.planner.lasting.iter().filter(|_| is_shared).map(|it| it.seconds);
        let fixture_seconds = self.fixture_seconds - shared.sum::<f64>();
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

    pub(super) fn ask(&mut self, order: &Order, patience: Patience) -> Result<Reply> {
        self.with_limits(patience, |lane, limits| lane.link()?.ask(order, Some(limits)))
    }

    pub(super) fn fork(&mut self, stage: Stage) -> Result<()> {
        let bench = self.bench;
        bench.clock.time("of all that, forking", || self.link()?.fork())?;
        self.forks.push((stage, BTreeSet::new()));
        Ok(())
    }

    /// What the deepest fork has written so far stays for as long as it does.
    pub(super) fn adopt_changes(&mut self) -> BTreeSet<PathBuf> {
        let changes = self.workspace.take_changes();
        self.forks.last_mut().into_iter().for_each(|(_, own)| own.extend(changes.iter().cloned()));
        changes
    }
}

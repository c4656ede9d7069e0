//! Jobs that a host runs itself, with their mutants swapped in and out again.

use engine::{Job, Outcome, Ran, Start, Tests};
use model::Result;
use workspace::Watchdog;

use super::Runner;
use crate::ending::{Ending, follow};
use crate::host::History;
use crate::protocol::{InPlace, Order};

impl Runner<'_> {
    pub(super) fn run_in_place(&mut self, job: &Job) -> Result<Outcome> {
        let Tests::Only(tests) = &job.tests else { return Ok(Outcome::Unavailable) };
        let tests = Vec::from_iter(tests.iter().copied().filter(|it| !job.skipped.contains(it)));
        let unmutated = Job { mutants: Vec::new(), watches: false, ..job.clone() };
        let mut ending = self.run_tests_in_place(job, &tests, false)?;
        // A module that a test imports must be there before a mutant is, or that would stay for good.
        if matches!(ending, Ending::NotLoaded) && job.start == Start::Kept {
            self.run_tests_in_place(&unmutated, &tests[..tests.len().min(1)], false)?;
            ending = self.run_tests_in_place(job, &tests, true)?;
        }
        let Ending::Clear(Outcome::Ran(mut ran)) = ending else { return Ok(Outcome::Unavailable) };
        let failed =
            ran.failures.first().filter(|it| !it.is_fatal && it.deed.is_none()).and_then(|it| it.test);
        if let Some(test) = failed {
            let passes =
                |it: Ending| matches!(it, Ending::Clear(Outcome::Ran(ran)) if ran.failures.is_empty());
            ran.is_spoiled =
                job.mutants.is_empty() || !passes(self.run_tests_in_place(&unmutated, &[test], false)?);
        }
        if ran.is_spoiled || (failed.is_none() && !ran.failures.is_empty()) {
            self.host.iter_mut().for_each(|it| it.history = History::Spoiled);
        }
        // It may only have lacked what pytest does around a test.
        if ran.is_spoiled
            && job.start == Start::Kept
            && failed.is_some_and(|it| self.need_protocol.insert(it))
        {
            return self.attempt(job, system::fence::Mode::Enforce);
        }
        Ok(Outcome::Ran(ran))
    }

    fn run_tests_in_place(&mut self, job: &Job, tests: &[usize], may_be_unloaded: bool) -> Result<Ending> {
        if !self.host.as_ref().is_some_and(|it| it.is_alive()) {
            return Ok(Ending::Clear(Outcome::Unavailable));
        }
        let (watched, swaps) = (self.watched(job), self.swaps(job));
        self.begin_noting(job)?;
        self.place(job)?;
        let is_a_guess = job.start == Start::Kept;
        let order = Order::InPlace(InPlace {
            swaps,
            may_be_unloaded,
            is_a_guess,
            tests,
            watched: watched.iter().map(|it| it.1).collect(),
            ignored: &job.ignored,
            need_protocol: self.need_protocol.iter().copied().collect(),
            notes: self.takes_notes(job),
        });
        let (context, progress) = (self.context, &self.workspace.progress);
        let host = self.host.as_mut().expect("it has just been seen alive");
        host.is_used = true;
        host.link.has_held_a_mutant |= !job.mutants.is_empty();
        host.history = match host.history {
            _ if is_a_guess => History::Kept,
            History::Replayed(known) => History::Replayed(known.max(tests.last().map_or(0, |it| it + 1))),
            _ => History::Replayed(tests.last().map_or(0, |it| it + 1)),
        };
        progress.clear()?;
        host.link.send(&order)?;
        let mut ending = context.with_limits(job.time_limit, |limits| {
            follow(&mut host.link, &mut Watchdog::new(limits, progress), progress, None)
        })?;
        let test = progress.current_test();
        if !self.workspace.is_intact() {
            self.host = None;
            return Ok(Ending::Clear(Outcome::Unavailable));
        }
        self.end_noting(job, &ending)?;
        self.withdraw(job)?;
        if let Ending::Clear(Outcome::Ran(Ran { passed, .. })) = &mut ending {
            passed.iter_mut().flat_map(|it| &mut it.1).for_each(|it| *it = watched[*it].0);
        }
        let stop = self.workspace.take_stop();
        self.host.take_if(|_| stop.is_some());
        Ok(stop.map_or(ending, |deed| Ending::stopped(deed, test)))
    }
}

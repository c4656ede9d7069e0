//! Where the suite can't be forked, a host runs a mutant's tests itself, with the mutant swapped in and out again.
//! That only finds a suspect, since a test may fail on what its own earlier runs left. A replay decides: in
//! another host, every test from the first that reaches the mutant to the killer runs with it, for the first time.

use std::ops::RangeInclusive;

use model::Result;

use crate::queue::Task;
use crate::scheduler::{Kill, State};
use crate::worker::Worker;
use crate::{Failure, Job, Outcome, Patience, Scheduler, Tests};

enum Ending {
    Passed,
    Failed(Failure),
    /// It hung, took the host with it, or could not be run.
    Lost,
}

impl Scheduler<'_> {
    fn is_replayable(&self, state: &State, test: usize) -> bool {
        let own = &self.suite.tests[test];
        own.is_replayable && !own.draws && !state.unrepeatable.contains(&test) && !state.flaky.contains(&test)
    }

    /// False if the mutant must be hunted in a real past. None is visited twice.
    pub(crate) fn queue_visit(&self, mutant: usize) -> bool {
        let (candidate, mut state) = (self.candidate(mutant), self.state());
        let first =
            candidate.tests().min().filter(|&test| candidate.is_steady && self.is_replayable(&state, test));
        let Some(first) = first.filter(|_| !state.has_given_up_visits) else { return false };
        let is_new = !std::mem::replace(&mut state.histories.entry(mutant).or_default().was_visited, true);
        if is_new {
            state.queue.push(self.suite.point_for_visits(first), Task::Visit { mutant });
        }
        is_new
    }

    /// In a host where it can be, since that saves a run of the tests before it.
    pub(crate) fn queue_vetting(&self, test: usize) {
        let mut state = self.state();
        if self.is_replayable(&state, test) && !state.unsteady.contains(&test) {
            return state.queue.push(self.suite.point_for_visits(test), Task::Vet { test });
        }
        drop(state);
        self.push(self.suite.point_before(test), Task::Vet { test });
    }

    pub(crate) fn queue_replays(&self) {
        let State { replays, queue, .. } = &mut *self.state();
        // The shortest first, since a host can replay no test twice.
        replays.sort_by_key(|(_, tests)| *tests.end());
        for (mutant, tests) in replays.drain(..) {
            queue.push(self.suite.point_for_visits(*tests.start()), Task::Replay { mutant, tests });
        }
    }
}

impl Worker<'_, '_> {
    fn run_in_host(&mut self, purpose: &'static str, mutants: &[usize], tests: Vec<usize>) -> Result<Ending> {
        self.untouched_from = self.untouched_from.max(tests.last().map_or(0, |last| last + 1));
        if self.scheduler.state().has_given_up_visits {
            return Ok(Ending::Lost);
        }
        let patience = if mutants.is_empty() { Patience::Long } else { Patience::Short };
        let job =
            Job { may_swap: true, patience, ..Job::new(purpose, self.point, mutants, Tests::Only(tests)) };
        let Outcome::Ran(ran) = self.run(&job)? else { return Ok(Ending::Lost) };
        Ok(match ran.failures.into_iter().next() {
            None if ran.is_whole && ran.excused.is_empty() => Ending::Passed,
            Some(failure) if !failure.is_fatal && failure.test.is_some() => Ending::Failed(failure),
            _ => Ending::Lost,
        })
    }

    /// Whether a test passes this often with no mutant. If not, the host is replaced.
    fn holds_in_host(&mut self, test: usize, times: usize) -> Result<bool> {
        if let Ending::Passed = self.run_in_host("controls of visits", &[], vec![test; times])? {
            return Ok(true);
        }
        self.runner.restart()?;
        let again = vec![test; 1 + self.repeats_of(test)];
        if !matches!(self.run_in_host("controls of visits", &[], again)?, Ending::Passed) {
            self.scheduler.state().unrepeatable.insert(test);
            self.runner.restart()?;
        }
        Ok(false)
    }

    pub fn vet_in_host(&mut self, test: usize) -> Result<()> {
        if !self.holds_in_host(test, 1 + self.repeats_of(test))? {
            self.scheduler.push(self.scheduler.suite.point_before(test), Task::Vet { test });
        }
        Ok(())
    }

    /// For a mutant that is likely to be killed: one process then gives its verdict.
    fn leave_the_host(&self, mutant: usize) {
        self.send_alone(mutant, self.scheduler.candidate(mutant).differs_from());
    }

    pub fn visit(&mut self, mutant: usize) -> Result<()> {
        let mut tests = Vec::from_iter(self.scheduler.candidate(mutant).tests());
        tests.sort_unstable();
        let (all, state) = (tests.len(), self.scheduler.state());
        tests.truncate(tests.iter().take_while(|&&test| self.scheduler.is_replayable(&state, test)).count());
        drop(state);
        let (is_whole, first) = (tests.len() == all, self.scheduler.suite.next_test(self.point));
        match self.run_in_host("visits", &[mutant], tests)? {
            Ending::Passed if is_whole => {
                self.scheduler.state().suspects.add_visited(mutant);
                self.report_suspect(mutant);
            }
            Ending::Passed => self.scheduler.begin(mutant),
            Ending::Failed(Failure { test: Some(test), .. }) if self.holds_in_host(test, 1)? => {
                self.scheduler.state().replays.push((mutant, first..=test))
            }
            _ => self.leave_the_host(mutant),
        }
        Ok(())
    }

    pub fn replay(&mut self, mutant: usize, tests: RangeInclusive<usize>) -> Result<()> {
        let (last, state) = (*tests.end(), self.scheduler.state());
        let is_trusted = tests.clone().all(|test| self.scheduler.is_replayable(&state, test));
        drop(state);
        if is_trusted
            && let Ending::Failed(killer) =
                self.run_in_host("replaying visits", &[mutant], tests.collect())?
            && killer.test == Some(last)
            && self.holds_in_host(last, self.repeats_of(last))?
        {
            self.give_kill(mutant, Kill { killer, was_repeated_in_place: true });
        } else {
            self.leave_the_host(mutant);
        }
        Ok(())
    }
}

use std::sync::Mutex;

use model::{How, Result};

use super::program::{Fate, Program, State};
use crate::{Failure, Job, Outcome, Ran, Runner, Start, Suite, Tests, Until};

#[derive(Debug, Default)]
pub(super) struct Hazards {
    /// It fails every third time that it runs, anywhere.
    pub flaky_test: Option<usize>,
    pub last_forkable_test: Option<usize>,
    /// It needs something that loading starts, and that a fork loses with no sign.
    pub test_with_a_thread: Option<usize>,
    pub refuses_swaps: bool,
    /// Every other site needs a build.
    pub needs_builds: bool,
    /// The suite has a database that all its processes share. This test, once it has run in place, has left a row
    /// there that fails it until the process is replaced.
    pub test_that_leaves_a_row: Option<usize>,
}

pub(super) struct Fake<'a> {
    program: &'a Program,
    suite: &'a Suite,
    hazards: &'a Hazards,
    jobs: &'a Mutex<Vec<Job>>,
    flaky_runs: usize,
    has_a_row: bool,
    /// The process that runs jobs in place: where it waits, and all that they have left in it.
    kept: Option<(Start, State)>,
    /// It has run no test from this one on.
    untouched_from: usize,
}

impl<'a> Fake<'a> {
    pub fn new(
        program: &'a Program,
        suite: &'a Suite,
        hazards: &'a Hazards,
        jobs: &'a Mutex<Vec<Job>>,
    ) -> Self {
        Self { program, suite, hazards, jobs, flaky_runs: 0, has_a_row: false, kept: None, untouched_from: 0 }
    }

    fn is_loaded(&self, start: Start) -> bool {
        start > Program::LOADING
    }

    fn run_test(
        &mut self,
        test: usize,
        start: Start,
        mutants: &[usize],
        state: &mut State,
    ) -> Option<Failure> {
        let is_flaky = self.hazards.flaky_test == Some(test);
        self.flaky_runs += usize::from(is_flaky);
        let lacks_its_thread = self.hazards.test_with_a_thread == Some(test)
            && self.is_loaded(start)
            && !matches!(start, Start::Replay(_));
        let leaves_a_row = self.hazards.test_that_leaves_a_row == Some(test) && start.is_in_place();
        let is_unlucky = (is_flaky && self.flaky_runs.is_multiple_of(3))
            || lacks_its_thread
            || (leaves_a_row && std::mem::replace(&mut self.has_a_row, true));
        let passes = self.program.passes(test, mutants, state) && !is_unlucky;
        let plain = Failure {
            id: Some(test.to_string()),
            by_check: true,
            ..Failure::new(How::Assertion, Some(test))
        };
        let death = |how| Failure { is_fatal: true, ..Failure::new(how, Some(test)) };
        match state.fate.take() {
            Some(Fate::Hangs) => Some(Failure {
                ran_out_of_time: true,
                was_asleep: test.is_multiple_of(2),
                ..death(How::Timeout)
            }),
            Some(Fate::Crashes) => Some(death(How::Crash)),
            Some(Fate::IsStopped) => Some(Failure { deed: Some("do harm".into()), ..death(How::Exception) }),
            _ => (!passes).then_some(plain),
        }
    }

    fn state_at(&mut self, job: &Job) -> State {
        let (program, first) = (self.program, self.suite.next_test(job.start));
        let goes_on = |at: Start| match (at, job.start) {
            (Start::Replay(_), Start::Replay(test)) => self.untouched_from <= test,
            (at, start) => at == start,
        };
        let kept =
            self.kept.take().filter(|(at, _)| goes_on(*at) && !job.is_fresh).and_then(|(at, mut state)| {
                (self.suite.next_test(at)..first)
                    .all(|test| program.passes(test, &[], &mut state))
                    .then_some(state)
            });
        kept.unwrap_or_else(|| {
            self.has_a_row = false;
            let mut state = program.load(if self.is_loaded(job.start) { &[] } else { &job.mutants });
            (0..first).for_each(|test| assert!(program.passes(test, &[], &mut state)));
            state
        })
    }
}

impl Runner for Fake<'_> {
    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let mut jobs = self.jobs.lock().unwrap();
        jobs.push(job.clone());
        assert!(jobs.len() < 5000, "the scheduler goes round in circles: {job:?}");
        drop(jobs);
        let (program, first) = (self.program, self.suite.next_test(job.start));
        let needs_a_build = |&it: &usize| self.hazards.needs_builds && program.mutants[it].site % 2 == 0;
        if job.mutants.iter().any(needs_a_build) {
            assert!(job.start == Start::NewProcess && job.mutants.iter().all(needs_a_build), "{job:?}");
        }
        if self.is_loaded(job.start)
            && !job.mutants.is_empty()
            && (!job.may_swap || self.hazards.refuses_swaps)
        {
            return Ok(Outcome::Unavailable);
        }
        if job.mutants.iter().any(|&it| program.mutants[it].fate == Fate::IsUnviable) {
            return Ok(Outcome::Unviable("it does not compile".into()));
        }
        let mut state = self.state_at(job);
        let tests = match &job.tests {
            Tests::Rest => Vec::from_iter(first..program.tests.len()),
            Tests::Through(last) => Vec::from_iter(first..=*last),
            Tests::Only(tests) => tests.clone(),
        };
        assert!(tests.iter().all(|&it| it >= first), "{job:?}");
        self.untouched_from = tests.last().map_or(0, |it| it + 1);
        let mut ran = Ran { is_whole: true, has_direct_calls: job.may_call, ..Ran::default() };
        for &test in tests.iter().filter(|it| !job.skipped.contains(it)) {
            let known = state.reached.len();
            let Some(failure) = self.run_test(test, job.start, &job.mutants, &mut state) else {
                let is_seen =
                    |it: &usize| job.watches && state.reached[known..].contains(&program.mutants[*it].site);
                ran.passed.push((test, job.mutants.iter().copied().filter(is_seen).collect()));
                continue;
            };
            if job.ignored.contains(&test) && !failure.is_fatal {
                ran.excused.push(test);
                continue;
            }
            let is_fatal = failure.is_fatal;
            ran.failures.push(failure);
            if is_fatal || job.until == Until::Failures(ran.failures.len()) {
                let mut fails = |mutants| self.run_test(test, job.start, mutants, &mut state).is_some();
                ran.is_repeated =
                    !is_fatal && job.repeats > 0 && (0..job.repeats).all(|_| fails(&job.mutants));
                ran.is_spoiled =
                    !is_fatal && job.start.is_in_place() && (job.mutants.is_empty() || fails(&[]));
                ran.is_whole = tests.last() == Some(&test);
                break;
            }
        }
        let is_unreached = |it: &usize| job.watches && !state.reached.contains(&program.mutants[*it].site);
        ran.unreached = job.mutants.iter().copied().filter(is_unreached).collect();
        let is_alive = !ran.is_spoiled && ran.failures.iter().all(|it| !it.is_fatal);
        self.kept = (job.start.is_in_place() && is_alive).then_some((job.start, state));
        Ok(Outcome::Ran(ran))
    }
}

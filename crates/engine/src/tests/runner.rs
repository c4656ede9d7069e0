use std::sync::Mutex;

use model::{How, Result};

use super::program::{FIRST_TEST_POINT, Program, State};
use crate::{Failure, Job, NEW_PROCESS, Outcome, Ran, Runner, Suite, Tests, Until};

#[derive(Default)]
pub(super) struct Hazards {
    /// It fails every third time that it runs, anywhere.
    pub flaky_test: Option<usize>,
    pub last_forkable_test: Option<usize>,
    /// It needs something that loading starts, and that a fork loses with no sign.
    pub test_with_a_thread: Option<usize>,
    pub refuses_swaps: bool,
    /// Every other site needs a build, which takes this long.
    pub build_seconds: Option<f64>,
    /// The suite sets up a database before its first test. This test, once it has passed in a visit, has left a
    /// row there that fails it until the host is replaced.
    pub test_that_leaves_a_row: Option<usize>,
}

pub(super) struct Fake<'a> {
    program: &'a Program,
    suite: &'a Suite,
    hazards: &'a Hazards,
    jobs: &'a Mutex<Vec<Job>>,
    flaky_runs: usize,
    has_a_row: bool,
    /// The host that takes visits: the test that it waits before, and all that they have left in it.
    visited: Option<(usize, State)>,
}

impl<'a> Fake<'a> {
    pub fn new(
        program: &'a Program,
        suite: &'a Suite,
        hazards: &'a Hazards,
        jobs: &'a Mutex<Vec<Job>>,
    ) -> Self {
        Self { program, suite, hazards, jobs, flaky_runs: 0, has_a_row: false, visited: None }
    }

    fn passes(&mut self, test: usize, job: &Job, state: &mut State) -> bool {
        let is_flaky = self.hazards.flaky_test == Some(test);
        self.flaky_runs += usize::from(is_flaky);
        let lacks_its_thread = self.hazards.test_with_a_thread == Some(test)
            && (FIRST_TEST_POINT..self.suite.points.len()).contains(&job.point);
        let leaves_a_row = self.hazards.test_that_leaves_a_row == Some(test) && job.point >= FIRST_TEST_POINT;
        let is_unlucky = is_flaky && self.flaky_runs.is_multiple_of(3);
        let is_sound = self.program.passes(test, &job.mutants, state) && !is_unlucky && !lacks_its_thread;
        is_sound && !(leaves_a_row && std::mem::replace(&mut self.has_a_row, true))
    }
}

impl Runner for Fake<'_> {
    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let mut jobs = self.jobs.lock().unwrap();
        jobs.push(job.clone());
        assert!(jobs.len() < 5000, "the scheduler goes round in circles: {job:?}");
        drop(jobs);
        let (program, first) = (self.program, self.suite.next_test(job.point));
        let needs_a_build =
            |&it: &usize| self.hazards.build_seconds.is_some() && program.mutants[it].0 % 2 == 0;
        if job.mutants.iter().any(needs_a_build) {
            assert!(job.point == NEW_PROCESS && job.mutants.iter().all(needs_a_build), "{job:?}");
        }
        let is_loaded = job.point >= FIRST_TEST_POINT;
        if is_loaded && !job.mutants.is_empty() && (!job.may_swap || self.hazards.refuses_swaps) {
            return Ok(Outcome::Unavailable);
        }
        let is_a_visit = self.suite.visited_at(job.point).is_some();
        let kept = self.visited.take().filter(|(test, _)| is_a_visit && *test <= first).and_then(
            |(test, mut state)| {
                (test..first).all(|test| program.passes(test, &[], &mut state)).then_some(state)
            },
        );
        let mut state = kept.unwrap_or_else(|| {
            self.has_a_row = false;
            let mut state = program.load(if is_loaded { &[] } else { &job.mutants });
            (0..first).for_each(|test| assert!(program.passes(test, &[], &mut state)));
            state
        });
        let tests = match &job.tests {
            Tests::Rest => Vec::from_iter(first..program.tests.len()),
            Tests::Through(last) => Vec::from_iter(first..=*last),
            Tests::Only(tests) => tests.clone(),
        };
        let mut ran = Ran { is_whole: true, ..Ran::default() };
        for &test in tests.iter().filter(|it| !job.skipped.contains(it)) {
            let is_ignored = job.ignored.contains(&test);
            let passes = self.passes(test, job, &mut state);
            if !passes && is_ignored {
                ran.excused.push(test);
            } else if !passes {
                let id = Some(test.to_string());
                ran.failures.push(Failure {
                    how: How::Assertion,
                    test: Some(test),
                    id,
                    by_check: true,
                    is_fatal: false,
                    ran_out_of_time: false,
                });
            }
            let is_enough = !passes && !is_ignored && job.until == Until::Failures(ran.failures.len());
            if is_enough || job.tests == Tests::Through(test) {
                ran.is_steady = job.repeats > 0
                    && (0..job.repeats).all(|_| self.passes(test, job, &mut state) == passes || is_ignored);
                ran.is_whole = tests.last() == Some(&test);
                break;
            }
        }
        ran.unreached = job
            .mutants
            .iter()
            .copied()
            .filter(|&it| !state.reached.contains(&program.mutants[it].0))
            .collect();
        self.visited = is_a_visit.then_some((first, state));
        Ok(Outcome::Ran(ran))
    }

    fn restart(&mut self) -> Result<()> {
        self.visited = None;
        Ok(())
    }

    fn last_build_seconds(&self) -> f64 {
        self.hazards.build_seconds.unwrap_or_default()
    }
}

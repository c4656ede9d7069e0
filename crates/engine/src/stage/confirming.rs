//! The steps from a failure to a kill.

use model::{Judgement, Verdict};

use super::{MOST_SETBACKS, Mover, Stage};
use crate::candidate::Reach;
use crate::control::Control;
use crate::job::{Failure, Job, Ran, Tests};
use crate::search;
use crate::start::Start;

const STEADINESS_SECONDS: f64 = 0.004;
const MOST_RUNS_FOR_STEADINESS: usize = 8;
/// Two passes fit between the failures of a test that fails one time in three.
const LEAST_RUNS_FOR_STEADINESS: usize = 3;

impl Mover<'_, '_> {
    /// Runs in the kept process are so cheap that a quick killer can be seen not to fail by chance.
    pub(super) fn steadiness(&self, test: usize, is_in_doubt: bool) -> Option<Control> {
        let runs = ((STEADINESS_SECONDS / self.facts.suite.tests[test].seconds) as usize)
            .min(MOST_RUNS_FOR_STEADINESS);
        let tests = vec![test; runs.max(LEAST_RUNS_FOR_STEADINESS)];
        (is_in_doubt || runs > 1).then(|| Control::new(Start::Kept, Tests::Only(tests)))
    }

    /// From a failure that is only a guess to the run that can make it a kill.
    pub fn follow(&mut self, lead: Failure) -> Stage {
        let (candidate, suite) = (self.candidate(), self.facts.suite);
        let Some(test) = lead.test else { return self.full_run() };
        if candidate.needs_loading() {
            (self.record.leads, self.record.is_searched) = (vec![test], true);
            return Stage::ColdStart;
        }
        let Some(first) = candidate.first_test().filter(|&it| it <= test) else { return self.full_run() };
        let start = match () {
            () if candidate.is_read_by(test) => candidate.loads_from,
            () if !suite.can_fork_in(first) && !lead.is_fatal && !suite.tests[test].draws => {
                Start::Replay(first)
            }
            () if test == first || !suite.can_fork_in(first) || !candidate.is_run_by(test) => {
                candidate.differs_from
            }
            () => {
                let (start, tests) = search::short_history(self.facts, self.mutant, first, test);
                return Stage::CheckHistory { lead, run: Control::new(start, Tests::Only(tests)) };
            }
        };
        Stage::Confirm { lead, start, was_real: false }
    }

    pub(super) fn after_history(&mut self, lead: Failure, job: &Job, failure: Option<Failure>) -> Stage {
        let candidate = self.candidate();
        let from_the_first = |lead| Stage::Confirm { lead, start: candidate.differs_from, was_real: false };
        let (Some(test), Some(first)) = (lead.test, candidate.first_test()) else { return self.full_run() };
        match failure {
            Some(failure) if failure.test == lead.test => {
                let start = match self.facts.suite.latest_in(test, candidate.runs_in_fixtures) {
                    Start::Replay(_) if lead.is_fatal || self.facts.suite.tests[test].draws => {
                        self.facts.suite.fork_before(test)
                    }
                    start => start,
                };
                let late = Stage::Confirm { lead: lead.clone(), start, was_real: false };
                let control = Control::new(job.start, job.tests.clone());
                let is_after_the_first = matches!(&job.tests, Tests::Only(tests) if tests.len() > 1);
                match is_after_the_first && self.facts.trust.is_independent_from(test, first) {
                    true => late,
                    false => Stage::after(control, late, from_the_first(lead)),
                }
            }
            Some(earlier) if earlier.test.is_some() => from_the_first(earlier),
            _ => {
                self.facts.trust.doubt(lead.test);
                from_the_first(lead)
            }
        }
    }

    /// From a failure in the real suite to the run that shows it again. `was_real` unless a swap may have caused it.
    pub(super) fn repeat(&self, failure: Failure, start: Start, was_real: bool) -> Stage {
        let is_plain = !failure.ran_out_of_time && failure.deed.is_none() && self.record.skipped.is_empty();
        let takes_shortcuts = self.candidate().reach != Reach::Unknown;
        let test = failure.test.filter(|&it| is_plain && takes_shortcuts && self.is_steady_alone(it));
        let in_full = Stage::Confirm { lead: failure.clone(), start, was_real };
        let Some(tests) = test.and_then(|it| search::shortcut(self.facts.suite, start, it)) else {
            return in_full;
        };
        Stage::Repeat { failure, run: Control::new(start, Tests::Only(tests)), otherwise: Box::new(in_full) }
    }

    /// As far as is known, it needs neither luck nor earlier tests.
    fn is_steady_alone(&self, test: usize) -> bool {
        search::draws(self.facts, test) == 1 && !self.facts.trust.needs_history(test)
    }

    /// Whether it has failed twice in one process, and that shows that the failure is no chance.
    pub(super) fn is_sure(&self, failure: &Failure, ran: &Ran) -> bool {
        ran.is_repeated && failure.test.is_none_or(|it| self.is_steady_alone(it))
    }

    /// For a killer that the search may not have found. If it fails in the kept process it is checked for flakiness,
    /// which takes the kill back; it may only need earlier tests.
    pub(super) fn killed_steadily(&self, failure: Failure) -> Stage {
        let test = failure.test.filter(|_| self.candidate().reach != Reach::Unknown);
        let (control, killed) = (test.and_then(|it| self.steadiness(it, false)), Stage::killed_by(failure));
        control.map_or(killed.clone(), |it| Stage::after(it, killed.clone(), killed))
    }

    fn kill(&self, start: Start, tests: Tests, failure: Failure) -> Stage {
        let skipped = &self.record.skipped;
        let Some(last) = failure.test.filter(|&last| skipped.iter().any(|&it| it < last)) else {
            return Stage::after(Control::new(start, tests), self.killed_steadily(failure), Stage::Resume);
        };
        // The killer may only have missed a test that was skipped.
        let tests = (self.facts.suite.next_test(start)..=last).filter(|it| !skipped.contains(it));
        let otherwise =
            Judgement::because(Verdict::Flaky, "only a flaky test failed, and those that need it");
        let control = Control::new(start, Tests::Only(tests.collect()));
        Stage::after(control, Stage::killed_by(failure), Stage::Judged(otherwise))
    }

    pub(super) fn after_confirming(
        &mut self,
        lead: Failure,
        was_real: bool,
        job: &Job,
        ran: &Ran,
        failure: Option<Failure>,
    ) -> Stage {
        let candidate = self.candidate();
        let is_exact = self.facts.suite.next_test(job.start) <= candidate.first_test().unwrap_or(0);
        let again = |lead, start, was_real| Stage::Confirm { lead, start, was_real };
        let drew_badly =
            job.repeats > 0 && !ran.is_repeated && failure.as_ref().is_none_or(|it| !it.is_fatal);
        match failure {
            Some(_) if ran.is_spoiled => return again(lead, candidate.differs_from, was_real),
            Some(failure) if job.may_swap && failure.test.is_some_and(|it| candidate.is_read_by(it)) => {
                return self.repeat(failure, candidate.loads_from, false);
            }
            // A short limit can stop another test that is only slow, and broken memory can crash anywhere.
            Some(_) if was_real && lead.ran_out_of_time => return self.kill(job.start, lead.extent(), lead),
            Some(failure)
                if failure.test != lead.test && !(failure.is_fatal && lead.is_fatal && is_exact) =>
            {
                self.record.setbacks += usize::from(was_real);
                let start =
                    if is_exact && !job.start.is_in_place() { job.start } else { candidate.differs_from };
                return match () {
                    () if self.record.setbacks >= MOST_SETBACKS => Stage::Resume,
                    () if start == job.start && !was_real => self.repeat(failure, start, true),
                    () => again(failure, start, start == job.start),
                };
            }
            Some(failure)
                if !drew_badly && job.start.is_in_place() && !failure.is_fatal && failure.deed.is_none() =>
            {
                return Stage::killed_by(failure);
            }
            Some(failure) if job.start.is_in_place() => return again(failure, candidate.differs_from, false),
            Some(failure) if !drew_badly => return self.kill(job.start, failure.extent(), failure),
            None if !is_exact || job.start.is_in_place() => {
                self.facts.trust.doubt(lead.test);
                return again(lead, candidate.differs_from, false);
            }
            _ => {}
        }
        // With shared state, one failure may come from what an earlier mutant has left.
        let may_be_a_leftover = self.facts.suite.is_shared && self.record.setbacks == 0;
        if drew_badly || (was_real && !may_be_a_leftover) {
            self.record.by_chance.insert(lead.test);
        }
        self.facts.trust.doubt(lead.test.filter(|_| !drew_badly));
        self.record.exact_to = self.record.exact_to.max(lead.test.map_or(0, |it| it + 1));
        self.record.setbacks += usize::from(was_real || lead.test.is_none());
        match lead.test {
            _ if job.tests == Tests::Rest && !job.may_swap => Stage::Survived,
            _ if was_real && self.record.setbacks < MOST_SETBACKS => self.full_run(),
            _ => Stage::Resume,
        }
    }
}

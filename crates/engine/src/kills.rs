//! Finds a mutant's killer, and shows that it fails in a past that the real suite gives it.

use std::collections::BTreeSet;

use model::{How, Judgement, Result, Verdict};

use crate::controls::Pending;
use crate::queue::Task;
use crate::scheduler::Kill;
use crate::worker::Worker;
use crate::{Failure, Job, NEW_PROCESS, Outcome, Patience, Ran, Tests};

/// Tests between two that reach a mutant run too if they cost less than the second fork that this saves.
const FORK_SECONDS: f64 = 0.004;
/// A hunt that would take this share of the rest of the suite runs all of it.
pub(crate) const NEARLY_ALL: f64 = 0.7;
/// Another test may fail at once, which saves waiting a hang out.
const MOST_HANGS_PASSED_OVER: usize = 3;
/// A test that draws at random is run this often, as far as the time allows.
const DRAWS: (usize, usize) = (3, 20);
const DRAWING_SECONDS: f64 = 3.0;
/// The time that a hunt spends on running such tests again, all together, to see if they passed by luck.
const HUNT_DRAWING_SECONDS: f64 = 0.5;
/// Failures that belong to no test can't be set aside, so only this many are waited out.
const MOST_STRAY_FAILURES: usize = 3;

impl Worker<'_, '_> {
    /// A job for one mutant, in which the tests that have failed by chance with it count for nothing.
    pub fn job_for(&self, mutant: usize, purpose: &'static str, tests: Tests) -> Job {
        let by_chance = self.scheduler.state().histories.get(&mutant).map(|it| it.by_chance.clone());
        Job {
            may_swap: self.point > self.scheduler.candidate(mutant).loads_from,
            ignored: by_chance.into_iter().flatten().flatten().collect(),
            ..Job::new(purpose, self.point, &[mutant], tests)
        }
    }

    /// None if the job has settled the mutant, or sent it another way.
    pub fn run_for(&mut self, mutant: usize, job: &Job) -> Result<Option<Ran>> {
        let candidate = self.scheduler.candidate(mutant);
        match self.run(job)? {
            Outcome::Ran(ran)
                if !(job.may_swap && ran.failures.iter().any(|it| candidate.is_read_by(it.test))) =>
            {
                let by_luck =
                    ran.excused.iter().copied().filter(|&test| candidate.may_differ_in(test)).map(Some);
                for test in by_luck {
                    self.scheduler.state().histories.entry(mutant).or_default().by_chance.insert(test);
                }
                if let [Failure { test: Some(test), is_fatal: false, .. }] = ran.failures[..]
                    && job.repeats > 0
                    && !ran.is_steady
                    && self.scheduler.state().unsteady.insert(test)
                {
                    self.scheduler.state().vetted.remove(&test);
                    self.ask_for_vetting(Some(test));
                }
                return Ok(Some(ran));
            }
            Outcome::Stopped(deed, test) => {
                self.scheduler.state().suspects.remove(mutant);
                self.pending.push((mutant, Pending::Stop { deed, test }))
            }
            Outcome::Unviable(error) => self.give(mutant, Judgement::because(Verdict::Unviable, error)),
            _ if job.point == NEW_PROCESS && job.tests == Tests::Rest => {
                self.give(mutant, Judgement::because(Verdict::Skipped, "the suite could not be run with it"))
            }
            _ if job.may_swap || job.tests != Tests::Rest => self.send_alone(mutant, candidate.loads_from),
            _ => self.send_alone(mutant, NEW_PROCESS),
        }
        Ok(None)
    }

    pub fn send_alone(&self, mutant: usize, point: usize) {
        self.scheduler.state().suspects.remove(mutant);
        self.scheduler.push(point, Task::Alone { mutant });
    }

    fn draws(&self, test: usize) -> usize {
        let test = &self.scheduler.suite.tests[test];
        if test.draws { ((DRAWING_SECONDS / test.seconds) as usize).clamp(DRAWS.0, DRAWS.1) } else { 1 }
    }

    /// The tests of a hunt, and the last one up to which it leaves none out.
    fn plan_hunt(&self, mutant: usize, leads: &[usize]) -> (Tests, Option<usize>) {
        let (suite, candidate) = (self.scheduler.suite, self.scheduler.candidate(mutant));
        let (first, last) = (suite.next_test(self.point), leads.iter().max().copied().unwrap_or(usize::MAX));
        let all = candidate.tests().chain(leads.iter().copied()).chain(candidate.hint);
        let wanted: BTreeSet<usize> = all.filter(|it| (first..=last).contains(it)).collect();
        let rest = suite.seconds(suite.rest(self.point));
        let drawing = suite.seconds(wanted.iter().copied().filter(|&test| suite.tests[test].draws));
        let most_draws = 1 + (HUNT_DRAWING_SECONDS / drawing).min(DRAWS.1 as f64) as usize;
        let draws = |test| self.draws(test).min(most_draws);
        let has_draws = wanted.iter().any(|&test| draws(test) > 1);
        let is_nearly_all = suite.seconds(wanted.iter().copied()) >= NEARLY_ALL * rest;
        if wanted.is_empty() || (is_nearly_all && !has_draws) {
            return (Tests::Rest, Some(usize::MAX));
        }
        let mut spare = if self.point == NEW_PROCESS { suite.start_seconds } else { FORK_SECONDS };
        let (mut tests, mut next, mut exact) = (Vec::new(), first, None);
        for test in wanted {
            if spare >= 0.0
                && (next..test).all(|it| {
                    spare -= suite.tests[it].seconds;
                    spare >= 0.0
                })
            {
                tests.extend(next..test);
                exact = Some(test);
            }
            tests.extend(std::iter::repeat_n(test, draws(test)));
            spare = if draws(test) > 1 { -1.0 } else { spare };
            next = test + 1;
        }
        (Tests::Only(tests), exact)
    }

    pub fn hunt(&mut self, mutant: usize, leads: &[usize]) -> Result<()> {
        let (tests, exact_through) = self.plan_hunt(mutant, leads);
        let mut job = Job {
            patience: Patience::Short,
            repeats: self.repeats_in_place(),
            ..self.job_for(mutant, "hunting for killers", tests)
        };
        let mut first_hang: Option<Failure> = None;
        let (suspect, is_steady) = loop {
            let Some(ran) = self.run_for(mutant, &job)? else { return Ok(()) };
            match (ran.failures.into_iter().next(), first_hang.take()) {
                (None, Some(hang)) => break (hang, false),
                (None, None) if job.tests == Tests::Rest => {
                    self.passed_whole(mutant, &job);
                    return Ok(());
                }
                (None, None) => {
                    self.scheduler.state().suspects.add(mutant);
                    self.report_suspect(mutant);
                    return Ok(());
                }
                (Some(hang @ Failure { ran_out_of_time: true, test: Some(test), .. }), first)
                    if job.skipped.len() < MOST_HANGS_PASSED_OVER =>
                {
                    job.skipped.push(test);
                    first_hang = first.or(Some(hang));
                }
                (Some(Failure { ran_out_of_time: true, .. }), Some(first)) => break (first, false),
                (Some(failure), _) => break (failure, ran.is_steady),
            }
        };
        self.scheduler.state().suspects.remove(mutant);
        let was_exact = job.skipped.is_empty() && suspect.test <= exact_through && !suspect.ran_out_of_time;
        match suspect.test {
            Some(_) if was_exact && is_steady && self.trusts_repeats(&suspect) => {
                self.hold(mutant, suspect, true)
            }
            // In the real past, a test that does not run the mutant's code would never meet it.
            Some(test) if self.scheduler.candidate(mutant).may_differ_in(test) => {
                // A failure in the mutant's own past is replayed there, so that only chance can make it pass.
                let point = if was_exact {
                    self.point
                } else {
                    self.scheduler.suite.point_before(test).max(self.point)
                };
                if point == self.point && self.scheduler.suite.has_outside_state {
                    // One control then serves both.
                    return self.confirm(mutant, &suspect, was_exact);
                } else if point == self.point || self.passes_without_mutant(&job, test)? {
                    self.scheduler.push(point, Task::Confirm { mutant, suspect, was_exact });
                } else {
                    self.send_alone(mutant, self.point);
                }
            }
            _ => self.send_alone(mutant, self.point),
        }
        Ok(())
    }

    /// Whether a hunt's tests, up to the one that failed, can do without those that it left out.
    fn passes_without_mutant(&mut self, hunt: &Job, last: usize) -> Result<bool> {
        let suite = self.scheduler.suite;
        let mut tests = match &hunt.tests {
            Tests::Only(tests) => tests.clone(),
            _ => Vec::from_iter(suite.next_test(self.point)..=last),
        };
        tests.retain(|test| *test <= last && !hunt.skipped.contains(test));
        tests.dedup();
        if let Some(&known) = self.pasts.get(&tests) {
            return Ok(known);
        }
        let control = Job::new("controls of hunts", self.point, &[], Tests::Only(tests.clone()));
        let passes =
            matches!(self.run(&control)?, Outcome::Ran(ran) if ran.failures.is_empty() && ran.is_whole);
        self.pasts.insert(tests, passes);
        Ok(passes)
    }

    /// With state outside the process, a repeat would meet what the failure has left.
    fn repeats_in_place(&self) -> usize {
        usize::from(!self.scheduler.suite.has_outside_state)
    }

    /// Whether failing twice in one process shows that a failure is no chance.
    fn trusts_repeats(&self, failure: &Failure) -> bool {
        let is_plain = |test| self.draws(test) == 1 && !self.scheduler.state().unrepeatable.contains(&test);
        failure.test.is_none_or(is_plain)
    }

    fn hold(&mut self, mutant: usize, killer: Failure, was_repeated_in_place: bool) {
        self.pending.push((mutant, Pending::Kill(Kill { killer, was_repeated_in_place })));
    }

    pub fn confirm(&mut self, mutant: usize, suspect: &Failure, was_exact: bool) -> Result<()> {
        let from = self.scheduler.candidate(mutant).differs_from().min(self.point);
        self.clear_outside_state(suspect)?;
        let job = self.job_for(mutant, "confirming kills", suspect.extent());
        let (mut failures, mut passes) = (Vec::new(), 0);
        for _ in 0..suspect.test.map_or(1, |test| self.draws(test)) {
            let Some(ran) = self.run_for(mutant, &job)? else { return Ok(()) };
            passes += usize::from(ran.failures.is_empty());
            failures.extend(ran.failures);
            if (passes > 0 && !failures.is_empty()) || failures.iter().any(|it| it.ran_out_of_time) {
                break;
            }
        }
        match failures.into_iter().next() {
            // A hunt passes over hangs, which the mutant's own past then meets.
            Some(failure)
                if passes == 0
                    && (failure.test == suspect.test
                        || (from == self.point && failure.how == How::Timeout)) =>
            {
                self.hold(mutant, failure, false)
            }
            failure => {
                let drew_badly = failure.is_some_and(|it| it.test == suspect.test);
                if drew_badly || (was_exact && passes > 0 && !self.scheduler.suite.has_outside_state) {
                    self.note_chance(mutant, suspect);
                }
                self.ask_for_vetting(suspect.test);
                self.send_alone(mutant, from);
            }
        }
        Ok(())
    }

    fn note_chance(&self, mutant: usize, failure: &Failure) {
        self.scheduler.state().histories.entry(mutant).or_default().by_chance.insert(failure.test);
    }

    /// The mutant's own past: it is on from before it first differs, and no test is left out.
    pub fn run_alone(&mut self, mutant: usize) -> Result<()> {
        let job = Job {
            repeats: self.repeats_in_place(),
            ..self.job_for(mutant, "running the suite with one mutant", Tests::Rest)
        };
        let Some(ran) = self.run_for(mutant, &job)? else { return Ok(()) };
        let Some(failure) = ran.failures.into_iter().next() else {
            self.passed_whole(mutant, &job);
            return Ok(());
        };
        if ran.is_steady && self.trusts_repeats(&failure) {
            self.hold(mutant, failure, true);
            return Ok(());
        }
        self.clear_outside_state(&failure)?;
        // One hang has been waited out, so a second need only be suspected.
        let patience = if failure.ran_out_of_time { Patience::Short } else { Patience::Long };
        let replay = Job { purpose: "replaying kills", patience, repeats: 0, ..job };
        let Some(again) = self.run_for(mutant, &replay)? else { return Ok(()) };
        // A short limit can stop another test that is only slow, and broken memory can crash anywhere.
        if again.failures.first().is_some_and(|it| it.test == failure.test || it.is_fatal || failure.is_fatal)
        {
            self.hold(mutant, failure, false);
            return Ok(());
        }
        // Of two tests that have each failed once, only the earlier is known to have passed the other time.
        let is_earlier =
            |it: &Failure| it.test.is_some_and(|test| failure.test.is_none_or(|other| test < other));
        let failure = again.failures.into_iter().next().filter(is_earlier).unwrap_or(failure);
        self.ask_for_vetting(failure.test);
        let strays = {
            let mut state = self.scheduler.state();
            let history = state.histories.entry(mutant).or_default();
            history.stray_failures += 1;
            history.stray_failures
        };
        if strays > 1 || !self.scheduler.suite.has_outside_state {
            self.note_chance(mutant, &failure);
        }
        if strays < MOST_STRAY_FAILURES {
            self.send_alone(mutant, self.point)
        } else {
            self.give_unnoticed(mutant)
        }
        Ok(())
    }

    /// Swapped code is only a guess at the edited project, so a pass with it is not yet final.
    pub fn passed_whole(&self, mutant: usize, job: &Job) {
        if !job.may_swap {
            self.give_unnoticed(mutant);
        } else if job.ignored.is_empty() {
            self.scheduler.state().suspects.add_harmless(mutant);
            self.report_suspect(mutant);
        } else {
            self.send_alone(mutant, self.scheduler.candidate(mutant).loads_from);
        }
    }
}

//! One runner's way through a round.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use model::{Judgement, Result, Verdict};

use crate::controls::Pending;
use crate::outside::Leavings;
use crate::queue::Task;
use crate::{Failure, Finding, Job, NEW_PROCESS, Outcome, Runner, Scheduler};

pub(crate) struct Worker<'w, 'a> {
    pub scheduler: &'w Scheduler<'a>,
    pub runner: &'w mut dyn Runner,
    findings: Sender<Finding>,
    /// Where its real suite waits.
    pub point: usize,
    /// What has been found at that point, and waits for the control.
    pub pending: Vec<(usize, Pending)>,
    /// For tests that were run from there with no mutant, whether they passed.
    pub pasts: HashMap<Vec<usize>, bool>,
    /// The test after the last that its host has run out of turn.
    pub untouched_from: usize,
    pub leavings: Leavings,
}

impl<'w, 'a> Worker<'w, 'a> {
    pub fn new(scheduler: &'w Scheduler<'a>, runner: &'w mut dyn Runner, findings: Sender<Finding>) -> Self {
        Self {
            scheduler,
            runner,
            findings,
            point: NEW_PROCESS,
            pending: Vec::new(),
            pasts: HashMap::new(),
            untouched_from: 0,
            leavings: Leavings::default(),
        }
    }

    /// Tasks that turn up behind every worker wait for the next round.
    pub fn work(mut self, stopped: &AtomicBool) -> Result<()> {
        while !stopped.load(Ordering::Relaxed) {
            if self.is_due_a_control() {
                self.settle()?;
            }
            let task = self.scheduler.state().queue.take(self.point, self.untouched_from);
            match task {
                Some(task) => self.perform(task).and_then(|()| self.clear_leavings())?,
                None if !self.pending.is_empty() => self.settle()?,
                None => match self.scheduler.state().queue.next_point(self.point, self.untouched_from) {
                    Some(point) => (self.point, self.pasts) = (point, HashMap::new()),
                    None => break,
                },
            }
        }
        // A replay needs another host.
        self.scheduler.suite.visited_at(self.point).map_or(Ok(()), |_| self.runner.restart())
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        let is_visiting = self.scheduler.suite.visited_at(self.point).is_some();
        if !is_visiting && self.point > self.scheduler.state().last_sound_point {
            self.scheduler.push(self.point, task);
            return Ok(());
        }
        match task {
            Task::Hunt { mutant, leads } => self.hunt(mutant, &leads),
            Task::Confirm { mutant, suspect, was_exact } => self.confirm(mutant, &suspect, was_exact),
            Task::Visit { mutant } => self.visit(mutant),
            Task::Replay { mutant, tests } => self.replay(mutant, tests),
            Task::Screen { mutant } => self.screen(mutant),
            Task::Alone { mutant } => self.run_alone(mutant),
            Task::Pack { members } => self.run_pack(members),
            Task::Vet { test } => self.vet(test),
            Task::MoreKillers { mutant } => self.find_more_killers(mutant),
        }
    }

    /// Runs a job so that no flaky test can fail it.
    pub fn run(&mut self, job: &Job) -> Result<Outcome> {
        let suite = self.scheduler.suite;
        let mut died_in = Vec::new();
        loop {
            if !job.mutants.is_empty() {
                self.clear_leavings()?;
            }
            let mut job = job.clone();
            job.skipped.extend(&died_in);
            {
                let state = self.scheduler.state();
                job.ignored.extend(&state.flaky);
                job.skipped.extend(&state.fatal);
            }
            let outcome = self.runner.run(&job)?;
            tracing::trace!(?job, ?outcome);
            self.note_leavings(&job, &outcome);
            let can_be_skipped = |it: &Failure| it.test.is_some_and(|test| !job.skipped.contains(&test));
            match outcome {
                // That may be the doing of earlier visits, and is nothing against the test.
                Outcome::NeverArrived(_)
                    if suite.has_outside_state && suite.visited_at(job.point).is_some() =>
                {
                    self.scheduler.state().has_given_up_visits = true;
                    return Ok(Outcome::Unavailable);
                }
                Outcome::NeverArrived(failure) if can_be_skipped(&failure) => {
                    self.distrust(&failure, failure.test.is_some_and(|it| job.ignored.contains(&it)))
                }
                Outcome::NeverArrived(_) => return Ok(Outcome::Unavailable),
                Outcome::Ran(mut ran) => {
                    let death = ran.failures.last().filter(|it| can_be_skipped(it)).and_then(|it| it.test);
                    match death.filter(|test| job.ignored.contains(test)) {
                        Some(test) => died_in.push(test),
                        None => {
                            ran.excused.extend(died_in);
                            return Ok(Outcome::Ran(ran));
                        }
                    }
                }
                outcome => return Ok(outcome),
            }
        }
    }

    pub fn report_suspect(&self, mutant: usize) {
        let _ = self.findings.send(Finding::Suspect(mutant));
    }

    /// The test has failed with no mutant.
    pub fn distrust(&mut self, failure: &Failure, must_not_run: bool) {
        let (Some(test), mut state) = (failure.test, self.scheduler.state()) else { return };
        state.fatal.extend((failure.is_fatal || must_not_run).then_some(test));
        if state.flaky.insert(test) {
            let _ = self.findings.send(Finding::Flaky(test));
        }
    }

    pub fn give(&self, mutant: usize, judgement: Judgement) {
        self.scheduler.state().suspects.remove(mutant);
        let _ = self.findings.send(Finding::Verdict(mutant, judgement));
    }

    /// No test that can be trusted fails with the mutant.
    pub fn give_unnoticed(&self, mutant: usize) {
        let if_unnoticed = &self.scheduler.candidate(mutant).if_unnoticed;
        let history = self.scheduler.state().histories.remove(&mutant).unwrap_or_default();
        let reason =
            history.by_chance.last().filter(|_| if_unnoticed.verdict == Verdict::Survived).map(|test| {
                match test {
                    Some(test) => {
                        format!(
                            "only {} failed, and it also passes, or fails with no mutant",
                            self.scheduler.names[*test]
                        )
                    }
                    None => "the suite failed once, and not again".into(),
                }
            });
        self.give(mutant, reason.map_or(if_unnoticed.clone(), |it| Judgement::because(Verdict::Flaky, it)));
    }
}

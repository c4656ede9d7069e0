//! Runs with no mutant, which show that a failure is the mutant's doing.

use model::{How, Judgement, Result, Verdict};

use crate::queue::Task;
use crate::scheduler::Kill;
use crate::worker::Worker;
use crate::{Failure, Job, Killers, NEW_PROCESS, Outcome, Patience, Tests};

/// A killer must pass with no mutant this often, as far as the time allows, and at least three times.
const MOST_CONTROLS: usize = 8;
const CONTROL_SECONDS: f64 = 0.01;
/// The time for finding out why a control failed.
const INQUIRY_SECONDS: f64 = 0.5;
/// A control that fails this often in a row is not failing by chance.
pub(crate) const FAILURES_OF_A_BROKEN_CONTROL: usize = 4;
/// Verdicts wait for their control, and an interrupted run loses them, so no more than this many do.
const MOST_PENDING: usize = 32;

pub(crate) enum Pending {
    Kill(Kill),
    Stop { deed: String, test: Option<usize> },
}

pub(crate) enum Control {
    Holds {
        is_steady: bool,
    },
    /// With the failure, if there was one to see.
    Fails(Option<Failure>),
    /// The fence stopped the suite itself, and has now learned better.
    Stopped,
}

impl Worker<'_, '_> {
    pub fn is_due_a_control(&self) -> bool {
        self.pending.len() >= MOST_PENDING
    }

    pub fn control(&mut self, point: usize, tests: &Tests, repeats: usize) -> Result<Control> {
        Ok(
            match self.run(&Job {
                repeats,
                patience: Patience::Long,
                ..Job::new("controls", point, &[], tests.clone())
            })? {
                Outcome::Ran(ran) if ran.failures.is_empty() && ran.is_whole => {
                    Control::Holds { is_steady: ran.is_steady }
                }
                Outcome::Ran(ran) => Control::Fails(ran.failures.into_iter().next()),
                Outcome::Stopped(..) => Control::Stopped,
                _ => Control::Fails(None),
            },
        )
    }

    /// How often to run a killer again with no mutant.
    pub fn repeats_of(&self, test: usize) -> usize {
        ((CONTROL_SECONDS / self.scheduler.suite.tests[test].seconds) as usize).clamp(2, MOST_CONTROLS)
    }

    /// The control comes after the mutants at its point, so it also shows that none spoiled things for the next.
    pub fn settle(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let first = self.scheduler.suite.rest(self.point).next();
        let ends = pending.iter().map(|(_, pending)| match pending {
            Pending::Kill(Kill { killer: Failure { how: How::Import, .. }, .. }) => first,
            Pending::Kill(Kill { killer: Failure { test, .. }, .. }) | Pending::Stop { test, .. } => *test,
        });
        let last = ends.collect::<Option<Vec<usize>>>().and_then(|ends| ends.into_iter().max());
        let control = match last.filter(|&test| self.scheduler.state().vetted.insert(test)) {
            Some(test) => self.control_and_vet(test)?,
            None => self.control(self.point, &last.map_or(Tests::Rest, Tests::Through), 0)?,
        };
        let is_explained = match &control {
            Control::Fails(failure) => {
                self.explain(failure.as_ref(), &last.map_or(Tests::Rest, Tests::Through))?
            }
            _ => true,
        };
        for (mutant, pending) in pending {
            let is_final = matches!(control, Control::Holds { .. }) || {
                let mut state = self.scheduler.state();
                let history = state.histories.entry(mutant).or_default();
                // A new process was the last resort. Its control fails now and then, and not in any one test.
                let is_hopeless = !is_explained && std::mem::replace(&mut history.is_isolated, true);
                let is_stopped_again =
                    matches!(control, Control::Stopped) && std::mem::replace(&mut history.was_stopped, true);
                drop(state);
                if is_hopeless {
                    self.give(
                        mutant,
                        Judgement::because(Verdict::Flaky, "the suite also fails with no mutant"),
                    );
                    continue;
                }
                is_stopped_again
            };
            match pending {
                _ if !is_final => self.scheduler.begin(mutant),
                Pending::Kill(kill) if matches!(control, Control::Holds { .. }) => {
                    self.ask_for_vetting(kill.killer.test);
                    self.give_kill(mutant, kill)
                }
                Pending::Kill(_) => self.give(
                    mutant,
                    Judgement::because(Verdict::Skipped, "the fence stops the suite with no mutant too"),
                ),
                Pending::Stop { deed, .. } => self.give(
                    mutant,
                    Judgement::because(Verdict::Skipped, format!("the fence stopped it: it would {deed}")),
                ),
            }
        }
        Ok(())
    }

    pub fn give_kill(&mut self, mutant: usize, kill: Kill) {
        let (candidate, killer) = (self.scheduler.candidate(mutant), kill.killer.clone());
        self.scheduler.state().kills.insert(mutant, kill);
        let is_enough = candidate.wanted == Killers::First
            || (candidate.wanted == Killers::UntilACheck && killer.by_check);
        if !is_enough && killer.test.is_some() {
            self.scheduler.push(candidate.differs_from().min(self.point), Task::MoreKillers { mutant });
        }
        self.give_killers(mutant, killer.how, vec![killer]);
    }

    pub fn give_killers(&self, mutant: usize, how: How, killers: Vec<Failure>) {
        let name = |it: &Failure| it.test.map(|test| self.scheduler.names[test].clone()).or(it.id.clone());
        let checked_by = killers.iter().filter(|it| it.by_check).filter_map(name).collect();
        self.give(
            mutant,
            Judgement { checked_by, ..Judgement::killed(how, killers.iter().filter_map(name)) },
        );
    }

    pub fn ask_for_vetting(&self, test: Option<usize>) {
        if let Some(test) = test.filter(|&test| self.scheduler.state().vetted.insert(test)) {
            self.scheduler.queue_vetting(test);
        }
    }

    pub fn vet(&mut self, test: usize) -> Result<()> {
        if self.scheduler.suite.visited_at(self.point).is_some() {
            return self.vet_in_host(test);
        }
        if let Control::Fails(failure) = self.control_and_vet(test)? {
            self.explain(failure.as_ref(), &Tests::Through(test))?;
        }
        Ok(())
    }

    /// Repeats in one process are cheap. Only a test that fails in those needs a process for each.
    fn control_and_vet(&mut self, test: usize) -> Result<Control> {
        let tests = Tests::Through(test);
        let mut control = self.control(self.point, &tests, self.repeats_of(test))?;
        let is_unrepeatable = matches!(control, Control::Holds { is_steady: false });
        self.scheduler.state().unrepeatable.extend(is_unrepeatable.then_some(test));
        if is_unrepeatable || self.scheduler.state().unsteady.contains(&test) {
            for _ in 0..self.inquiries(&tests) {
                if matches!(control, Control::Holds { .. }) {
                    control = self.control(self.point, &tests, 0)?;
                }
            }
        }
        if !matches!(control, Control::Holds { .. }) {
            self.scheduler.state().vetted.remove(&test);
        }
        Ok(control)
    }

    fn inquiries(&self, tests: &Tests) -> usize {
        let suite = self.scheduler.suite;
        let end = if let Tests::Through(last) = tests { last + 1 } else { suite.tests.len() };
        let seconds = suite.seconds(suite.next_test(self.point)..end);
        let is_collected = suite.points[self.point].next_test.is_some();
        if is_collected { ((INQUIRY_SECONDS / seconds) as usize).clamp(2, MOST_CONTROLS) } else { 2 }
    }

    /// Finds why a control failed: a flaky test, or a fork that is not the real thing. False if it passes
    /// now, when either a mutant had spoiled the suite, or the failure is a rare one.
    fn explain(&mut self, failure: Option<&Failure>, tests: &Tests) -> Result<bool> {
        tracing::debug!(point = self.point, ?failure, "a control failed");
        let tests =
            &failure.map_or(tests.clone(), |it| if it.test.is_some() { it.extent() } else { tests.clone() });
        let suite = self.scheduler.suite;
        if self.point == NEW_PROCESS
            && !suite.has_outside_state
            && let Some(failure @ Failure { test: Some(_), .. }) = failure
        {
            self.distrust(failure, false);
            return Ok(true);
        }
        self.runner.restart()?;
        let (mut failed, mut failures): (Option<Failure>, usize) = (None, 0);
        for _ in 0..self.inquiries(tests) + FAILURES_OF_A_BROKEN_CONTROL / 2 {
            match (self.control(self.point, tests, 0)?, &failed) {
                (Control::Fails(failure), _) => (failed, failures) = (failure, failures + 1),
                (_, Some(failure @ Failure { test: Some(_), .. })) => {
                    self.distrust(failure, false);
                    return Ok(true);
                }
                _ => failures = 0,
            }
            if failures == FAILURES_OF_A_BROKEN_CONTROL {
                break;
            }
        }
        if failures == 0 {
            return Ok(false);
        }
        match self.control(NEW_PROCESS, tests, 0)? {
            Control::Fails(failure)
                if failures == FAILURES_OF_A_BROKEN_CONTROL
                    && (suite.has_outside_state || failure.as_ref().is_none_or(|it| it.test.is_none())) =>
            {
                return Err(self.broken(failure.as_ref()));
            }
            Control::Fails(Some(failure @ Failure { test: Some(_), .. })) => self.distrust(&failure, false),
            _ if self.point == NEW_PROCESS => return Ok(false),
            _ => {
                // What broke this fork is likely to have been there for a while, so it goes back a whole stage.
                let collected = suite.points.partition_point(|it| it.next_test.is_none());
                let last = if self.point > collected { collected } else { self.point - 1 };
                let mut state = self.scheduler.state();
                state.last_sound_point = state.last_sound_point.min(last);
            }
        }
        Ok(true)
    }
}

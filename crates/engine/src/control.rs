//! Runs with no mutant, which show that a failure is the mutant's doing.

use std::collections::HashMap;

use crate::facts::Facts;
use crate::job::{Failure, Job, Outcome, Tests};
use crate::start::Start;

/// A control that fails this often in a row is not failing by chance.
const FAILURES_OF_A_BROKEN_CONTROL: usize = 4;
/// A test that has been seen to vary runs this often with no mutant, as far as the time allows.
const CHECKS_FOR_FLAKINESS: (usize, usize) = (3, 12);
const CHECKING_SECONDS: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Control {
    pub start: Start,
    pub tests: Tests,
    pub preloads: bool,
}

impl Control {
    pub fn new(start: Start, tests: Tests) -> Self {
        Self { start, tests, preloads: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Holds,
    /// These tests can't do without others, or the suite has failed for no reason that was found.
    Fails,
    /// It has failed by a flaky test, an unsound fork or preloading. That is dealt with, and the mutants must start again.
    Explained,
    /// The fence stops the suite itself from doing this, and learns no better.
    Stopped(String),
    /// Not even a new process passes.
    Broken(Option<Failure>),
}

/// A control, and its runs so far.
#[derive(Clone, Debug)]
pub(crate) struct Inquiry {
    pub control: Control,
    pub is_for_flakiness: bool,
    passes_wanted: usize,
    failures: usize,
    last_failure: Option<Failure>,
}

impl Inquiry {
    pub fn of(control: Control) -> Self {
        Self { control, is_for_flakiness: false, passes_wanted: 1, failures: 0, last_failure: None }
    }

    pub fn for_flakiness(facts: &Facts, test: usize) -> Self {
        let (suite, (least, most)) = (facts.suite, CHECKS_FOR_FLAKINESS);
        let start = facts.sound(suite.fork_before(test));
        let loading = if matches!(start, Start::Fork(_)) && suite.can_fork_in(test) {
            0.0
        } else {
            suite.start_seconds
        };
        let seconds = loading + suite.seconds(suite.next_test(start)..=test);
        let passes_wanted = ((CHECKING_SECONDS / seconds) as usize).clamp(least, most);
        Self { is_for_flakiness: true, passes_wanted, ..Self::of(Control::new(start, Tests::Through(test))) }
    }

    fn is_last_resort(&self) -> bool {
        self.failures >= FAILURES_OF_A_BROKEN_CONTROL
    }

    pub fn start(&self) -> Start {
        if self.is_last_resort() { Start::NewProcess } else { self.control.start }
    }

    pub fn job(&self, facts: &Facts) -> Job {
        Job {
            is_fresh: self.failures == 1 && !self.control.preloads,
            preloads: self.control.preloads && self.failures == 0,
            ..facts.job("controls", self.start(), &[], self.control.tests.clone())
        }
    }

    /// None if it must run again.
    pub fn take(&mut self, outcome: &Outcome, facts: &mut Facts) -> Option<Answer> {
        let failure = outcome.failure();
        if self.control.preloads && self.failures == 0 && !outcome.has_passed() {
            self.failures = 1;
            return None;
        }
        if self.control.preloads && self.failures > 0 && outcome.has_passed() {
            facts.may_preload = false;
            return Some(Answer::Explained);
        }
        if let Tests::Only(tests) = &self.control.tests {
            match (outcome.has_passed(), self.control.start) {
                (true, Start::Kept) => {}
                (true, _) => facts.trust.note_pass_without_others(tests),
                (false, Start::Kept) => facts.trust.note_need_of_history(tests[0]),
                (false, _) => {}
            }
            facts.trust.doubt(failure.and_then(|it| it.test));
            return Some(if outcome.has_passed() { Answer::Holds } else { Answer::Fails });
        }
        if outcome.has_passed() {
            return self.take_pass(facts);
        }
        let was_last_resort = self.is_last_resort();
        (self.failures, self.last_failure) = (self.failures + 1, failure.cloned());
        match failure {
            _ if !was_last_resort => None,
            Some(Failure { deed: Some(deed), .. }) => Some(Answer::Stopped(deed.clone())),
            Some(&Failure { test: Some(test), is_fatal, .. }) if !facts.suite.is_shared => {
                facts.trust.distrust(test, is_fatal);
                Some(Answer::Explained)
            }
            _ => Some(Answer::Broken(failure.cloned())),
        }
    }

    fn take_pass(&mut self, facts: &mut Facts) -> Option<Answer> {
        if self.failures == 0 {
            self.passes_wanted -= 1;
            return (self.passes_wanted == 0).then_some(Answer::Holds);
        }
        match self.last_failure {
            _ if self.is_last_resort() && self.control.start != Start::NewProcess => {
                // What broke this fork is likely to have been there for a while, so it goes back a whole phase.
                let collected = facts.suite.points.partition_point(|it| it.next_test.is_none());
                let last = match facts.sound(self.control.start) {
                    Start::Fork(point) if point > collected => Some(collected),
                    Start::Fork(point) => point.checked_sub(1),
                    _ => None,
                };
                facts.last_sound_start = last.map_or(Start::NewProcess, Start::Fork);
            }
            // With shared state, it is likely to have met what the mutant left, and has cleared that away.
            Some(Failure { test, deed: None, .. }) if facts.suite.is_shared && !self.is_for_flakiness => {
                facts.trust.doubt(test);
                return Some(Answer::Holds);
            }
            Some(Failure { test: Some(test), deed: None, is_fatal, .. }) => {
                facts.trust.distrust(test, is_fatal)
            }
            _ => return Some(Answer::Fails),
        }
        Some(Answer::Explained)
    }
}

/// Mutants that need the same control share it.
#[derive(Default)]
pub(crate) struct Controls {
    answers: HashMap<Control, Answer>,
    waiting: HashMap<Control, Vec<usize>>,
}

impl Controls {
    pub fn answer(&self, control: &Control) -> Option<Answer> {
        self.answers.get(control).cloned()
    }

    /// Gives the inquiry to start, if none is under way.
    pub fn wait(&mut self, control: &Control, mutant: usize) -> Option<Inquiry> {
        let waiting = self.waiting.entry(control.clone()).or_default();
        waiting.push(mutant);
        (waiting.len() == 1).then(|| Inquiry::of(control.clone()))
    }

    /// Gives the mutants that have waited. The real suite's failures are not kept, since their cause is mended.
    pub fn conclude(&mut self, control: &Control, answer: &Answer) -> Vec<usize> {
        if *answer == Answer::Holds || matches!(control.tests, Tests::Only(_)) {
            self.answers.insert(control.clone(), answer.clone());
        }
        self.waiting.remove(control).unwrap_or_default()
    }

    /// Something may have changed that they all rest on.
    pub fn forget_passes(&mut self) {
        self.answers.retain(|control, answer| control.start == Start::Kept || *answer != Answer::Holds);
    }
}

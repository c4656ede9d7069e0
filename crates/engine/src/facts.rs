//! What every decision may draw on.

use std::collections::{HashMap, HashSet};

use crate::candidate::Candidate;
use crate::job::{Job, Tests};
use crate::start::Start;
use crate::suite::Suite;
use crate::trust::Trust;

const KILLERS_REMEMBERED: usize = 6;
/// A test is slow if it takes this share of a whole run.
const SHARE_OF_A_SLOW_TEST: f64 = 0.01;

/// Where a test comes among those that suspects share. The slow ones come last, by when most of the suspects that will be killed have left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub is_slow: bool,
    pub test: usize,
}

pub(crate) struct Facts<'a> {
    pub suite: &'a Suite,
    /// The tests' ids.
    pub names: &'a [String],
    candidates: &'a [Option<Candidate<'a>>],
    pub trust: Trust,
    slow_seconds: f64,
    /// By function, the tests that have failed with its mutants, the latest first.
    killers: HashMap<usize, Vec<usize>>,
    /// The functions with code that a test ran in the trace, and not in the kept process.
    pub runs_once: HashSet<usize>,
    /// Later forks have been seen to differ from the real suite.
    pub last_sound_start: Start,
    /// False once some tests have failed only because their libraries were imported early.
    pub may_preload: bool,
}

impl<'a> Facts<'a> {
    pub fn new(suite: &'a Suite, names: &'a [String], candidates: &'a [Option<Candidate<'a>>]) -> Self {
        let trust = Trust::new(suite.tests.len());
        let (killers, runs_once) = Default::default();
        Self {
            suite,
            names,
            candidates,
            trust,
            slow_seconds: SHARE_OF_A_SLOW_TEST * suite.whole_seconds(),
            killers,
            runs_once,
            last_sound_start: Start::Kept,
            may_preload: true,
        }
    }

    pub fn candidate(&self, mutant: usize) -> &'a Candidate<'a> {
        self.candidates[mutant].as_ref().expect("only candidates are judged")
    }

    pub fn place(&self, test: usize) -> Place {
        Place { is_slow: self.suite.tests[test].seconds > self.slow_seconds, test }
    }

    pub fn killers_near(&self, mutant: usize) -> &[usize] {
        self.killers.get(&self.candidate(mutant).function).map_or(&[], Vec::as_slice)
    }

    pub fn note_killer(&mut self, mutant: usize, test: usize) {
        let killers = self.killers.entry(self.candidate(mutant).function).or_default();
        killers.retain(|&it| it != test);
        killers.insert(0, test);
        killers.truncate(KILLERS_REMEMBERED);
    }

    /// An earlier start is always as good, but for the kept process, which decides nothing.
    pub fn sound(&self, start: Start) -> Start {
        if start == Start::Kept { start } else { start.min(self.last_sound_start) }
    }

    /// No flaky test can fail it.
    pub fn job(&self, purpose: &'static str, start: Start, mutants: &[usize], tests: Tests) -> Job {
        let start = self.sound(start);
        Job {
            may_swap: mutants.iter().any(|&it| start > self.candidate(it).loads_from),
            ignored: self.trust.flaky.iter().copied().collect(),
            skipped: self.trust.fatal.iter().copied().collect(),
            ..Job::new(purpose, start, mutants, tests)
        }
    }
}

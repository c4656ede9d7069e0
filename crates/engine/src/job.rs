//! One run of some tests, planned as plain data, and how it ended.

use model::{How, Result};

use crate::start::Start;

pub trait Runner: Send {
    fn run(&mut self, job: &Job) -> Result<Outcome>;
}

#[derive(Clone, Debug)]
pub struct Job {
    pub purpose: &'static str,
    pub start: Start,
    pub mutants: Vec<usize>,
    /// Whether code that is loaded by then may be swapped for the mutants'.
    pub may_swap: bool,
    /// Whether to see which of the mutants' code runs.
    pub watches: bool,
    pub tests: Tests,
    pub until: Until,
    pub time_limit: TimeLimit,
    /// How often to run a test that has failed again in the same process.
    pub repeats: usize,
    /// Tests that run, and can't fail the suite.
    pub ignored: Vec<usize>,
    pub skipped: Vec<usize>,
    /// Whether it must start from a process that no mutant has been near.
    pub is_fresh: bool,
    /// Whether the suite's libraries may be imported before its start, so that only the project loads anew.
    pub preloads: bool,
    /// Whether tests that need nothing of pytest may be called directly, as they always may in the kept process.
    pub may_call: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tests {
    /// All that is left of the session, to the process's exit.
    Rest,
    /// All up to this one, and with it.
    Through(usize),
    /// In the suite's order, but in the kept process in any. Files that hold none of them need not be collected.
    Only(Vec<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    Failures(usize),
    /// One of a test's own checks fails.
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeLimit {
    /// Enough to suspect a hang.
    Short,
    /// Enough to call it one.
    Full,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Ran(Ran),
    /// The job can't be run from its start, or ended in a way that says nothing.
    Unavailable,
    /// On its way to the start the real suite failed, with no mutant near it.
    NeverArrived(Failure),
    /// With the compiler's words.
    Unviable(String),
}

#[derive(Clone, Debug, Default)]
pub struct Ran {
    /// In order. With none, the tests passed; for [`Tests::Rest`], the process also exited with 0.
    pub failures: Vec<Failure>,
    /// Whether every test that was asked for ran.
    pub is_whole: bool,
    /// Whether the test that failed was repeated, and failed each time.
    pub is_repeated: bool,
    /// In place, a test that fails runs again with no mutant. If it fails then too, the process is replaced.
    pub is_spoiled: bool,
    /// Whether some test was called directly, which makes a failure only a guess.
    pub has_direct_calls: bool,
    /// The most that a loop has gone round, where the runner has counted that.
    pub turns: Option<u64>,
    /// The ignored tests that failed.
    pub excused: Vec<usize>,
    /// In place: each test that passed, with the watched mutants whose code it ran.
    pub passed: Vec<(usize, Vec<usize>)>,
    /// Otherwise: the watched mutants whose code never ran.
    pub unreached: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub how: How,
    /// None outside any test, and for a test that exists only with the mutant.
    pub test: Option<usize>,
    pub id: Option<String>,
    /// Whether one of the test's own checks failed.
    pub by_check: bool,
    /// Whether the process ended with it.
    pub is_fatal: bool,
    /// Whether it is only the time limit that ended it, with no proof of a hang.
    pub ran_out_of_time: bool,
    /// Whether the process was then waiting, and not computing.
    pub was_asleep: bool,
    /// What the fence stopped, which makes the failure itself mean nothing.
    pub deed: Option<String>,
}

impl Job {
    /// The real suite, as the user would run it.
    pub fn whole_suite() -> Self {
        Self {
            until: Until::Failures(usize::MAX),
            ..Self::new("controls", Start::NewProcess, &[], Tests::Rest)
        }
    }

    pub(crate) fn new(purpose: &'static str, start: Start, mutants: &[usize], tests: Tests) -> Self {
        Self {
            purpose,
            start,
            mutants: mutants.into(),
            may_swap: false,
            watches: false,
            tests,
            until: Until::Failures(1),
            time_limit: TimeLimit::Full,
            repeats: 0,
            ignored: Vec::new(),
            skipped: Vec::new(),
            is_fresh: false,
            preloads: false,
            may_call: false,
        }
    }
}

impl Outcome {
    /// A test that did not run is no pass.
    pub(crate) fn has_passed(&self) -> bool {
        matches!(self, Self::Ran(ran) if ran.failures.is_empty() && ran.is_whole)
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        if let Self::Ran(ran) = self { ran.failures.first() } else { None }
    }
}

impl Failure {
    pub fn new(how: How, test: Option<usize>) -> Self {
        Self {
            how,
            test,
            id: None,
            by_check: false,
            is_fatal: false,
            ran_out_of_time: false,
            was_asleep: false,
            deed: None,
        }
    }

    /// The least that must run to come to it again.
    pub(crate) fn extent(&self) -> Tests {
        self.test.or((self.how == How::Import).then_some(0)).map_or(Tests::Rest, Tests::Through)
    }
}

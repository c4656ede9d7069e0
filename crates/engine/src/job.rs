//! One run of some tests, planned as plain data, and how it ended.

use model::{How, Result};

use crate::NEW_PROCESS;

pub trait Runner: Send {
    fn run(&mut self, job: &Job) -> Result<Outcome>;
    /// The next job starts from a suite that no mutant has been near.
    fn restart(&mut self) -> Result<()>;
    /// What its latest build for mutants took; 0 before the first.
    fn last_build_seconds(&self) -> f64;
}

#[derive(Clone, Debug)]
pub struct Job {
    pub purpose: &'static str,
    /// Up to here the real suite has run with no mutant. At a point for visits, it then runs the job itself.
    pub point: usize,
    pub mutants: Vec<usize>,
    /// Whether code that is loaded by then may be swapped for the mutant's.
    pub may_swap: bool,
    pub tests: Tests,
    pub until: Until,
    pub patience: Patience,
    /// How often to run the last test again in the same process.
    pub repeats: usize,
    /// Tests that run, and can't fail the suite.
    pub ignored: Vec<usize>,
    pub skipped: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tests {
    /// All that is left of the session, to the process's exit.
    Rest,
    /// All up to this one, and with it.
    Through(usize),
    /// In order, and one after another where they are the same.
    Only(Vec<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    Failures(usize),
    /// One of a test's own checks fails.
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    /// Enough to suspect a hang.
    Short,
    /// Enough to call it one.
    Long,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Ran(Ran),
    /// The fence stopped this deed, in this test if that is known.
    Stopped(String, Option<usize>),
    /// The job can't start at its point, or ended in a way that says nothing.
    Unavailable,
    /// On its way to the point the real suite failed, with no mutant near it.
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
    /// Whether the last test was repeated, and ended the same way each time.
    pub is_steady: bool,
    /// The ignored tests that failed.
    pub excused: Vec<usize>,
    /// Of several mutants, those whose code never ran, in order.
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
    /// Whether it is only the job's patience that ended it, with no proof of a hang.
    pub ran_out_of_time: bool,
}

impl Job {
    /// The real suite, as the user would run it.
    pub fn whole_suite() -> Self {
        Self { until: Until::Failures(usize::MAX), ..Self::new("controls", NEW_PROCESS, &[], Tests::Rest) }
    }

    pub(crate) fn new(purpose: &'static str, point: usize, mutants: &[usize], tests: Tests) -> Self {
        Self {
            purpose,
            point,
            mutants: mutants.into(),
            may_swap: false,
            tests,
            until: Until::Failures(1),
            patience: Patience::Long,
            repeats: 0,
            ignored: Vec::new(),
            skipped: Vec::new(),
        }
    }
}

impl Ran {
    pub fn has_crashed(&self) -> bool {
        self.failures.iter().any(|it| it.how == How::Crash)
    }
}

impl Failure {
    /// The least that must run to come to it again.
    pub(crate) fn extent(&self) -> Tests {
        self.test.or((self.how == How::Import).then_some(0)).map_or(Tests::Rest, Tests::Through)
    }
}

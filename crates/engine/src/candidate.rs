use std::ops::RangeInclusive;
use std::sync::Arc;

use model::Judgement;

use crate::start::Start;

/// A mutant that only runs can decide, with the trace's guesses about it. Each list of tests is in order.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// Its file and line, for messages.
    pub place: String,
    pub reach: Reach,
    /// The tests that run its code.
    pub reaching: &'a [u32],
    /// Those of them in which it changes a value; and the tests that the trace could not see into.
    pub differing: [&'a [u32]; 2],
    /// The tests that use what its code leaves behind: they enter its function, or use a name that it binds.
    pub users: Arc<[u32]>,
    /// Tests that read its source, and so may not agree with code that was swapped in.
    pub readers: &'a [u32],
    /// The latest start from which a run with the mutant is a run of the edited project.
    pub loads_from: Start,
    /// The latest start before it first makes a difference.
    pub differs_from: Start,
    /// Whether a process that has loaded its code can be given the mutant.
    pub can_swap: bool,
    /// Whether some test's own fixtures run it.
    pub runs_in_fixtures: bool,
    /// Whether the suite runs its code, which a pack must then be seen to do too.
    pub is_reached: bool,
    /// What no other mutant may hold in the same run.
    pub claims: Vec<Claim>,
    pub sides: Vec<Side>,
    /// The same number for the mutants of one function, or of one statement outside any.
    pub function: usize,
    pub wanted: Killers,
    /// The verdict if the suite passes.
    pub if_unnoticed: Judgement,
    /// The test that killed it in an earlier run.
    pub hint: Option<usize>,
}

/// When a mutant's code runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Only in tests, and in the fixtures that each has to itself.
    InTests,
    /// In a fixture that serves several tests.
    InWideFixture,
    /// While modules load.
    AtImport,
    /// It needs a build of its own, as a native constant does.
    Built,
    /// Nothing is known, so any test may see it.
    Unknown,
    /// No test was seen to give it a chance to differ.
    Never,
}

/// Some bytes of a file, a name, or a byte of the switch. Claims on one `thing` clash where their ranges meet.
#[derive(Clone, Debug)]
pub struct Claim {
    pub thing: usize,
    pub range: RangeInclusive<usize>,
}

/// A matter, and a mutant's side in it. Mutants on different sides of one are never on in the same run.
pub type Side = (usize, bool);

/// Which of a mutant's killers to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Killers {
    First,
    /// Until one fails by a check of its own.
    UntilACheck,
    All,
}

fn holds(list: &[u32], test: usize) -> bool {
    list.binary_search(&(test as u32)).is_ok()
}

impl Candidate<'_> {
    /// Those in which it may differ, in no order.
    pub(crate) fn own_tests(&self) -> impl Iterator<Item = usize> {
        self.differing.into_iter().flatten().map(|&test| test as usize)
    }

    pub(crate) fn first_test(&self) -> Option<usize> {
        self.differing.iter().filter_map(|it| Some(*it.first()? as usize)).min()
    }

    pub(crate) fn users(&self) -> impl Iterator<Item = usize> {
        self.users.iter().map(|&test| test as usize)
    }

    pub(crate) fn may_differ_in(&self, test: usize) -> bool {
        match self.reach {
            Reach::AtImport | Reach::Built | Reach::Unknown => true,
            _ => self.differing.iter().any(|it| holds(it, test)),
        }
    }

    pub(crate) fn is_run_by(&self, test: usize) -> bool {
        holds(self.reaching, test)
    }

    pub(crate) fn is_read_by(&self, test: usize) -> bool {
        holds(self.readers, test)
    }

    /// Whether it has made its difference before any test begins, so that no swap can stand for it.
    pub(crate) fn needs_loading(&self) -> bool {
        matches!(self.reach, Reach::AtImport | Reach::Built | Reach::Unknown)
    }
}

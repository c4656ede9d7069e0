use std::ops::RangeInclusive;

use model::Judgement;

/// A mutant that only runs can decide, with the trace's guesses about it.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// Its file and line, for messages.
    pub place: String,
    pub reach: Reach<'a>,
    /// The latest point from which a run with the mutant is a run of the edited project.
    pub loads_from: usize,
    /// Tests that read its source, and so may not agree with code that was swapped in.
    pub readers: &'a [u32],
    /// Whether the suite runs its code, which a pack must then be seen to do too.
    pub is_reached: bool,
    /// Whether each test that reaches it does so as often when it is run again, and in no other process. Only
    /// then can it be tried in a process that has already run its code with no mutant.
    pub is_steady: bool,
    /// What no other mutant may hold in the same run.
    pub claims: Vec<Claim>,
    /// The same number for the mutants of one function.
    pub function: usize,
    pub wanted: Killers,
    /// The verdict if the suite passes.
    pub if_unnoticed: Judgement,
    /// The test that killed it in an earlier run.
    pub hint: Option<usize>,
    /// For one that needs a build, and may share it with others: lists of the tests that run the code around it.
    pub near_tests: Option<Vec<&'a [u32]>>,
}

#[derive(Clone, Debug)]
pub enum Reach<'a> {
    /// It first makes a difference after this point, and makes one in these tests. Each list is in order.
    Tests { from: usize, tests: [&'a [u32]; 2] },
    /// Any test may see it, as when its code runs while modules load.
    Everything,
    /// No test was seen to give it a chance to differ.
    Nothing,
}

/// Some lines of a file, or a byte of the switch. Claims on one `thing` clash where their ranges meet.
#[derive(Clone, Debug)]
pub struct Claim {
    pub thing: usize,
    pub range: RangeInclusive<usize>,
}

/// Which of a mutant's killers to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Killers {
    First,
    /// Until one fails by a check of its own.
    UntilACheck,
    All,
}

impl Candidate<'_> {
    pub(crate) fn tests(&self) -> impl Iterator<Item = usize> {
        let lists = if let Reach::Tests { tests, .. } = self.reach { tests } else { [&[][..]; 2] };
        lists.into_iter().flatten().map(|&test| test as usize)
    }

    pub(crate) fn may_differ_in(&self, test: usize) -> bool {
        match self.reach {
            Reach::Tests { tests, .. } => tests.iter().any(|it| it.binary_search(&(test as u32)).is_ok()),
            Reach::Everything => true,
            Reach::Nothing => false,
        }
    }

    /// The latest point before it makes a difference, where that is known.
    pub(crate) fn differs_from(&self) -> usize {
        if let Reach::Tests { from, .. } = self.reach { from } else { self.loads_from }
    }

    pub(crate) fn is_read_by(&self, test: Option<usize>) -> bool {
        test.is_some_and(|test| self.readers.contains(&(test as u32)))
    }
}

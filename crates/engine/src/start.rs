/// Where a job starts. The order is that in which one process can come to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Start {
    NewProcess,
    /// A fork of the real, unmutated suite, which waits at this point.
    Fork(usize),
    /// The real suite itself, which waits before this test and can't be forked there. It runs the job's tests for
    /// the first time.
    Replay(usize),
    /// A process that has collected the suite, and runs any test with any mutant. What it sees is only a guess.
    Kept,
}

impl Start {
    /// Whether the process outlives the job, so that its mutants are swapped in and out again.
    pub fn is_in_place(self) -> bool {
        matches!(self, Self::Replay(_) | Self::Kept)
    }
}

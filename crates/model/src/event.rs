use crate::{Judgement, Memo, Run};

/// What a run tells its listeners (the store and the progress display), in order.
#[derive(Debug)]
pub enum Event<'a> {
    /// A step before judging has begun.
    Stage(&'a str),
    /// Something that the user should know, which does not stop the run.
    Warning(&'a str),
    /// Every mutant is known, and `pending` of them wait for a verdict.
    Planned { run: &'a Run, pending: usize },
    /// A verdict for `run.mutants[mutant]`. A later one for the same mutant replaces it.
    Judged { mutant: usize, judgement: &'a Judgement },
    /// What a later run may reuse for the mutant with this id.
    Learned { id: &'a str, memo: &'a Memo },
    /// A test is flaky for as long as the code that it runs has this digest.
    Distrusted { test: &'a str, digest: &'a str },
}

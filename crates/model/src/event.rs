use crate::{Dependency, Judgement, Mutant, Run};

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
    Judged { mutant: usize, id: &'a str, judgement: &'a Judgement },
    /// It is likely to survive, which is no verdict yet.
    Suspected(&'a Mutant),
    /// The cached verdicts no longer hold. Those to come rest on this fingerprint; with none, they can't be reused.
    NewInputs(Option<&'a str>),
    /// Verdicts rest on these too.
    Depends(&'a [Dependency]),
    /// The test with this id fails by chance.
    Flaky(&'a str),
}

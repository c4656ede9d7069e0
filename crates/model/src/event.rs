use std::time::Duration;

use crate::{Dependency, Judgement, Mutant, Run};

/// What a run tells its listeners (the store and the progress display), in order.
#[derive(Debug)]
pub enum Event<'a> {
    /// A step before judging has begun.
    Stage(&'a str),
    /// Something that the user should know, which does not stop the run.
    Warning(&'a str),
    /// Every mutant is known, and `pending` of them wait for a verdict.
    Planned {
        run: &'a Run,
        pending: usize,
    },
    /// A verdict for `run.mutants[mutant]`. A later one for the same mutant replaces it.
    Judged {
        mutant: usize,
        id: &'a str,
        judgement: &'a Judgement,
        basis: Option<&'a str>,
    },
    /// It is likely to survive, or else not to be covered, which is no verdict yet.
    Suspected {
        mutant: &'a Mutant,
        is_reached: bool,
    },
    TimeLeft(Duration),
    /// The verdicts to come rest on this fingerprint; with none, they can't be reused.
    NewInputs(Option<&'a str>),
    /// No stored verdict holds any more; or with a fingerprint, none that was given under it.
    Stale(Option<&'a str>),
    /// With the JSON of the trace's map of tests.
    Traced(&'a str),
    /// Verdicts rest on these too.
    Depends(&'a [Dependency]),
    /// The test with this id fails by chance.
    Flaky(&'a str),
}

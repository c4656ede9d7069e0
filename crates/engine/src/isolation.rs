//! The policy for state that all of a suite's processes share, such as a disposable database. What one mutant has
//! left there could fail the next, or save it, so no run that decides anything follows a failure until the tests
//! have passed with no mutant.

use std::collections::BTreeSet;

use model::Error;

use crate::facts::Facts;
use crate::job::{Failure, Job, Outcome, Tests, Until};
use crate::start::Start;

/// The last of them is the whole suite past any failure, since a later test may be the one that puts things back.
const MOST_ATTEMPTS: usize = 4;

#[derive(Default)]
pub(crate) struct Isolation {
    /// The last mutants that ran.
    mutants: Vec<usize>,
    /// The tests that must pass before anything is decided.
    owed: Option<Tests>,
    attempts: usize,
}

impl Isolation {
    /// True if the job may have left something behind.
    pub fn note(&mut self, job: &Job, outcome: &Outcome) -> bool {
        if job.mutants.is_empty() {
            let covers = |owed: &mut Tests| match (&job.tests, &*owed) {
                (Tests::Through(passed), Tests::Through(last)) => passed >= last,
                (tests, _) => *tests == Tests::Rest,
            };
            self.owed.take_if(|owed| outcome.has_passed() && !job.start.is_in_place() && covers(owed));
            return false;
        }
        self.mutants.clone_from(&job.mutants);
        // A test that passes in place with no mutant has cleared away what its failure left.
        let is_cleared = matches!(outcome, Outcome::Ran(ran) if job.start.is_in_place() && !ran.is_spoiled);
        let Some(failure) = outcome.failure().filter(|it| it.is_fatal || !is_cleared) else { return false };
        self.owed = Some(match (self.owed.take(), failure.extent()) {
            (Some(Tests::Through(old)), Tests::Through(new)) => Tests::Through(old.max(new)),
            (None, new) => new,
            _ => Tests::Rest,
        });
        true
    }

    /// The run that must come before any that decides something.
    pub fn owed(&self, facts: &Facts) -> Option<Job> {
        let tests = self.owed.clone()?;
        Some(match self.attempts {
            0 => facts.job("clearing leftovers", Start::NewProcess, &[], tests),
            _ => Job {
                until: Until::Failures(usize::MAX),
                ..facts.job("clearing leftovers", Start::NewProcess, &[], Tests::Rest)
            },
        })
    }

    /// After that run.
    pub fn note_attempt(&mut self, outcome: &Outcome, facts: &Facts) -> Result<(), Error> {
        self.attempts = if outcome.has_passed() { 0 } else { self.attempts + 1 };
        if self.attempts < MOST_ATTEMPTS { Ok(()) } else { Err(self.broken(outcome.failure(), facts)) }
    }

    pub fn broken(&self, failure: Option<&Failure>, facts: &Facts) -> Error {
        let what = failure.and_then(|it| it.test).map_or("the suite", |test| &facts.names[test]);
        let places = BTreeSet::from_iter(self.mutants.iter().map(|&it| &*facts.candidate(it).place));
        let advice = match places.is_empty() {
            true => "if a mutant did it, exclude that code".into(),
            false => format!(
                "the last mutants were at {}, where `# pragma: no mutate` would leave them out",
                Vec::from_iter(places).join(", ")
            ),
        };
        Error::CannotJudge(format!(
            "{what} no longer passes with no mutant: something outside the project has changed, such as a \
             database. Put that right; {advice}."
        ))
    }
}

//! One run of some tests, with a mutant or without.

use std::sync::Mutex;

use crate::Settings;
use crate::clock::Clock;
use crate::plan::{Job, Planner, Route, Scope};
use crate::worker::{Failure, Write};

/// What all lanes share.
pub(crate) struct Bench<'a> {
    pub planner: &'a Planner<'a>,
    pub settings: &'a Settings,
    /// The mutated Python files.
    pub files: Vec<String>,
    /// Held while a test runs that would collide with itself in another lane.
    pub exclusive: Mutex<()>,
    pub clock: &'a Clock,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// Enough to suspect a hang.
    Short,
    /// Enough to call it one.
    Long,
}

#[derive(Clone, Copy)]
pub(crate) struct Trial<'t> {
    pub job: Option<&'t Job<'t>>,
    pub route: Route,
    pub scope: &'t Scope,
    /// Tests to pass over where the scope does not list its tests.
    pub skip: &'t [usize],
    /// Whether it needs a process in which no test has run.
    pub clean: bool,
    pub patience: Patience,
    /// Whether tests that need nothing of pytest may be called without it.
    pub direct: bool,
    pub purpose: &'static str,
    /// Asks what the tests leave behind.
    pub notes_writes: bool,
}

impl<'t> Trial<'t> {
    pub fn new(purpose: &'static str, job: Option<&'t Job<'t>>, route: Route, scope: &'t Scope) -> Self {
        Self {
            job,
            route,
            scope,
            skip: &[],
            clean: true,
            patience: Patience::Long,
            notes_writes: false,
            direct: true,
            purpose,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Outcome {
    /// With what the tests left behind, if that was asked.
    Passed(Vec<Write>),
    Failed(Failure),
    /// This route can't run it.
    Unavailable,
}

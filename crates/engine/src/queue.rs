//! The work that waits. A real suite only moves forward, so tasks are kept by the point that they start at.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use crate::Failure;

#[derive(Clone, Debug)]
pub(crate) enum Task {
    /// Looks for a killer among the tests that reach a mutant; or, with leads, among those.
    Hunt {
        mutant: usize,
        leads: Vec<usize>,
    },
    /// Runs a suspected killer in its real past. `was_exact` if it has failed in the mutant's own past.
    Confirm {
        mutant: usize,
        suspect: Failure,
        was_exact: bool,
    },
    /// As a hunt, in the host itself.
    Visit {
        mutant: usize,
    },
    /// Runs these tests in a host that has run none of them. The last has failed in a visit.
    Replay {
        mutant: usize,
        tests: RangeInclusive<usize>,
    },
    /// Tries the tests near a mutant that needs a build.
    Screen {
        mutant: usize,
    },
    /// The rest of the suite, with one mutant on.
    Alone {
        mutant: usize,
    },
    Pack {
        members: Vec<usize>,
    },
    /// Shows that a killer passes time after time with no mutant.
    Vet {
        test: usize,
    },
    MoreKillers {
        mutant: usize,
    },
}

impl Task {
    /// Whether a host can take it, if it has run no test from `untouched_from` on.
    fn suits(&self, untouched_from: usize) -> bool {
        !matches!(self, Self::Replay { tests, .. } if *tests.start() < untouched_from)
    }
}

#[derive(Default)]
pub(crate) struct Queue(BTreeMap<usize, VecDeque<Task>>);

impl Queue {
    pub fn push(&mut self, point: usize, task: Task) {
        self.0.entry(point).or_default().push_back(task);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.values().map(VecDeque::len).sum()
    }

    /// The first point from this one on that has a task for a host.
    pub fn next_point(&self, from: usize, untouched_from: usize) -> Option<usize> {
        let mut points = self.0.range(from..);
        points.find(|(_, tasks)| tasks.iter().any(|it| it.suits(untouched_from))).map(|(point, _)| *point)
    }

    pub fn take(&mut self, point: usize, untouched_from: usize) -> Option<Task> {
        let tasks = self.0.get_mut(&point)?;
        let task = tasks.remove(tasks.iter().position(|it| it.suits(untouched_from))?);
        if tasks.is_empty() {
            self.0.remove(&point);
        }
        task
    }
}

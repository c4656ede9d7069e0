//! The work that waits. A real suite only moves forward, so tasks are kept by the point that they start at.

use std::collections::{BTreeMap, VecDeque};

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
    /// Runs the test that failed in a visit again, in another host.
    Replay {
        mutant: usize,
        test: usize,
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

    /// The first point from this one on that has a task.
    pub fn next_point(&self, from: usize) -> Option<usize> {
        self.0.range(from..).next().map(|(point, _)| *point)
    }

    pub fn take(&mut self, point: usize) -> Option<Task> {
        let tasks = self.0.get_mut(&point)?;
        let task = tasks.pop_front();
        if tasks.is_empty() {
            self.0.remove(&point);
        }
        task
    }
}

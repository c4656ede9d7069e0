//! The work that waits, by where it starts. A real suite only moves forward, so a worker takes what lies ahead.

use std::collections::{BTreeMap, VecDeque};

use crate::start::Start;

/// Each task comes with the seconds that it is likely to take.
pub(crate) struct Queue<Task>(BTreeMap<Start, VecDeque<(Task, f64)>>);

impl<Task> Default for Queue<Task> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Task> Queue<Task> {
    pub fn push(&mut self, start: Start, task: Task, seconds: f64) {
        self.0.entry(start).or_default().push_back((task, seconds));
    }

    /// For what follows from a job, which is best done by the worker that is there.
    pub fn push_first(&mut self, start: Start, task: Task, seconds: f64) {
        self.0.entry(start).or_default().push_front((task, seconds));
    }

    /// How many tasks wait at each start.
    pub fn lengths(&self) -> impl Iterator<Item = (Start, usize)> {
        self.0.iter().map(|(start, tasks)| (*start, tasks.len()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first start from this one on that has a task for the real suite.
    pub fn next_start(&self, from: Start) -> Option<Start> {
        self.0.range(from..Start::Kept).next().map(|(start, _)| *start)
    }

    /// Whether the tasks for the real suite from this start on take this long.
    pub fn has_work_of(&self, from: Start, mut seconds: f64) -> bool {
        self.0.range(from..Start::Kept).flat_map(|it| it.1).any(|(_, own)| {
            seconds -= own;
            seconds <= 0.0
        })
    }

    pub fn take(&mut self, start: Start) -> Option<Task> {
        let tasks = self.0.get_mut(&start)?;
        let task = tasks.pop_front();
        if tasks.is_empty() {
            self.0.remove(&start);
        }
        task.map(|it| it.0)
    }
}

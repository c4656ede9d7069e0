use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How far the trace has come. It takes several runs of the suite if a test fails, or a fork won't do.
#[derive(Default)]
pub struct Whereabouts(Mutex<(usize, String)>);

impl Whereabouts {
    fn lock(&self) -> MutexGuard<'_, (usize, String)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn begin_a_run(&self, place: &str) {
        self.lock().0 += 1;
        self.reach(place);
    }

    pub(super) fn reach(&self, place: &str) {
        place.clone_into(&mut self.lock().1);
    }
}

impl fmt::Display for Whereabouts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (run, place) = &*self.lock();
        write!(formatter, "run {run} is at {place}")
    }
}

//! `--max-time` and Ctrl-C. Either ends the search, and leaves a while to check and write what has been found.

use std::cell::Cell;
use std::time::{Duration, Instant};

use model::{Error, Result};
use serde::Serialize;
use system::interrupt;

/// For writing the files and removing the copies.
const CLOSING_SECONDS: f64 = 2.0;
const TIME_AFTER_A_SIGNAL: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    OutOfTime,
    Interrupted,
}

pub(crate) struct TimeLimit<'a> {
    end: Cell<Option<Instant>>,
    stop: Cell<Option<Stop>>,
    say: &'a dyn Fn(&str),
}

/// When a search must end, if at all.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub fn seconds_left(self) -> f64 {
        self.0.map_or(f64::INFINITY, |it| it.saturating_duration_since(Instant::now()).as_secs_f64())
    }
}

impl<'a> TimeLimit<'a> {
    pub fn start(max_time: Option<Duration>, say: &'a dyn Fn(&str)) -> Self {
        let working = |it: Duration| it - Duration::from_secs_f64(CLOSING_SECONDS).min(it / 5);
        let end = max_time.and_then(|it| Instant::now().checked_add(working(it)));
        interrupt::set_deadline(end);
        Self { end: Cell::new(end), stop: Cell::new(None), say }
    }

    pub fn seconds_left(&self) -> f64 {
        Deadline(self.end.get()).seconds_left()
    }

    pub fn stop(&self) -> Option<Stop> {
        self.stop.get()
    }

    pub fn is_interrupted(&self) -> bool {
        self.stop() == Some(Stop::Interrupted)
    }

    /// Gives `work` a share of the time that is left. None if it was cut short.
    pub fn search<T>(&self, share: f64, work: impl FnOnce(Deadline) -> Result<T>) -> Result<Option<T>> {
        if self.is_interrupted() {
            return Ok(None);
        }
        let part = |_| Instant::now() + Duration::from_secs_f64(share * self.seconds_left());
        let deadline = self.end.get().map(part);
        interrupt::set_deadline(deadline);
        self.ended(work(Deadline(deadline)))
    }

    /// Gives `work` all the time that is left, and starts it again if a signal comes. None if it was cut short.
    pub fn finish<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<Option<T>> {
        let was_interrupted = self.is_interrupted();
        match self.ended(work())? {
            None if !was_interrupted && self.is_interrupted() => self.ended(work()),
            result => Ok(result),
        }
    }

    fn ended<T>(&self, result: Result<T>) -> Result<Option<T>> {
        if !self.is_interrupted() && interrupt::heed() {
            (self.say)("Interrupted. Checking the tests found so far; press Ctrl-C again to drop them");
            let soon = Instant::now() + TIME_AFTER_A_SIGNAL;
            self.end.set(Some(self.end.get().map_or(soon, |it| it.min(soon))));
            self.stop.set(Some(Stop::Interrupted));
        }
        interrupt::set_deadline(self.end.get());
        match result {
            Err(Error::Interrupted) => {
                self.stop.set(self.stop().or(Some(Stop::OutOfTime)));
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

impl Drop for TimeLimit<'_> {
    fn drop(&mut self) {
        interrupt::set_deadline(None);
    }
}

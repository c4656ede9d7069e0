use std::path::Path;
use std::time::Instant;

use model::How;

/// A test may take this many times its usual time, on top of the fixed allowance.
const SLOWDOWN: f64 = 10.0;
/// Threads are looked at one by one, so they must have been still for a while.
const DEADLOCK_SECONDS: f64 = 0.1;

#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub fixed_seconds: f64,
    /// The usual time of a test, or with `None` of whatever else the process is doing.
    pub usual_seconds: &'a dyn Fn(Option<usize>) -> f64,
    pub resident_bytes: u64,
}

/// Tells a process that will not end from one that is slow. It counts the time that the process computes or
/// sleeps, and not the time that it waits for a core, so a loaded machine gives the same answer.
pub(crate) struct Watchdog<'a> {
    limits: Limits<'a>,
    progress_file: &'a Path,
    /// The worker counts the tests that it starts, and names the current one.
    progress: Vec<u8>,
    last_look: Option<(Instant, f64)>,
    spent: f64,
    /// How far past its usual allowance the test is, and will be at the next inspection.
    overdue: f64,
    next_inspection: f64,
    is_busy: bool,
}

impl<'a> Watchdog<'a> {
    pub fn new(limits: Limits<'a>, progress_file: &'a Path) -> Self {
        Self {
            limits,
            progress_file,
            progress: Vec::new(),
            last_look: None,
            spent: 0.0,
            overdue: 0.0,
            next_inspection: 0.0,
            is_busy: false,
        }
    }

    pub fn current_test(progress_file: &Path) -> Option<usize> {
        let progress = std::fs::read(progress_file).ok()?;
        let index = u32::from_le_bytes(progress.get(4..8)?.try_into().ok()?);
        (progress[..4] != [0; 4] && index != u32::MAX).then_some(index as usize)
    }

    /// The limit that the process has passed, if any, and whether more time is sure not to help.
    pub fn look(&mut self, process: u32) -> Option<(How, bool)> {
        let usage = system::usage(process).unwrap_or_default();
        let progress = std::fs::read(self.progress_file).unwrap_or_default();
        match self.last_look.replace((Instant::now(), usage.cpu_seconds)) {
            Some((then, cpu_seconds)) if progress == self.progress => {
                let (passed, computed) =
                    (then.elapsed().as_secs_f64(), (usage.cpu_seconds - cpu_seconds).max(0.0));
                self.spent += if usage.busy { computed } else { passed.min(0.1).max(computed) };
            }
            _ => (self.progress, self.spent, self.next_inspection) = (progress, 0.0, 0.0),
        }
        let usual = (self.limits.usual_seconds)(Self::current_test(self.progress_file));
        self.overdue = self.spent - SLOWDOWN * usual;
        self.is_busy = usage.busy;
        if usage.resident_bytes > self.limits.resident_bytes {
            Some((How::Memory, true))
        } else if self.overdue > DEADLOCK_SECONDS && !usage.busy && system::is_deadlocked(process) {
            Some((How::Timeout, true))
        } else {
            (self.overdue > self.limits.fixed_seconds).then_some((How::Timeout, false))
        }
    }

    /// Whether to ask the worker now if it is in an endless loop. It is asked less and less often.
    pub fn is_due_an_inspection(&mut self) -> bool {
        let is_due = self.is_busy && self.overdue > self.next_inspection;
        if is_due {
            self.next_inspection = 3.0 * self.overdue + 0.02;
        }
        is_due
    }
}

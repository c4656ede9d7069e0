use std::time::Instant;

use model::How;

use crate::Progress;

/// A test may take this many times its usual time, on top of the fixed allowance.
const SLOWDOWN: f64 = 10.0;
/// A loop has run away once it has taken this long on top of that, and has gone round this many times as often as usual.
const RUNAWAY_SECONDS: f64 = 1.0;
const RUNAWAY_FACTOR: f64 = 1000.0;
/// A native guard shows a loop by being passed again at each of this many looks.
const LOOKS_THAT_SHOW_A_LOOP: usize = 20;
/// Threads are looked at one by one, so they must have been still for a while.
const DEADLOCK_SECONDS: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub fixed_seconds: f64,
    /// The usual time of a test, or with `None` of whatever else the process is doing.
    pub usual_seconds: &'a dyn Fn(Option<usize>) -> f64,
    /// The usual CPU time of a test's body.
    pub body_seconds: &'a dyn Fn(Option<usize>) -> f64,
    pub resident_bytes: u64,
}

/// A limit that a process has passed.
#[derive(Clone, Copy, Debug)]
pub struct Excess {
    pub how: How,
    /// Whether more time is sure not to help.
    pub is_certain: bool,
    pub is_asleep: bool,
}

/// A loop that was stopped on trust. It has run away only if it goes round no more often than this with no mutant.
#[derive(Clone, Debug)]
pub struct Runaway {
    pub function: String,
    pub most_usual_turns: f64,
}

/// Tells a process that will not end from one that is slow. It counts the time that the process computes or
/// sleeps, and not the time that it waits for a core, so a loaded machine gives the same answer.
pub struct Watchdog<'a> {
    limits: Limits<'a>,
    progress: &'a Progress,
    last_progress: [u32; 2],
    last_look: Option<(Instant, f64)>,
    spent: f64,
    /// How far past its usual allowance the test is, and must be at the next inspection.
    overdue: f64,
    next_inspection: f64,
    is_busy: bool,
    /// Whether native code has passed its guard since this was last asked, and at how many looks in a row it had.
    has_gone_round: &'a dyn Fn() -> bool,
    turns_seen: usize,
    /// The function in which the worker has seen a loop, and the seconds of a turn.
    seen_loop: Option<(String, f64)>,
    /// The test whose loops the caller can count afterwards.
    countable_test: Option<usize>,
    pub runaway: Option<Runaway>,
    computed: f64,
}

impl<'a> Watchdog<'a> {
    pub fn new(limits: Limits<'a>, progress: &'a Progress) -> Self {
        Self {
            limits,
            progress,
            last_progress: [0; 2],
            last_look: None,
            spent: 0.0,
            overdue: 0.0,
            next_inspection: 0.0,
            is_busy: false,
            has_gone_round: &|| false,
            turns_seen: 0,
            seen_loop: None,
            countable_test: None,
            runaway: None,
            computed: 0.0,
        }
    }

    pub fn seeing_turns(self, has_gone_round: &'a dyn Fn() -> bool) -> Self {
        Self { has_gone_round, ..self }
    }

    /// A loop in this test need not take a thousand times as long as all of the test did. See [`Self::runaway`].
    pub fn counting_later(self, countable_test: Option<usize>) -> Self {
        Self { countable_test, ..self }
    }

    /// The worker has seen the current test go round a loop.
    pub fn note_loop(&mut self, function: String, turn_seconds: f64) {
        self.seen_loop = Some((function, turn_seconds));
    }

    pub fn look(&mut self, process: u32) -> Option<Excess> {
        let (usage, progress) = (system::usage(process).unwrap_or_default(), self.progress.read());
        match self.last_look.replace((Instant::now(), usage.cpu_seconds)) {
            Some((then, cpu_seconds)) if progress == self.last_progress => {
                let (passed, computed) =
                    (then.elapsed().as_secs_f64(), (usage.cpu_seconds - cpu_seconds).max(0.0));
                self.spent += if usage.busy { computed } else { passed.min(0.1).max(computed) };
                self.computed += computed;
            }
            _ => {
                (self.last_progress, self.spent, self.computed, self.next_inspection) =
                    (progress, 0.0, 0.0, 0.0);
                (self.turns_seen, self.seen_loop) = (0, None);
            }
        }
        let test = self.progress.current_test();
        let allowance = SLOWDOWN * (self.limits.usual_seconds)(test);
        (self.overdue, self.is_busy) = (self.spent - allowance, usage.busy);
        if self.overdue > 0.0 && usage.busy {
            self.turns_seen = if (self.has_gone_round)() { self.turns_seen + 1 } else { self.turns_seen / 2 };
        }
        let is_looping = self.seen_loop.is_some() || self.turns_seen >= LOOKS_THAT_SHOW_A_LOOP;
        let (early, sure) = (allowance + RUNAWAY_SECONDS, RUNAWAY_FACTOR * (self.limits.body_seconds)(test));
        let is_long = is_looping && self.computed > early;
        let is_past_doubt = (is_long && self.computed > sure) || self.overdue > self.limits.fixed_seconds;
        // If the count does not bear it out, the time so far is lost.
        let is_worth_a_count = test.is_some() && test == self.countable_test && sure > 2.0 * early;
        if is_long && !is_past_doubt && is_worth_a_count && self.runaway.is_none() {
            self.runaway = self.seen_loop.clone().map(|(function, turn_seconds)| Runaway {
                function,
                most_usual_turns: self.computed / turn_seconds / RUNAWAY_FACTOR,
            });
        }
        let excess =
            |how, is_certain| Some(Excess { how, is_certain, is_asleep: self.computed < self.spent / 2.0 });
        match () {
            () if usage.resident_bytes > self.limits.resident_bytes => excess(How::Memory, true),
            () if self.overdue > DEADLOCK_SECONDS && !usage.busy && system::is_deadlocked(process) => {
                excess(How::Timeout, true)
            }
            () if is_past_doubt || self.runaway.is_some() => excess(How::Timeout, false),
            () => None,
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

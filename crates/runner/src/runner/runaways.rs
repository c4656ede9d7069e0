//! Stops a loop after a second, and then counts how often it goes round with no mutant. The trace knows only how
//! long the whole test takes, by which a runaway would have to go on for much longer.

use engine::{Job, Outcome, Ran, Tests};
use model::Result;
use system::fence::Mode;
use workspace::Runaway;

use super::Runner;

/// What the present job does about loops.
pub(super) enum Loops {
    /// One is stopped only once the trace shows it to have run away.
    Waited,
    /// One in this test is stopped early.
    Doubted(usize),
    Stopped(Runaway),
    /// Those of this function are counted.
    Counted(String),
}

impl Loops {
    pub fn countable_test(&self) -> Option<usize> {
        if let Self::Doubted(test) = self { Some(*test) } else { None }
    }

    pub fn counted_function(&self) -> Option<&str> {
        if let Self::Counted(function) = self { Some(function) } else { None }
    }
}

impl Runner<'_> {
    pub(super) fn attempt_stopping_runaways(&mut self, job: &Job) -> Result<Outcome> {
        // With shared state, the count would meet what the mutant has left.
        let loops = match job.tests {
            Tests::Through(last) if !job.mutants.is_empty() && !self.context.trace.is_shared => {
                Loops::Doubted(last)
            }
            _ => Loops::Waited,
        };
        let (outcome, loops) = self.attempt_with(job, loops)?;
        let Loops::Stopped(Runaway { function, most_usual_turns }) = loops else { return Ok(outcome) };
        let unmutated = Job {
            purpose: "counting loops' turns",
            mutants: Vec::new(),
            may_swap: false,
            repeats: 0,
            ..job.clone()
        };
        match self.attempt_with(&unmutated, Loops::Counted(function))?.0 {
            Outcome::Ran(Ran { turns: Some(turns), failures, .. })
                if failures.is_empty() && turns.max(1) as f64 <= most_usual_turns =>
            {
                Ok(outcome)
            }
            _ => self.attempt(job, Mode::Enforce),
        }
    }

    fn attempt_with(&mut self, job: &Job, loops: Loops) -> Result<(Outcome, Loops)> {
        self.loops = loops;
        let outcome = self.attempt(job, Mode::Enforce);
        let loops = std::mem::replace(&mut self.loops, Loops::Waited);
        Ok((outcome?, loops))
    }
}

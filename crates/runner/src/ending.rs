//! Reads a job's result from what its process says, and from how that ends.

use engine::{Failure, Outcome, Ran};
use model::{How, Result};
use workspace::{Excess, Progress, Watchdog};

use crate::link::Link;
use crate::protocol::Reply;

/// pytest's own statuses; anything else is a crash.
const ORDERLY: std::ops::RangeInclusive<i32> = 1..=6;

pub(crate) enum Ending {
    Clear(Outcome),
    /// Tests failed, and the process still exited with 0.
    FailedWithStatusZero(Ran),
    /// A module that is to get a mutant in place has not been imported yet.
    NotLoaded,
}

impl Ending {
    /// By the fence, whatever the process made of that.
    pub fn stopped(deed: String, test: Option<usize>) -> Self {
        let failure = Failure { deed: Some(deed), ..Failure::new(How::Exception, test) };
        Self::Clear(Outcome::Ran(Ran { failures: vec![failure], ..Ran::default() }))
    }
}

pub(crate) fn failure_in(reply: &Reply) -> Option<Failure> {
    let Reply::Failed { how, by_check, test, id, .. } = reply else { return None };
    Some(Failure { id: Some(id.clone()), by_check: *by_check, ..Failure::new(*how, *test) })
}

/// The failure of a process that ended or was stopped, where no test reported one.
pub(crate) fn death(reply: &Reply, progress: &Progress) -> Result<Failure> {
    let how = match *reply {
        Reply::Stopped(Excess { how, .. }) => how,
        Reply::Ended { status } if ORDERLY.contains(&status) && progress.has_begun() => How::Exception,
        Reply::Ended { status } if ORDERLY.contains(&status) => How::Import,
        Reply::Ended { .. } => How::Crash,
        ref other => return Err(other.unexpected()),
    };
    Ok(Failure {
        is_fatal: true,
        ran_out_of_time: matches!(reply, Reply::Stopped(it) if !it.is_certain),
        was_asleep: matches!(reply, Reply::Stopped(it) if it.is_asleep),
        ..Failure::new(how, progress.current_test())
    })
}

/// `usual_status` is given if the job is to run to the process's exit, and is what that gives with no mutant.
pub(crate) fn follow(
    link: &mut Link,
    watchdog: &mut Watchdog,
    progress: &Progress,
    usual_status: Option<i32>,
) -> Result<Ending> {
    let (mut ran, mut is_done) = (Ran::default(), false);
    let last = loop {
        match link.receive(Some(watchdog))? {
            failed @ Reply::Failed { .. } => ran.failures.extend(failure_in(&failed)),
            Reply::Excused { test } => ran.excused.push(test),
            Reply::CalledDirectly => ran.has_direct_calls = true,
            Reply::Counted { turns } => ran.turns = turns,
            Reply::Done { is_whole, is_repeated } => {
                (is_done, ran.is_whole, ran.is_repeated) = (true, is_whole, is_repeated)
            }
            Reply::RanInPlace { passed, is_whole } => {
                return Ok(Ending::Clear(Outcome::Ran(Ran { passed, is_whole, ..ran })));
            }
            Reply::NotLoaded => return Ok(Ending::NotLoaded),
            Reply::Unavailable => return Ok(Ending::Clear(Outcome::Unavailable)),
            other => break other,
        }
    };
    let has_passed =
        matches!(last, Reply::Ended { status } if status == 0 || (is_done && Some(status) == usual_status));
    let death = death(&last, progress)?;
    match () {
        () if matches!(last, Reply::Ended { status: 0 }) && !ran.failures.is_empty() => {
            return Ok(Ending::FailedWithStatusZero(ran));
        }
        () if ran.failures.last().is_some_and(|it| is_done || it.test == death.test) => {}
        // A job that ends early has no exit status of the suite's.
        () if usual_status.is_none() && is_done && ran.is_whole => {}
        () if usual_status.is_none() && has_passed => return Ok(Ending::Clear(Outcome::Unavailable)),
        () if has_passed => {}
        () => ran.failures.push(death),
    }
    Ok(Ending::Clear(Outcome::Ran(ran)))
}

//! Reads a job's result from what its process says, and from how that ends.

use engine::{Failure, Outcome, Ran};
use model::{How, Result};
use workspace::{Progress, Watchdog};

use crate::link::Link;
use crate::protocol::Reply;

/// pytest's own statuses; anything else is a crash.
const ORDERLY: std::ops::RangeInclusive<i32> = 1..=6;

pub(crate) enum Ending {
    Clear(Outcome),
    /// Tests failed, and the process still exited with 0.
    Forgiven(Ran),
}

/// The failure of a process that ended or was stopped, where no test reported one.
pub(crate) fn death(reply: &Reply, progress: &Progress) -> Result<Failure> {
    let how = match *reply {
        Reply::Stopped { how, .. } => how,
        Reply::Ended { status } if ORDERLY.contains(&status) && progress.has_begun() => How::Exception,
        Reply::Ended { status } if ORDERLY.contains(&status) => How::Import,
        Reply::Ended { .. } => How::Crash,
        ref other => return Err(other.unexpected()),
    };
    Ok(Failure {
        how,
        test: progress.current_test(),
        id: None,
        by_check: false,
        is_fatal: true,
        ran_out_of_time: matches!(reply, Reply::Stopped { is_certain: false, .. }),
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
            Reply::Failed { how, by_check, test, id, .. } => ran.failures.push(Failure {
                how,
                test,
                id: Some(id),
                by_check,
                is_fatal: false,
                ran_out_of_time: false,
            }),
            Reply::Excused { test } => ran.excused.push(test),
            Reply::Done { is_whole, is_steady } => {
                (is_done, ran.is_whole, ran.is_steady) = (true, is_whole, is_steady)
            }
            Reply::Unavailable => return Ok(Ending::Clear(Outcome::Unavailable)),
            other => break other,
        }
    };
    let has_passed =
        matches!(last, Reply::Ended { status } if status == 0 || (is_done && Some(status) == usual_status));
    let death = death(&last, progress)?;
    match () {
        () if matches!(last, Reply::Ended { status: 0 }) && !ran.failures.is_empty() => {
            return Ok(Ending::Forgiven(ran));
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

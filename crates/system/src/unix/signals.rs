//! Signals to processes, and whose processes they are.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid, getsid};

use super::processes;

/// Ends a process and the group that it leads. One that is already gone is no error.
pub fn kill_group(leader: u32) {
    let leader = Pid::from_raw(leader as i32);
    let _ = killpg(leader, Signal::SIGKILL);
    let _ = kill(leader, Signal::SIGKILL);
}

/// Parents come before their children.
pub fn descendants(process: u32) -> Vec<u32> {
    let (mut found, mut done) = (processes::children(process), 0);
    while let Some(&next) = found.get(done) {
        found.extend(processes::children(next));
        done += 1;
    }
    found
}

/// Sends a signal that does nothing to a process that is not listening for it.
pub fn nudge(process: u32) {
    let _ = kill(Pid::from_raw(process as i32), Signal::SIGURG);
}

/// As Ctrl-C does, after which a test runner still tears down what it has set up.
pub fn ask_to_end(process: u32) {
    let _ = kill(Pid::from_raw(process as i32), Signal::SIGINT);
}

/// Here the request is the same signal as Ctrl-C's, which needs no more listening for.
pub fn when_asked_to_end(_then: impl Fn() + Send + 'static) -> io::Result<()> {
    Ok(())
}

/// The status as a shell gives it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

/// The `errno` that a signal to this target would fail with.
pub fn probe(target: i32) -> Result<(), i32> {
    kill(Pid::from_raw(target), None).map_err(|error| error as i32)
}

/// Whether a process, or a group if `target` is negative, is one that the supervised command started.
pub fn is_own_target(target: i32) -> bool {
    let supervisor = std::process::id();
    let id = target.unsigned_abs();
    if target < 0 {
        let is_member =
            |process: &u32| getpgid(Some(Pid::from_raw(*process as i32))) == Ok(Pid::from_raw(-target));
        return target != -1
            && id != supervisor
            && (descendants(supervisor).iter().any(is_member) || is_own_target(-target));
    }
    // On macOS an orphan's parent is launchd, and only its session tells whose it is.
    (id != supervisor && getsid(Some(Pid::from_raw(target))) == Ok(Pid::this()))
        || std::iter::successors(processes::process_and_parent(id), |it| processes::process_and_parent(it.1))
            .any(|(_, parent)| parent == supervisor)
}

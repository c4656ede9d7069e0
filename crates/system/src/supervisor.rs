//! The process between the controller and each command: it keeps the fence, and leaves nothing running.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{Pid, getppid, setsid};

use crate::fence::{Fence, Keeper};
use crate::{kill_group, platform};

/// The first argument with which mutascope runs itself as a supervisor.
pub const SUPERVISE_ARGUMENT: &str = "__supervise";
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Runs `CONTROLLER_PID FENCE PROGRAM ARGUMENT...`, and returns its status once it and all that it started
/// are gone. They are killed when the controller asks, or dies: it can't clean up after SIGKILL itself.
pub fn supervise(arguments: &[OsString]) -> i32 {
    let [controller, fence, program, arguments @ ..] = arguments else { return 2 };
    let Ok(fence) = serde_json::from_slice::<Option<Fence>>(fence.as_encoded_bytes()) else { return 2 };
    let controller = controller.to_string_lossy().parse().map_or_else(|_| getppid(), Pid::from_raw);
    let stop = Arc::new(AtomicBool::new(false));
    let _ = signal_hook::flag::register(signal_hook::consts::SIGTERM, stop.clone());
    // Away from the terminal, Ctrl-C reaches only the controller, and no test can wait for a key.
    let _ = setsid();
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    platform::adopt_orphans();
    let mut command = Command::new(program);
    command.args(arguments).process_group(0);
    let started = match fence {
        Some(fence) => Keeper::start(fence, command).map(|(keeper, child)| (Some(keeper), child)),
        None => command.spawn().map(|child| (None, child.id())),
    };
    let (keeper, child) = match started {
        Ok(started) => started,
        Err(error) => {
            eprintln!("cannot start {}: {error}", program.display());
            return 127;
        }
    };
    std::thread::spawn(move || {
        while !stop.load(Ordering::Relaxed)
            && getppid() == controller
            && keeper.as_ref().is_none_or(Keeper::is_within_limits)
        {
            std::thread::sleep(LOOK_EVERY);
        }
        kill_group(child);
    });
    let status = loop {
        match waitpid(None, None) {
            Ok(WaitStatus::Exited(pid, code)) if pid.as_raw() as u32 == child => break code,
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid.as_raw() as u32 == child => {
                break 128 + signal as i32;
            }
            Ok(_) | Err(nix::Error::EINTR) => {}
            Err(_) => break 127,
        }
    };
    let _ = killpg(Pid::from_raw(child as i32), Signal::SIGKILL);
    loop {
        platform::children(std::process::id()).into_iter().for_each(kill_group);
        if waitpid(None, None) == Err(nix::Error::ECHILD) {
            return status;
        }
    }
}

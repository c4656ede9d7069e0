//! A supervisor holds what it starts by a session, and by process groups.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, getppid, setsid};

use super::{exit_code, kill_group, processes};
use crate::supervisor::LOOK_EVERY;

pub struct Supervision {
    controller: Pid,
    stop: Arc<AtomicBool>,
}

impl Supervision {
    /// For the controller, before it starts a supervisor. That makes its own session.
    pub fn prepare(_supervisor: &mut Command) {}

    pub fn ask_to_stop(supervisor: &mut Child) {
        let _ = kill(Pid::from_raw(supervisor.id() as i32), Signal::SIGTERM);
    }

    pub fn begin(controller: u32) -> io::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGTERM, stop.clone())?;
        // Away from the terminal, Ctrl-C reaches only the controller, and no test can wait for a key.
        let _ = setsid();
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        processes::adopt_orphans();
        Ok(Self { controller: Pid::from_raw(controller as i32), stop })
    }

    pub fn command(program: &OsStr, arguments: &[OsString]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).process_group(0);
        command
    }

    /// The child's status, once it and all that it started are gone.
    pub fn see_through(self, child: Child, may_go_on: impl Fn() -> bool + Send + 'static) -> i32 {
        let child = child.id();
        std::thread::spawn(move || {
            while !self.stop.load(Ordering::Relaxed) && getppid() == self.controller && may_go_on() {
                std::thread::sleep(LOOK_EVERY);
            }
            kill_group(child);
        });
        let status = loop {
            // nix has no name for a stop by a real-time signal.
            let mut status = 0;
            // SAFETY: it writes only `status`.
            match nix::Error::result(unsafe { libc::waitpid(-1, &mut status, 0) }) {
                Ok(pid) if libc::WIFSTOPPED(status) => crate::fence::resume(pid, status),
                Ok(pid) if pid as u32 == child => break exit_code(ExitStatus::from_raw(status)),
                Ok(_) | Err(nix::Error::EINTR) => {}
                Err(_) => break 127,
            }
        };
        let _ = killpg(Pid::from_raw(child as i32), Signal::SIGKILL);
        loop {
            processes::orphans().into_iter().for_each(kill_group);
            if waitpid(None, None) == Err(nix::Error::ECHILD) {
                return status;
            }
        }
    }
}

use std::ffi::OsString;
use std::fs::Permissions;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{Pid, getppid, setsid};

use crate::platform;

pub use std::os::unix::fs::symlink;

/// The first argument with which mutascope runs itself as a supervisor.
pub const SUPERVISE_ARGUMENT: &str = "__supervise";

/// Apple's frameworks abort in a process that was forked after they were loaded.
pub const FORK_IS_SAFE: bool = !cfg!(target_os = "macos");

/// What the linker's name for a C function starts with.
pub const SYMBOL_PREFIX: &str = if cfg!(target_os = "macos") { "_" } else { "" };

pub type Channel = UnixStream;

/// A two-way link: our end, and the end to give a child as its standard input.
pub fn channel() -> io::Result<(Channel, Stdio)> {
    let (ours, theirs) = UnixStream::pair()?;
    Ok((ours, OwnedFd::from(theirs).into()))
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// Whether a file is a shared library, with or without a version after its extension.
pub fn is_library(file: &str) -> bool {
    let unversioned = file.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    [".so", ".pyd", ".dylib", ".dll"].iter().any(|extension| unversioned.ends_with(extension))
}

pub fn make_executable(file: &Path) -> io::Result<()> {
    std::fs::set_permissions(file, Permissions::from_mode(0o755))
}

/// Ends a process and the group that it leads. One that is already gone is no error.
pub fn kill_group(leader: u32) {
    let leader = Pid::from_raw(leader as i32);
    let _ = killpg(leader, Signal::SIGKILL);
    let _ = kill(leader, Signal::SIGKILL);
}

/// Sends a signal that does nothing to a process that is not listening for it.
pub fn nudge(process: u32) {
    let _ = kill(Pid::from_raw(process as i32), Signal::SIGURG);
}

pub(crate) fn ask_to_stop(supervisor: u32) {
    let _ = kill(Pid::from_raw(supervisor as i32), Signal::SIGTERM);
}

/// The status as a shell gives it.
pub(crate) fn exit_code(status: std::process::ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

/// Runs `CONTROLLER_PID PROGRAM ARGUMENT...`, and returns its status once it and all that it started
/// are gone. They are killed when the controller asks, or dies: it can't clean up after SIGKILL itself.
pub fn supervise(arguments: &[OsString]) -> i32 {
    let [controller, program, arguments @ ..] = arguments else { return 2 };
    let controller = controller.to_string_lossy().parse().map_or_else(|_| getppid(), Pid::from_raw);
    let stop = Arc::new(AtomicBool::new(false));
    let _ = signal_hook::flag::register(signal_hook::consts::SIGTERM, stop.clone());
    // Away from the terminal, Ctrl-C reaches only the controller, and no test can wait for a key.
    let _ = setsid();
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    platform::adopt_orphans();
    let child = match Command::new(program).args(arguments).process_group(0).spawn() {
        Ok(child) => child.id(),
        Err(error) => {
            eprintln!("cannot start {}: {error}", program.display());
            return 127;
        }
    };
    std::thread::spawn(move || {
        while !stop.load(Ordering::Relaxed) && getppid() == controller {
            std::thread::sleep(Duration::from_millis(20));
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

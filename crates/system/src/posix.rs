use std::fs::Permissions;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::platform;

pub use std::os::unix::fs::symlink;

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

/// Parents come before their children.
pub fn descendants(process: u32) -> Vec<u32> {
    let (mut found, mut done) = (platform::children(process), 0);
    while let Some(&next) = found.get(done) {
        found.extend(platform::children(next));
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

pub(crate) fn ask_to_stop(supervisor: u32) {
    let _ = kill(Pid::from_raw(supervisor as i32), Signal::SIGTERM);
}

/// The status as a shell gives it.
pub(crate) fn exit_code(status: std::process::ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

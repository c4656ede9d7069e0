//! A supervisor holds what it starts by a job object, and by a console that no one sees.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use windows_sys::Win32::Foundation::{WAIT_OBJECT_0, WAIT_TIMEOUT};
use windows_sys::Win32::System::Console::{CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess, WaitForMultipleObjects,
    WaitForSingleObject,
};

use super::events::{self, END, STOP};
use super::handles::open_process;
use super::programs::SHELL_OPTIONS;
use super::{descendants, exit_code, job};
use crate::supervisor::LOOK_EVERY;

/// As a shell on Unix gives for a process that was killed.
const KILLED: u32 = 137;
/// A process keeps its files locked until it is gone, so each is waited for, this often and this long.
const MOST_SWEEPS: usize = 8;
const SWEEP_MILLISECONDS: u32 = 2000;

pub struct Supervision {
    controller: OwnedHandle,
    stop: OwnedHandle,
    end: OwnedHandle,
}

extern "system" fn ignore(_event: u32) -> i32 {
    1
}

impl Supervision {
    /// With a console of its own, Ctrl-C reaches only the controller, and no test can wait for a key.
    pub fn prepare(supervisor: &mut Command) {
        supervisor.creation_flags(CREATE_NO_WINDOW);
    }

    pub fn ask_to_stop(supervisor: &mut Child) {
        // One that does not listen has started nothing yet.
        let _ = events::send(supervisor.id(), STOP).or_else(|_| supervisor.kill());
    }

    pub fn begin(controller: u32) -> io::Result<Self> {
        // Closing the job would end this process too, before it has given its status.
        std::mem::forget(job::enter()?);
        // SAFETY: the handler does nothing. Children inherit the mode and that Ctrl-C is on, but no handler.
        unsafe {
            SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
            SetConsoleCtrlHandler(None, 0);
            SetConsoleCtrlHandler(Some(ignore), 1);
        }
        Ok(Self {
            controller: open_process(controller, PROCESS_SYNCHRONIZE)?,
            stop: events::listen(STOP)?,
            end: events::listen(END)?,
        })
    }

    pub fn command(program: &OsStr, arguments: &[OsString]) -> Command {
        let mut command = Command::new(program);
        match arguments {
            // cmd has quoting of its own, and takes off only the outer quotes.
            [options @ .., line] if *options == SHELL_OPTIONS => {
                command.args(options).raw_arg(format!("\"{}\"", line.display()))
            }
            _ => command.args(arguments),
        };
        command
    }

    /// The child's status, once it and all that it started are gone.
    pub fn see_through(self, mut child: Child, may_go_on: impl Fn() -> bool + Send + 'static) -> i32 {
        let awaited = [
            self.end.as_raw_handle(),
            child.as_raw_handle(),
            self.controller.as_raw_handle(),
            self.stop.as_raw_handle(),
        ];
        loop {
            // SAFETY: the handles are open, and the console is this command's alone.
            match unsafe {
                WaitForMultipleObjects(
                    awaited.len() as u32,
                    awaited.as_ptr(),
                    0,
                    LOOK_EVERY.as_millis() as u32,
                )
            } {
                WAIT_OBJECT_0 => _ = unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) },
                WAIT_TIMEOUT if may_go_on() => {}
                _ => break,
            }
        }
        let status = child.try_wait().ok().flatten().map_or(KILLED as i32, exit_code);
        (0..MOST_SWEEPS).find(|_| !sweep());
        status
    }
}

/// Ends the job's other processes. False if there were none.
fn sweep() -> bool {
    let open = |process| open_process(process, PROCESS_TERMINATE | PROCESS_SYNCHRONIZE);
    let left: Vec<OwnedHandle> = descendants(std::process::id()).into_iter().flat_map(open).collect();
    // SAFETY: the handles are open.
    unsafe {
        left.iter().for_each(|it| _ = TerminateProcess(it.as_raw_handle(), KILLED));
        left.iter().for_each(|it| _ = WaitForSingleObject(it.as_raw_handle(), SWEEP_MILLISECONDS));
    }
    !left.is_empty()
}

//! Named events, in the place of signals between our own processes.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{
    CreateEventW, EVENT_MODIFY_STATE, INFINITE, OpenEventW, SetEvent, WaitForSingleObject,
};

use super::handles::{checked, name, owned};

pub const END: &str = "end";
pub const STOP: &str = "stop";

pub fn listen(purpose: &str) -> io::Result<OwnedHandle> {
    // SAFETY: the name outlives the call, and the handle is new.
    unsafe { owned(CreateEventW(std::ptr::null(), 0, 0, name(std::process::id(), purpose).as_ptr())) }
}

/// An error if the process does not listen, or not yet.
pub fn send(process: u32, purpose: &str) -> io::Result<()> {
    // SAFETY: as above.
    unsafe {
        let event = owned(OpenEventW(EVENT_MODIFY_STATE, 0, name(process, purpose).as_ptr()))?;
        checked(SetEvent(event.as_raw_handle()))
    }
}

/// Ends all that a supervisor has started.
pub fn kill_group(supervisor: u32) {
    let _ = send(supervisor, STOP);
}

/// A worker can't be asked whether it is in an endless loop, so a hang is waited out.
pub fn nudge(_process: u32) {}

/// As Ctrl-C does, after which a test runner still tears down what it has set up.
pub fn ask_to_end(process: u32) {
    let _ = send(process, END);
}

pub fn when_asked_to_end(then: impl Fn() + Send + 'static) -> io::Result<()> {
    let event = listen(END)?;
    std::thread::spawn(move || {
        // SAFETY: the thread owns the handle.
        while unsafe { WaitForSingleObject(event.as_raw_handle(), INFINITE) } == WAIT_OBJECT_0 {
            then();
        }
    });
    Ok(())
}

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Threading::OpenProcess;

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The name of an object that belongs to a process of ours.
pub fn name(process: u32, purpose: &str) -> Vec<u16> {
    wide(format!(r"Local\mutascope-{process}-{purpose}"))
}

/// # Safety
/// `handle` has just been opened, or is null for the last error.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        Err(io::Error::last_os_error())
    } else {
        Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
    }
}

pub fn open_process(process: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { owned(OpenProcess(rights, 0, process)) }
}

pub fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

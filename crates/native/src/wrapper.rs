use std::ffi::OsString;

/// `Some(status)` when this process was started as a compiler wrapper. `argv` includes the program.
pub fn intercept(_argv: &[OsString]) -> Option<i32> {
    None
}

use std::ffi::OsString;

/// `Some(status)` when this process was started as a compiler wrapper. `argv` includes the program.
pub fn intercept(argv: &[OsString]) -> Option<i32> {
    crate::rust::intercept(argv).or_else(|| crate::cython::intercept(argv))
}

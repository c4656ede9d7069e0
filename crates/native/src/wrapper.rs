use std::ffi::OsString;

use crate::c;

/// `Some(status)` when this process was started as a compiler wrapper. `argv` includes the program.
pub fn intercept(argv: &[OsString]) -> Option<i32> {
    match argv {
        [_, job, arguments @ ..] if job == c::COMPILE_ARGUMENT => Some(c::compile(arguments)),
        _ => crate::rust::intercept(argv).or_else(|| crate::cython::intercept(argv)),
    }
}

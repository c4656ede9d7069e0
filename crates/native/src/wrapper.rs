use std::ffi::OsString;
use std::path::{Path, PathBuf};

use model::{Context, Result};

use crate::{c, cython, rust};

/// `Some(status)` when this process was started as a compiler wrapper. `argv` includes the program.
pub fn intercept(argv: &[OsString]) -> Option<i32> {
    match argv {
        [_, job, arguments @ ..] if job == c::COMPILE_ARGUMENT => Some(c::compile(arguments)),
        [_, job, arguments @ ..] if job == rust::WRAP_ARGUMENT => rust::wrap(arguments),
        [_, job, arguments @ ..] if job == cython::WRAP_ARGUMENT => cython::wrap(arguments),
        _ => None,
    }
}

/// Makes a program of this name that runs mutascope with `argument` before its own, and gives its path.
pub(crate) fn write(folder: &Path, name: &str, argument: &str) -> Result<PathBuf> {
    let shim = folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    let written = std::env::current_exe().and_then(|it| system::write_shim(&shim, &[&it, argument.as_ref()]));
    written.map(|()| shim).cannot(format!("wrap {name}"))
}

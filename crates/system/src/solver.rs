use std::env::consts::EXE_EXTENSION;
use std::path::PathBuf;

use model::{Error, Result};

use crate::RealPath;

/// The installed package has Z3 beside it. `purpose` is the subject of "... needs Z3".
pub fn find_z3(purpose: &str) -> Result<PathBuf> {
    let beside = std::env::current_exe()
        .and_then(|it| it.real())
        .map(|it| it.with_file_name("z3").with_extension(EXE_EXTENSION));
    beside.ok().filter(|it| it.is_file()).or_else(|| which::which("z3").ok()).ok_or_else(|| {
        Error::Usage(format!(
            "{purpose} needs Z3, and there is no `z3` on PATH; get it with `pip install z3-solver`"
        ))
    })
}

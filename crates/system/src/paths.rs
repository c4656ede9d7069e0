//! Paths as other programs, and the JSON of a run, expect them.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::SCRIPTS;

pub trait RealPath {
    /// As `canonicalize`, but without the `\\?\` on Windows that Python, git and compilers don't give.
    fn real(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real(&self) -> io::Result<PathBuf> {
        let real = dunce::canonicalize(self)?;
        // dunce leaves it on a network share, to which a mapped drive leads too.
        let shared = real.to_str().and_then(|it| it.strip_prefix(r"\\?\UNC")).map(|it| format!(r"\{it}"));
        Ok(shared.map_or(real, PathBuf::from))
    }
}

/// A relative path as a name, which is the same on every system.
pub fn slashed(path: &Path) -> Option<String> {
    Some(path.to_str()?.replace(MAIN_SEPARATOR, "/"))
}

/// The interpreter of an environment. conda keeps it at the top on Windows.
pub fn python_in(environment: &Path) -> PathBuf {
    let name = format!("python{}", std::env::consts::EXE_SUFFIX);
    let at_top = Some(environment.join(&name)).filter(|it| cfg!(windows) && it.is_file());
    at_top.unwrap_or_else(|| environment.join(SCRIPTS).join(name))
}

/// Whether a file is a shared library, with or without a version after its extension.
pub fn is_library(file: &str) -> bool {
    let unversioned = file.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    [".so", ".pyd", ".dylib", ".dll"].iter().any(|extension| unversioned.ends_with(extension))
}

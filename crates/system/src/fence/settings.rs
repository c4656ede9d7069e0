use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Disposable, kernel};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    /// For unmutated code: what it does is allowed, and noted in the journal as a right.
    Learn,
    /// For mutated code and invented inputs: only the journal's rights hold.
    Enforce,
    /// The fence is off. Python's audit hooks still tell what copies of the suite would share.
    Watch,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fence {
    pub mode: Mode,
    /// Folders in which anything may be changed. Like `protected`, they are real paths.
    pub own: Vec<PathBuf>,
    /// The user's repositories, which even unmutated code may not change.
    pub protected: Vec<PathBuf>,
    /// Shared by every supervisor of one command.
    pub journal: PathBuf,
    /// Gets a line for each call that is stopped. Like the journal, it lies outside `own`.
    pub stops: PathBuf,
    /// Gets each use of a file in the first of `own`, and each program that is started.
    pub accesses: Option<PathBuf>,
    /// Where Python's audit hooks can ask, if the kernel does not show calls.
    pub socket: PathBuf,
    pub disposable: Disposable,
    /// The tops of the copy and of the project, if some files of the first are only links to the second's.
    pub borrows: Option<[PathBuf; 2]>,
    /// None for a build, which runs no mutant.
    pub outside: Option<Outside>,
}

/// How the files and the servers that the suite itself changes are kept as they were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outside {
    /// Holds what files held before, until it is put back.
    pub undo: PathBuf,
    /// Holds for good what could not be put back.
    pub rescued: PathBuf,
    /// The name under which the controller takes connections.
    pub relay: String,
    pub obstacles: PathBuf,
}

/// Whether the journal has all that the processes read.
pub fn sees_reads() -> bool {
    kernel::shows_calls()
}

/// A sentence on what this system's fence lacks.
pub fn shortfall() -> Option<&'static str> {
    match (kernel::confines(), kernel::shows_calls()) {
        (true, true) => None,
        (false, true) => {
            Some("This kernel has no Landlock, so the fence refused only the calls that it could see.")
        }
        (true, false) => Some(
            "This system hides calls from the fence, so a native call that the kernel refused may count as a kill.",
        ),
        (false, false) => Some("On this system the fence refused only what Python's audit hooks could see."),
    }
}

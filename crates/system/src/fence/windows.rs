//! Windows confines only a process that is made to run with fewer rights, so Python's audit hooks are all that there is.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::rights::Rights;
pub use super::unseen::*;

pub(super) fn confines() -> bool {
    false
}

pub(super) struct Confinement;

impl Confinement {
    pub fn new(_own: &[PathBuf], _rights: &Rights) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn impose(self, command: Command) -> io::Result<Command> {
        Ok(command)
    }
}

//! Windows confines only a process that is made to run with fewer rights, so Python's audit hooks are all that there is.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::call::{Call, Ruling};
use super::rights::Rights;

pub(super) fn confines() -> bool {
    false
}

pub(super) fn shows_calls() -> bool {
    false
}

pub(super) fn show_calls(_with_looks: bool, _rule: impl Fn(u32, Call) -> Ruling) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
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

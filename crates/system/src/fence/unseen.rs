//! Stands in for what only a kernel that shows calls can do.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use socket2::Socket;

use crate::fence::call::{Call, Ruling};
use crate::fence::{Connection, Server};

pub(in crate::fence) fn shows_calls() -> bool {
    false
}

pub(in crate::fence) fn show_calls(_with_looks: bool, _rule: impl Fn(u32, Call) -> Ruling) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
pub fn resume(_thread: i32, _status: i32) {}

pub fn dial(_server: &Server) -> io::Result<Socket> {
    Err(io::ErrorKind::Unsupported.into())
}

pub struct Inlet;

impl Inlet {
    pub fn open(_name: &str) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn receive(&self) -> Option<Connection> {
        None
    }

    pub fn wake(&self) {}
}

#[derive(Default)]
pub struct Writers {}

impl Writers {
    pub fn expect(&mut self, _path: &Path) {}

    pub fn written_elsewhere(&mut self) -> HashSet<PathBuf> {
        HashSet::new()
    }

    pub fn is_held_elsewhere(&self, _path: &Path) -> bool {
        false
    }
}

//! A log of what fenced processes do with the files of their own copy, as it happens.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Open,
    /// It asks about the path, as `stat` does.
    Look,
    /// It runs the program there, which may lie anywhere.
    Execute,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub how: Use,
    /// The thread's id, which for a process's first thread is the process's.
    pub by: u32,
    pub path: PathBuf,
}

pub struct Accesses(File);

impl Accesses {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().create(true).append(true).read(true).open(path).map(Self)
    }

    pub(super) fn add(&mut self, how: Use, by: u32, path: &Path) {
        let _ = self.0.write_all(format!("{} {by} {}\0", how as u8, path.display()).as_bytes());
    }

    /// Those since the last call.
    pub fn take(&mut self) -> Vec<Access> {
        let mut text = String::new();
        let _ = self.0.read_to_string(&mut text);
        let parse = |entry: &str| {
            let mut fields = entry.splitn(3, ' ');
            let how = *[Use::Open, Use::Look, Use::Execute].get(fields.next()?.parse::<usize>().ok()?)?;
            Some(Access { how, by: fields.next()?.parse().ok()?, path: fields.next()?.into() })
        };
        text.split_terminator('\0').filter_map(parse).collect()
    }
}

//! What fenced processes have done outside their own folders: a file of JSON lines that only grows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::rights::Right;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Right(Right),
    /// A path that was read, and its [`super::stamp`] at the time.
    Read {
        path: String,
        is_listed: bool,
        stamp: String,
    },
    /// Names something outside the workspace that each copy of the suite has to itself.
    Uses(String),
    /// Names something that two copies of the suite would both use.
    Shares(String),
    /// Names a server that was looked for, whether or not it was there.
    Asks(String),
    /// The most that the unmutated suite was seen to need.
    Peak {
        bytes: u64,
        processes: usize,
        threads: usize,
    },
}

pub struct Journal {
    file: BufReader<File>,
    /// How much of it has been read.
    position: u64,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).read(true).open(path)?;
        Ok(Self { file: BufReader::new(file), position: 0 })
    }

    /// The entries that any process has added since the last call.
    pub fn news(&mut self) -> Vec<Entry> {
        let (mut entries, mut line) = (Vec::new(), Vec::new());
        let _ = self.file.seek(io::SeekFrom::Start(self.position));
        while self.file.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            self.position += line.len() as u64;
            entries.extend(serde_json::from_slice(&line));
            line.clear();
        }
        entries
    }

    /// One write, so that the lines of several processes never mix.
    pub fn add(&mut self, entry: &Entry) {
        let _ = self.file.get_mut().write_all(format!("{}\n", serde_json::json!(entry)).as_bytes());
    }
}

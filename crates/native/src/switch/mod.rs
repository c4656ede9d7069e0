//! The bytes of the switch file, and the C that reads them.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::Result;
use serde::{Deserialize, Serialize};

use crate::{SWITCH_FILE, SWITCH_VARIABLE, stored};

/// C that defines `int mutascope_site(unsigned long state)`, which sets the byte at `state + 1` and
/// returns the one at `state`. It may be in any number of the files of one library.
pub fn c_runtime() -> String {
    let mapping = if cfg!(windows) { include_str!("windows.c") } else { include_str!("unix.c") };
    // What the linker's name for a C function starts with.
    let prefix = if cfg!(target_os = "macos") { "_" } else { "" };
    [mapping, include_str!("site.c")]
        .join("\n")
        .replace('@', prefix)
        .replace("SWITCH_VARIABLE", SWITCH_VARIABLE)
        .replace("SWITCH_FILE", SWITCH_FILE)
}

/// Edits leave keys behind that nothing asks for again, so the ledger starts afresh once it has this many.
const MOST_KEYS: usize = 200_000;

#[derive(Serialize, Deserialize)]
struct Ledger {
    started: SystemTime,
    /// The offset and the length for each key.
    ranges: HashMap<String, (u32, u32)>,
    end: u32,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { started: SystemTime::now(), ranges: HashMap::new(), end: 0 }
    }
}

/// Hands out bytes of the switch file. A key keeps its bytes from run to run, so an edit to one file
/// changes no other file's guards. Other processes wait while one holds this value.
pub struct Slots {
    path: PathBuf,
    ledger: Ledger,
    _lock: File,
}

impl Slots {
    pub fn open(state: &Path) -> Result<Self> {
        let _lock = stored::lock(&state.join("slots.lock"))?;
        let path = state.join("slots.json");
        Ok(Self { ledger: stored::load(&path).unwrap_or_default(), path, _lock })
    }

    /// Called before a build. Guards made under another epoch may have other bytes.
    pub fn tidy(mut self) -> Result<()> {
        if self.ledger.ranges.len() > MOST_KEYS {
            self.ledger = Ledger::default();
        }
        self.save()
    }

    pub fn epoch(&self) -> SystemTime {
        self.ledger.started
    }

    /// The offset of `length` bytes that belong to `key` alone.
    pub fn allot(&mut self, key: &str, length: u32) -> u32 {
        match self.ledger.ranges.get(key) {
            Some(&(offset, room)) if room >= length => offset,
            _ => {
                let offset = self.ledger.end;
                self.ledger.end += length;
                self.ledger.ranges.insert(key.to_owned(), (offset, length));
                offset
            }
        }
    }

    /// Never zero, because an empty file can't be mapped.
    pub fn bytes(&self) -> usize {
        self.ledger.end.max(1) as usize
    }

    pub fn save(self) -> Result<()> {
        stored::save(&self.path, &self.ledger)
    }
}

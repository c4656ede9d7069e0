//! POSIX has no way to do these. Callers then rely on process groups, wall time and walking folders.

use std::path::{Path, PathBuf};

use crate::Usage;

pub(crate) fn adopt_orphans() {}

pub fn children(_process: u32) -> Vec<u32> {
    Vec::new()
}

pub fn is_deadlocked(_process: u32) -> bool {
    false
}

pub fn usage(_process: u32) -> Option<Usage> {
    None
}

pub enum FolderWatch {}

impl FolderWatch {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn cover(&mut self, _root: &Path) -> bool {
        match *self {}
    }

    pub fn take_changes(&mut self) -> Vec<PathBuf> {
        match *self {}
    }
}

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

pub(crate) fn thread_count(_process: u32) -> usize {
    1
}

pub(crate) fn process_and_parent(_thread: u32) -> Option<(u32, u32)> {
    None
}

pub(crate) fn files_being_written(_process: u32) -> Vec<std::fs::Metadata> {
    Vec::new()
}

pub(crate) fn is_listener_among(_port: u16, _processes: &[u32]) -> Option<bool> {
    Some(false)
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

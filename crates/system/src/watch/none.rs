//! Other systems tell of changes only after a delay, so folders are walked instead.

use std::path::{Path, PathBuf};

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

//! What the compiler wrapper is told by the build that it is part of.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use model::Selection;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub top: PathBuf,
    pub state: PathBuf,
    pub copy: system::Base,
    pub scratch: PathBuf,
    /// The build's PATH without the wrapper's shims.
    pub path: OsString,
    /// By real path: the files to guard or, in a plain build, the one that is replaced.
    pub targets: BTreeMap<PathBuf, String>,
    /// `None` in a plain build.
    pub guarding: Option<Guarding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Guarding {
    pub selection: Selection,
    pub reports: PathBuf,
    pub sanitizes: bool,
    /// Guarded objects serve only the same mutascope, with the same allotment of the switch.
    pub epoch: String,
}

impl Plan {
    /// The target that a real path is, or that the build has copied there.
    pub fn target_at(&self, path: &Path) -> Option<&str> {
        let copied = || {
            let made_by_build = !self.top.join(path.strip_prefix(&self.copy.top).ok()?).exists();
            let mut namesakes = self
                .targets
                .iter()
                .filter(|(target, _)| made_by_build && target.file_name() == path.file_name());
            namesakes.find(|(target, _)| fs::read(target).ok() == fs::read(path).ok()).map(|(_, file)| file)
        };
        self.targets.get(path).or_else(copied).map(String::as_str)
    }
}

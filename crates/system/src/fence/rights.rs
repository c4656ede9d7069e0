use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Server;

/// Something that the unmutated suite did, and so a mutant may. Paths are real.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Right {
    Append(String),
    /// Anything to a file's contents.
    Write(String),
    Describe(String),
    /// New entries in a folder, which then are owned. It gives nothing over those that were there.
    AddTo(String),
    /// Anything at or under a path that the suite made or removed.
    Own(String),
    Connect(Server),
    /// What the kernel refuses to any confined process.
    Unconfined,
}

/// Where POSIX keeps semaphores and shared memory, under names that are made up on the spot.
pub(super) const SHARED_MEMORY: &str = "/dev/shm";
/// Writing to these changes nothing that lasts.
#[cfg(windows)]
pub(super) const HARMLESS_DEVICES: [&str; 4] = [r"\\.\nul", r"\\.\con", r"\\.\conout$", r"\\.\pipe"];
#[cfg(unix)]
pub(super) const HARMLESS_DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

pub(super) fn name(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub(super) struct Rights(pub HashSet<Right>);

impl Rights {
    pub fn standing() -> Self {
        Self(HashSet::from([Right::AddTo(SHARED_MEMORY.into())]))
    }

    pub fn hold(&self, wanted: &Right) -> bool {
        let owns = |path: &str| Path::new(path).ancestors().any(|it| self.0.contains(&Right::Own(name(it))));
        self.0.contains(wanted)
            || match wanted {
                Right::Append(path) | Right::Describe(path) => self.hold(&Right::Write(path.clone())),
                Right::Write(path) | Right::AddTo(path) | Right::Own(path) => owns(path),
                Right::Connect(_) | Right::Unconfined => false,
            }
    }
}
